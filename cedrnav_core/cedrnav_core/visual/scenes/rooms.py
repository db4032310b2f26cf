"""The core's rooms, furnished with tables to pass under, kerbs to step over and low boxes."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.planar import to_outer
from cedrnav_core.sim import rooms
from cedrnav_core.sim.blocks import NO_BLOCKS, in_the_way, with_blocks
from cedrnav_core.sim.tasks import Task, task_in_room
from cedrnav_core.sim.world import World, gap_to_world
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError
from cedrnav_core.visual.body import Bulk, bulk_of

SIDE_M = 8.0
CLUTTER = {"sparse": (6, 3), "medium": (11, 5), "dense": (16, 7)}  # tall things, and furniture
TIME_LIMIT_S = 90.0
_KERBS_M = (0.07, 0.15)
_LEG_M, _WALL_TOP_M = 0.03, 2.2
_CLEAR_AT_START_M = 0.3
# Depth cannot tell a kerb this near the step height from an obstacle, so no task needs one crossed.
_STEP_DOUBT_M = 0.03


class Room(NamedTuple):
    world: World  # what stands from floor to ceiling
    blocks: Array

    def solid_for(self, bulk: Bulk) -> World:
        chosen = in_the_way(self.blocks, bulk.step_m, bulk.height_m)
        return with_blocks(self.world, self.blocks, chosen)


def furnished_room(rng: np.random.Generator, tall: int, furniture: int) -> Room:
    pieces = [_furniture(rng) for _ in range(furniture)]
    return Room(rooms.room(rng, SIDE_M, tall), np.concatenate([NO_BLOCKS, *pieces]))


def training_room(rng: np.random.Generator) -> Room:
    """Of any clutter; one in three has a partition with two openings of any width."""
    if rng.random() < 2 / 3:
        return furnished_room(rng, int(rng.integers(4, 19)), int(rng.integers(2, 9)))
    room = furnished_room(rng, int(rng.integers(0, 5)), int(rng.integers(0, 3)))
    first_m, apart_m = rng.uniform(2, 3.5), rng.uniform(1.5, 3)
    widths_m = rng.permutation([rng.uniform(0.4, 1.2), rng.uniform(1.0, 1.8)])
    wall = partition([(first_m, widths_m[0]), (first_m + apart_m, widths_m[1])])
    return room._replace(blocks=np.concatenate([room.blocks, wall]))


def partition(openings_m: list[tuple[float, float]]) -> Array:
    """A wall across the middle of the room, with openings given by centre and width."""
    edges = [centre + side * width / 2 for centre, width in openings_m for side in (-1, 1)]
    spans = np.sort([0.0, *edges, SIDE_M]).reshape(-1, 2)
    return np.array(
        [(SIDE_M / 2, (a + b) / 2, 0, 0.05, (b - a) / 2 + 1e-3, 0, _WALL_TOP_M) for a, b in spans]
    )


def clutter_task(rng: np.random.Generator, robot: Robot, level: str) -> Task:
    """A goal at least half the room away, which the body's turning circle can reach."""
    footprint = robot.footprint.shape()
    wary = bulk_of(robot)._replace(step_m=robot.step_height - _STEP_DOUBT_M)
    for _ in range(300):
        room = furnished_room(rng, *CLUTTER[level])
        solid = room.solid_for(wary)
        task = task_in_room(rng, solid, footprint.turning_radius_m, SIDE_M, SIDE_M / 2)
        # No camera sees the floor at its own feet.
        if task and gap_to_world(solid, footprint, task.start, 1.0) > _CLEAR_AT_START_M:
            return replace(task, world=room.world, blocks=room.blocks, time_limit_s=TIME_LIMIT_S)
    raise InputError(f"{robot.name}: is too large for {level} rooms of {SIDE_M:g} m")


def _furniture(rng: np.random.Generator) -> Array:
    x, y, yaw = place = (*rng.uniform(0.8, SIDE_M - 0.8, 2), rng.uniform(0, math.pi))
    kind = rng.integers(5)
    if kind < 2:
        return np.array(
            [(*place, rng.uniform(0.6, 1.5), rng.uniform(0.08, 0.2), 0, _KERBS_M[kind])]
        )
    if kind == 2:
        return np.array([(*place, *rng.uniform(0.15, 0.5, 2), 0, rng.uniform(0.25, 0.7))])
    along_m, across_m, under_m = rng.uniform((0.6, 0.35, 0.45), (1.0, 0.55, 1.1))
    corners = [(a * (along_m - _LEG_M), b * (across_m - _LEG_M)) for a in (-1, 1) for b in (-1, 1)]
    legs = [(*to_outer((x, y, yaw), u, v), yaw, _LEG_M, _LEG_M, 0, under_m) for u, v in corners]
    return np.array([(*place, along_m, across_m, under_m, under_m + 0.07), *legs])
