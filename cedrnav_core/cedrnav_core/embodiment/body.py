"""The `footprint` entry of a robot YAML."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, ValidationError, model_validator

from cedrnav_core.embodiment.quantities import MILLIMETRES, between
from cedrnav_core.geometry import footprint as shapes
from cedrnav_core.support.compiled import floats
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.yaml_file import Number, Section, describe, parse_yaml

MAX_EXTENT_M = 5.0
MIN_EXTENT_M = 0.01
MAX_CORNERS = 256

Extent = Annotated[Number, between(MIN_EXTENT_M, MAX_EXTENT_M, "m", MILLIMETRES)]
Offset = Annotated[Number, between(-MAX_EXTENT_M, MAX_EXTENT_M, "m", MILLIMETRES)]
Corners = Annotated[tuple[tuple[Offset, Offset], ...], Field(max_length=MAX_CORNERS)]
_SIDES = ("front", "rear", "left", "right")


class Body(Section):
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
            following = self.polygon[1:] + self.polygon[:1]
            distinct = [a for a, b in zip(self.polygon, following, strict=True) if a != b]
            if len(distinct) < 3:
                raise ValueError(f"the polygon has {len(distinct)} corners; give three or more")
            return shapes.polygon(floats(distinct))
        return shapes.rectangle(*(getattr(self, side) for side in _SIDES))

    @classmethod
    def _expand_shorthand(cls, given: Any) -> Any:
        """Accept Nav2's string, with or without its quotes."""
        if isinstance(given, str):
            given = parse_yaml(given.encode())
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
