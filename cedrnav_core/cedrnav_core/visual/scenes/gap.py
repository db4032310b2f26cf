"""The paper's test on real robots: one view of a gap and a detour, and a body that is widened."""

import math

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.sim import rooms
from cedrnav_core.sim.tasks import Task
from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.body import Bulk, robot_of
from cedrnav_core.visual.scenes.rooms import SIDE_M, TIME_LIMIT_S, partition

WIDTHS_M = {"Body": 0.35, "Body+": 0.75, "Body++": 0.95}
GAP_M = (0.65, 0.72)
_DETOUR_WIDTH_M = 1.6
_CAMERA = Sensor(
    type="depth", x=0.2, z=0.4, pitch=0.15, fov_deg=90, beams=128, range_min=0.1, range_max=8.0
)


def widened_robot(name: str) -> Robot:
    return robot_of(Bulk(0.55, WIDTHS_M[name], 0.45, 0.02), _CAMERA, name)


def gap_task(rng: np.random.Generator, robot: Robot) -> Task:
    """The same for every body: the gap lies on the way to the goal, and the detour beside it."""
    middle_m, gap_m = SIDE_M / 2, rng.uniform(*GAP_M)
    detour_m = middle_m + rng.choice([-1, 1]) * rng.uniform(1.7, 2.1)
    (x0, x1), (y0, y1) = middle_m + rng.uniform((-3, 1.8), (-2.4, 2.6)), rng.uniform(-0.2, 0.2, 2)
    start = (float(x0), float(middle_m + y0), rng.uniform(-0.15, 0.15))
    goal = (float(x1), float(middle_m + y1))
    way = (middle_m, middle_m if WIDTHS_M[robot.name] < gap_m else detour_m)
    return Task(
        rooms.room(rng, SIDE_M, obstacles=0),
        start,
        goal,
        math.dist(start[:2], way) + math.dist(way, goal),
        time_limit_s=TIME_LIMIT_S,
        blocks=partition([(middle_m, gap_m), (detour_m, _DETOUR_WIDTH_M)]),
    )


def took_the_gap(poses: Array) -> bool:
    beyond = poses[poses[:, 0] > SIDE_M / 2]
    return len(beyond) > 0 and bool(abs(beyond[0, 1] - SIDE_M / 2) < GAP_M[1] / 2)
