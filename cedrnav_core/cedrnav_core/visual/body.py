"""The paper's vector m, and the random robots that stand for every body."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.geometry.footprint import Footprint, extents, rectangle
from cedrnav_core.support.errors import InputError

_STEP_HEIGHTS_M = (0.02, 0.11, 0.20)


class Bulk(NamedTuple):
    """A box centred on the drive centre, and the highest thing that it steps over."""

    length_m: float
    width_m: float
    height_m: float
    step_m: float

    @property
    def turning_radius_m(self) -> float:
        return math.hypot(self.length_m, self.width_m) / 2

    def footprint(self) -> Footprint:
        return rectangle(self.length_m / 2, self.length_m / 2, self.width_m / 2, self.width_m / 2)


AVERAGE = Bulk(0.6, 0.55, 0.85, 0.11)  # what a model without geometry takes every body for


def bulk_of(robot: Robot) -> Bulk:
    front, rear, left, right = extents(robot.footprint.shape()).tolist()
    return Bulk(2 * max(front, rear), 2 * max(left, right), robot.height, robot.step_height)


def camera_of(robot: Robot) -> tuple[str, Sensor]:
    """The first depth sensor, and its name."""
    for name, sensor in robot.sensors_by_name.items():
        if sensor.type == "depth" and sensor.z > 0:
            return name, sensor
    raise InputError(
        f"{robot.name}: sensors: none is a depth camera with a height; "
        "add one, such as {type: depth, z: 0.4, pitch: 0.2, fov_deg: 87}"
    )


def random_bulk(rng: np.random.Generator) -> Bulk:
    length_m, width_m = rng.uniform(0.3, 0.95), 0.25 + 0.75 * rng.random() ** 1.5
    step_m = rng.choice(_STEP_HEIGHTS_M) + rng.uniform(-0.01, 0.01)
    return Bulk(length_m, width_m, 0.3 * 5 ** rng.random(), float(step_m))


def random_camera(rng: np.random.Generator, bulk: Bulk) -> Sensor:
    """The higher it sits, the further down it looks."""
    z = bulk.height_m * rng.uniform(0.75, 0.95)
    return Sensor(
        type="depth",
        x=bulk.length_m * rng.uniform(0, 0.4),
        z=z,
        pitch=0.35 * z + rng.uniform(-0.05, 0.1),
        fov_deg=rng.uniform(70, 105),
        beams=128,
        range_min=0.1,
        range_max=8.0,
    )


def robot_of(bulk: Bulk, camera: Sensor, name: str = "random bodies") -> Robot:
    along_m, across_m = bulk.length_m / 2, bulk.width_m / 2
    return Robot.model_validate(
        {
            "name": name,
            "footprint": {"front": along_m, "rear": along_m, "left": across_m, "right": across_m},
            "height": bulk.height_m,
            "step_height": bulk.step_m,
            "limits": {"v_max": 0.7, "w_max": math.pi / 2, "accel": 1.5, "angular_accel": 4.0},
            "sensors": [camera.model_dump()],
        }
    )


def random_robot(rng: np.random.Generator) -> Robot:
    bulk = random_bulk(rng)
    return robot_of(bulk, random_camera(rng, bulk))
