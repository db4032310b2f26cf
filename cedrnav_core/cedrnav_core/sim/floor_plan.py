"""Worlds from ROS map_server files. Unknown cells, and all beyond the image, are walls."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.planar import Pose, to_outer
from cedrnav_core.sim.free_space import clearance_grid
from cedrnav_core.sim.map_file import read_map
from cedrnav_core.sim.tasks import SPARE_M, Task, task_from
from cedrnav_core.sim.world import World, build_world
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError

MAX_WALL_SEGMENTS = 2_000_000
_LONGEST_PATH_M = 25.0
_TIME_LIMIT_S = 400.0  # with no map, the way may lead through several wrong rooms
_ATTEMPTS = 300


class FloorPlan(NamedTuple):
    path: Path
    world: World
    free: Array  # (columns along x, rows along y)
    column_shares: Array  # of the free cells
    cell_m: float
    origin: Pose  # of the lower left corner


def read_floor_plan(path: Path) -> FloorPlan:
    spec, free = read_map(path)
    edges = np.concatenate(
        [_edges_along_y(path, free), _edges_along_y(path, free.T)[:, [1, 0, 3, 2]]]
    )
    x, y, yaw = spec.origin
    rotation = np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])
    ends_m = (edges.reshape(-1, 2) * spec.resolution @ rotation + (x, y)).reshape(-1, 4)
    world = build_world(np.column_stack([ends_m, np.zeros(len(ends_m))]))
    return FloorPlan(path, world, free, free.sum(axis=1) / free.sum(), spec.resolution, spec.origin)


def floor_plan_task(rng: np.random.Generator, robot: Robot, plan: FloorPlan) -> Task:
    """A random trip: at most 25 m long, to a goal 3 m away or more; in a cramped map, 1 m."""
    radius_m = robot.footprint.shape().turning_radius_m + SPARE_M
    for attempt in range(_ATTEMPTS):
        column = rng.choice(len(plan.free), p=plan.column_shares)
        row = rng.choice(np.flatnonzero(plan.free[column]))
        start = np.array(
            to_outer(plan.origin, (column + 0.5) * plan.cell_m, (row + 0.5) * plan.cell_m)
        )
        if clearance_grid(plan.world, start, start, 1.0, 2 * radius_m).values[0, 0] < radius_m:
            continue
        box = (start - _LONGEST_PATH_M, start + _LONGEST_PATH_M)
        clearance = clearance_grid(plan.world, *box, 0.05, radius_m + 0.01)
        task = task_from(
            rng,
            plan.world,
            clearance,
            radius_m,
            start,
            3.0 if attempt < _ATTEMPTS / 2 else 1.0,
            _LONGEST_PATH_M,
        )
        if task is not None:
            return replace(task, time_limit_s=_TIME_LIMIT_S)
    raise InputError(
        f"{plan.path}: found no trip of 1 m for a body that needs {2 * radius_m:.2f} m to turn; "
        "check `resolution` and `negate`, or use a smaller robot"
    )


def _edges_along_y(path: Path, free: Array) -> Array:
    """Borders between free and blocked cells that run along the second axis, merged, in cells."""
    padded = np.pad(free, 1)
    changes = np.diff((padded[1:] != padded[:-1]).view(np.int8), axis=1)
    if np.count_nonzero(changes) > MAX_WALL_SEGMENTS:  # two ends each, and half run this way
        raise InputError(f"{path}: over {MAX_WALL_SEGMENTS:,} wall edges; crop or clean the image")
    return np.column_stack([np.argwhere(changes == 1), np.argwhere(changes == -1)])
