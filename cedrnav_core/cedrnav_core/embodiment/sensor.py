"""One entry under `sensors` in a robot YAML."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, model_validator

from cedrnav_core.embodiment.body import Offset
from cedrnav_core.embodiment.quantities import DEGREES, MILLIMETRES, between
from cedrnav_core.embodiment.section import RobotSection
from cedrnav_core.geometry.rotation import rotation_of_angles
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import printable
from cedrnav_core.support.yaml_file import Count, Number, fold_case

MAX_BEAMS = 100_000
MAX_LABEL = 200
_CAMERA_FOV_DEG = 70.0

Angle = Annotated[Number, between(-6.3, 6.3, "rad", DEGREES)]
Elevation = Annotated[Number, between(-80, 80, "degrees")]


def to_label(given: Any) -> Any:
    """Names go on to terminals, pictures and ROS messages, none of which need check them."""
    return printable(given.strip()) if isinstance(given, str) else given


Label = Annotated[str, Field(min_length=1, max_length=MAX_LABEL), BeforeValidator(to_label)]


class Mount(NamedTuple):
    """A sensor's pose in the drive-centre frame, with z up from the floor."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    roll: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0

    def rotation(self) -> Array:
        """The matrix that turns the sensor's axes into the robot's."""
        return rotation_of_angles(self.roll, self.pitch, self.yaw)


class Sensor(RobotSection):
    type: Annotated[Literal["laser", "cloud", "depth"], BeforeValidator(fold_case)] = "laser"
    name: Label | None = None
    topic: Label | None = None
    frame: Label | None = None
    x: Offset = 0.0
    y: Offset = 0.0
    z: Offset = 0.0
    roll: Angle = 0.0
    pitch: Angle = 0.0
    yaw: Angle = 0.0
    fov_deg: Annotated[Number, between(10, 360, "degrees (not radians)")] = 360.0
    elevation_deg: tuple[Elevation, Elevation] | None = None  # of a 3-D view: lowest, highest
    beams: Annotated[Count, between(8, MAX_BEAMS, "")] = 720
    range_min: Annotated[Number, between(0, 5, "m", MILLIMETRES)] = 0.02
    range_max: Annotated[Number, between(0.5, 500, "m", MILLIMETRES)] = 20.0

    @property
    def mount(self) -> Mount:
        return Mount(self.x, self.y, self.z, self.roll, self.pitch, self.yaw)

    @classmethod
    def _expand_shorthand(cls, given: Any) -> Any:
        """A camera does not see all round."""
        if not isinstance(given, dict):
            return given
        keys = {fold_case(key): value for key, value in given.items()}
        needs_view = fold_case(keys.get("type")) == "depth" and "fov_deg" not in keys
        return {**given, "fov_deg": _CAMERA_FOV_DEG} if needs_view else given

    @model_validator(mode="after")
    def _check_ranges(self) -> "Sensor":
        if self.range_min >= self.range_max:
            raise ValueError("range_min is not below range_max; swap or correct them")
        if self.elevation_deg and self.elevation_deg[1] - self.elevation_deg[0] < 1:
            raise ValueError("elevation_deg must rise by a degree or more; give [lowest, highest]")
        if self.type == "depth" and (self.fov_deg > 170 or self.beams > 4096):
            raise ValueError("a depth camera has at most 170 fov_deg and 4096 beams; correct them")
        return self
