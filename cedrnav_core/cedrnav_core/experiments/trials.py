"""The paper's trials on real robots, in simulation: two goals in turn, and a sudden pedestrian."""

import copy
import math
from dataclasses import dataclass, replace

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.evaluation.episode import Episode, drive
from cedrnav_core.evaluation.suites import Suite
from cedrnav_core.geometry.footprint import outline
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S
from cedrnav_core.navigation.navigator import Navigator
from cedrnav_core.sim.free_space import clearance_grid
from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.sim.tasks import SPARE_M, Task, task_from
from cedrnav_core.sim.walkers import WALKER_RADIUS_M
from cedrnav_core.sim.world import bounds, build_world, segments

_CORNER_X_M = 3.0
_CROSSING_X_M = _CORNER_X_M + 2 * WALKER_RADIUS_M
_FAR_M = 200.0


@dataclass(frozen=True)
class SecondLeg(Episode):
    """Its outcome is the second goal's; its poses cover both legs."""


def drive_two_goals(
    navigator: Navigator, task: Task, realistic: bool, rng: np.random.Generator, flat_scans: bool
) -> Episode:
    """The robot stops at the task's goal, and sets off afresh for another as far away."""
    radius_m = navigator.robot.footprint.shape().turning_radius_m + SPARE_M
    clearance = clearance_grid(task.world, *bounds(task.world.shapes), radius_m / 8, 2 * radius_m)
    apart_m = 0.7 * math.dist(task.start[:2], task.goal)
    onward = task_from(rng, task.world, clearance, radius_m, np.array(task.goal), apart_m)
    first = drive(navigator, task, realistic, rng, flat_scans)
    if first.outcome != "success":
        return first
    x, y, yaw = first.poses[-1].tolist()
    leg = replace(task, start=(x, y, yaw), goal=onward.goal if onward else task.start[:2])
    second = drive(navigator, leg, realistic, rng, flat_scans)
    poses = np.vstack([first.poses, second.poses])
    return SecondLeg(**vars(replace(second, poses=poses, time_s=first.time_s + second.time_s)))


def blind_corners(robot: Robot, episodes: int, seed: int) -> Suite:
    """A straight 6 m, the first half of it along a building."""
    half_width_m = float(np.abs(outline(robot.footprint.shape())[:, 1]).max())

    def task(index: int) -> Task:
        rng = generator(Purpose.EVALUATION, seed, index)
        side, wall_m = rng.choice([-1.0, 1.0]), half_width_m + rng.uniform(0.4, 0.7)
        corners = [(-3, wall_m), (_CORNER_X_M, wall_m), (_CORNER_X_M, _FAR_M), (-3, _FAR_M)]
        walker = (_CROSSING_X_M, side, _CROSSING_X_M, -side * _FAR_M, 0, 0, rng.uniform(0.8, 1.3))
        world = build_world(segments(np.array(corners) * (1, side)))
        return Task(world, (0.0, 0.0, 0.0), (6.0, 0.0), 6.0, walkers=np.array([walker]))

    return Suite("blind corners", episodes, task, True, seed)


def drive_into_pedestrian(
    navigator: Navigator, task: Task, realistic: bool, rng: np.random.Generator, flat_scans: bool
) -> Episode:
    """A drive alone tells when the walker must come round the corner to meet the robot's nose."""
    nobody = replace(task, walkers=task.walkers[:0])
    alone = drive(navigator, nobody, realistic, copy.deepcopy(rng), flat_scans)
    nose_m = outline(navigator.robot.footprint.shape())[:, 0].max()
    step = int(np.argmax(alone.poses[:, 0] + nose_m + WALKER_RADIUS_M >= _CROSSING_X_M))
    walkers = task.walkers.copy()
    side, speed = walkers[0, [1, 6]]
    walkers[0, 1] = alone.poses[step, 1] + side * speed * step * CONTROL_PERIOD_S
    return drive(navigator, replace(task, walkers=walkers), realistic, rng, flat_scans)
