"""The `footprint` entry of a robot YAML."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, ValidationError, model_validator

from cedrnav_core.embodiment.quantities import MILLIMETRES, between
from cedrnav_core.embodiment.section import RobotSection
from cedrnav_core.geometry import footprint as shapes
from cedrnav_core.support.compiled import floats
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.yaml_file import Number, describe
from cedrnav_core.support.yaml_text import parse_yaml

MAX_EXTENT_M = 5.0
MIN_EXTENT_M = 0.01
MAX_CORNERS = 256
_SAME_CORNER_M = 1e-9

Extent = Annotated[Number, between(MIN_EXTENT_M, MAX_EXTENT_M, "m", MILLIMETRES)]
Offset = Annotated[Number, between(-MAX_EXTENT_M, MAX_EXTENT_M, "m", MILLIMETRES)]
_SIDES = ("front", "rear", "left", "right")


def _unquoted(given: Any) -> Any:
    """Nav2 keeps its list of corners in a string."""
    return parse_yaml(given.strip("“”").encode()) if isinstance(given, str) else given


def _pair(corner: Any) -> Any:
    if isinstance(corner, str) or (isinstance(corner, list) and len(corner) != 2):
        raise ValueError("is not a pair; write each corner as [x, y], and decimals with a point")
    return corner


Corner = Annotated[tuple[Offset, Offset], BeforeValidator(_pair)]
Corners = Annotated[tuple[Corner, ...], Field(max_length=MAX_CORNERS), BeforeValidator(_unquoted)]


class Body(RobotSection):
    """A rectangle about the drive centre, a circle, or a polygon."""

    front: Extent | None = None
    rear: Extent | None = None
    left: Extent | None = None
    right: Extent | None = None
    radius: Extent | None = None
    polygon: Corners | None = None

    def shape(self) -> shapes.Footprint:
        if self.radius is not None:
            return shapes.circle(self.radius)
        if self.polygon is not None:
            # Drawing tools repeat corners, above all the first one to close the outline.
            edges = zip(self.polygon, self.polygon[1:] + self.polygon[:1], strict=True)
            distinct = [a for a, b in edges if math.dist(a, b) > _SAME_CORNER_M]
            if len(distinct) < 3:
                raise ValueError(f"the polygon has {len(distinct)} corners; give three or more")
            return shapes.polygon(floats(distinct))
        return shapes.rectangle(*(getattr(self, side) for side in _SIDES))

    @classmethod
    def _expand_shorthand(cls, given: Any) -> Any:
        given = _unquoted(given)
        return {"polygon": given} if isinstance(given, list | tuple) else given

    @model_validator(mode="after")
    def _check_shape(self) -> "Body":
        missing = [side for side in _SIDES if getattr(self, side) is None]
        if (len(missing) < 4) + (self.radius is not None) + (self.polygon is not None) != 1:
            raise ValueError("give one shape: front, rear, left and right; or radius; or polygon")
        if 0 < len(missing) < 4:
            raise ValueError(f"'{missing[0]}' is missing; add its distance from the drive centre")
        if self.polygon is not None:
            shape = self.shape()
            if shapes.crosses_itself(shape.corners_m):
                raise ValueError("the polygon crosses itself; list its corners in order round it")
            if shapes.gap_to_point(shape, 0.0, 0.0) > -MIN_EXTENT_M + 1e-9:
                raise ValueError(
                    "the drive centre (0, 0) is not inside the polygon; "
                    "measure the corners from the point that the robot turns about"
                )
        return self


def read_footprint(given: object) -> Body:
    try:
        return Body.model_validate(given.tolist() if isinstance(given, np.ndarray) else given)
    except ValidationError as error:
        raise InputError(f"footprint: {describe(error)}") from error
