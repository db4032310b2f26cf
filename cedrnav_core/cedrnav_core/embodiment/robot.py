"""A robot: its body, limits and sensors."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator, model_validator

from cedrnav_core.embodiment.body import Body
from cedrnav_core.embodiment.quantities import DEGREES, MILLIMETRES, between
from cedrnav_core.embodiment.section import RobotSection
from cedrnav_core.embodiment.sensor import MAX_LABEL, Label, Sensor
from cedrnav_core.geometry.motion import Drive
from cedrnav_core.support.errors import InputError, printable, suggest
from cedrnav_core.support.yaml_file import Number, fold_case, read_yaml

SHIPPED_ROBOTS = Path(__file__).parents[1] / "robots"
MAX_SENSORS = 16

Acceleration = Annotated[Number, between(0.05, 50, "m/s²", MILLIMETRES)]
Speed = Annotated[Number, between(0, 10, "m/s", MILLIMETRES)]


class Limits(RobotSection):
    v_max: Annotated[Number, between(0.05, 10, "m/s", MILLIMETRES)]
    w_max: Annotated[Number, between(0.1, 15, "rad/s", DEGREES)]
    v_reverse: Speed | None = None
    accel: Acceleration = 0.8
    decel: Acceleration | None = None
    angular_accel: Annotated[Number, between(0.1, 60, "rad/s²", DEGREES)] = 2.0
    v_deadband: Speed = 0.0
    w_deadband: Annotated[Number, between(0, 15, "rad/s", DEGREES)] = 0.0

    def drive(self) -> Drive:
        slow_reverse = max(min(self.v_max / 2, 0.2), self.v_deadband)
        return Drive(
            v_max=self.v_max,
            v_reverse=slow_reverse if self.v_reverse is None else self.v_reverse,
            w_max=self.w_max,
            accel=self.accel,
            decel=self.accel if self.decel is None else self.decel,
            angular_accel=self.angular_accel,
            v_deadband=self.v_deadband,
            w_deadband=self.w_deadband,
        )

    @model_validator(mode="after")
    def _check_deadbands(self) -> "Limits":
        if self.v_deadband >= self.v_max:
            raise ValueError("v_deadband is not below v_max, so nothing would move; lower it")
        if self.w_deadband >= self.w_max:
            raise ValueError("w_deadband is not below w_max, so nothing would turn; lower it")
        return self


class Robot(RobotSection):
    name: Label = "robot"
    footprint: Body
    height: Annotated[Number, between(0.02, 5, "m", MILLIMETRES)] = 2.0
    step_height: Annotated[Number, between(0, 1, "m", MILLIMETRES)] = 0.05
    kinematics: Annotated[str, BeforeValidator(fold_case)] = "differential"
    limits: Limits
    latency: Annotated[Number, between(0, 1, "s", "write 100 ms as 0.1")] = 0.1
    sensors: Annotated[tuple[Sensor, ...], Field(min_length=1, max_length=MAX_SENSORS)] = (
        Sensor(),
    )

    @property
    def sensors_by_name(self) -> dict[str, Sensor]:
        """An unnamed sensor goes by its type: `laser`, then `laser2`."""
        named = {}
        for index, sensor in enumerate(self.sensors):
            number = sum(other.type == sensor.type for other in self.sensors[: index + 1])
            named[sensor.name or f"{sensor.type}{number if number > 1 else ''}"] = sensor
        return named

    @classmethod
    def _key_advice(cls, name: str) -> str:
        for section, model in (("limits", Limits), ("footprint", Body), ("sensors", Sensor)):
            if name in model.model_fields:
                return f"move it under '{section}'"
        return super()._key_advice(name)

    @field_validator("sensors", mode="before")
    @classmethod
    def _listed(cls, sensors: Any) -> Any:
        return [sensors] if isinstance(sensors, dict) else sensors

    @field_validator("kinematics")
    @classmethod
    def _check_kinematics(cls, kinematics: Any) -> Any:
        if kinematics != "differential":
            raise ValueError(
                f"'{kinematics[:40]}' is not supported; use 'differential' for any base that turns "
                "on the spot. Car-like bases cannot work, as recasting scales the turning radius"
            )
        return kinematics

    @model_validator(mode="after")
    def _check_whole(self) -> "Robot":
        if self.step_height >= self.height:
            raise ValueError("step_height: is not below height; lower it, or raise height")
        if len(self.sensors_by_name) < len(self.sensors):
            raise ValueError("sensors: two share a name; give each its own")
        return self


def shipped_robot_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED_ROBOTS.glob("*.yaml"))


def find_file(name_or_path: str | os.PathLike[str], folder: Path, suffix: str, what: str) -> Path:
    """The user's own file if there is one, or else the one shipped under that name."""
    path = Path(os.path.expanduser(name_or_path))  # pathlib's own raise on odd names
    if os.path.exists(path) and not os.path.isdir(path):
        return path
    shipped = {file.stem: file for file in folder.glob(f"*{suffix}")}
    if str(path).lower() not in shipped:
        raise InputError(f"{path}: no such file or shipped {what}; {suggest(path.stem, shipped)}")
    return shipped[str(path).lower()]


def load_robot(name_or_path: str | os.PathLike[str]) -> Robot:
    """Read a robot YAML, or the shipped robot of that name."""
    path = find_file(name_or_path, SHIPPED_ROBOTS, ".yaml", "robot")
    robot = read_yaml(path, Robot)
    if "name" in robot.model_fields_set:
        return robot
    return robot.model_copy(update={"name": printable(path.stem)[:MAX_LABEL].strip() or "robot"})
