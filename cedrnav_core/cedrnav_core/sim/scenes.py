"""Tasks that each test one skill: narrow gaps, long aisles, people, and heights."""

import math
from dataclasses import replace

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.footprint import extents, unit_vectors
from cedrnav_core.geometry.grid import sample
from cedrnav_core.sim import rooms
from cedrnav_core.sim.blocks import in_the_way, with_blocks
from cedrnav_core.sim.free_space import clearance_grid
from cedrnav_core.sim.tasks import SPARE_M, Task, task_in_room
from cedrnav_core.sim.walkers import WALKER_RADIUS_M
from cedrnav_core.sim.world import build_world, discs, segments
from cedrnav_core.support.compiled import Array

DOOR_SPARE_M = 0.16
_DETOUR_M = 3.5


def gap_task(
    rng: np.random.Generator, robot: Robot, spare_m: float | None, detour: bool = False
) -> Task:
    """A wall across a room, with a gap `spare_m` wider than the body, or else far too narrow."""
    footprint = robot.footprint.shape()
    front, rear, left, right = extents(footprint)
    radius_m = footprint.turning_radius_m
    narrow_m = max(min(front + rear, left + right) - 0.05, 0.0)
    gap_m = narrow_m if spare_m is None else left + right + spare_m
    half_m, wall_m = 3.5 + 2 * radius_m, rng.uniform(0.04, 0.1)
    centre_m, side = rng.uniform(0.3, 1.5), rng.choice([-1, 1])
    edges = [-half_m, centre_m - gap_m / 2, centre_m + gap_m / 2, half_m]
    if detour:
        edges += [centre_m - _DETOUR_M + offset * (radius_m + 0.3) for offset in (-1, 1)]
    pieces = np.sort(side * np.array(edges)).reshape(-1, 2)
    world = build_world(
        _box(-half_m, -half_m, half_m, half_m),
        *(_box(-wall_m, y0, wall_m, y1) for y0, y1 in pieces),
    )
    (x0, x1), (y0, y1) = (
        radius_m + rng.uniform(0.8, 2.5, 2),
        side * centre_m + rng.uniform(-1.2, 1.2, 2),
    )
    way_m = side * (centre_m - _DETOUR_M * detour)
    task = Task(
        world,
        (-float(x0), float(y0), rng.uniform(-math.pi, math.pi)),
        (float(x1), float(y1)),
        math.hypot(x0, y0 - way_m) + math.hypot(x1, y1 - way_m),
    )
    return (
        task
        if detour or spare_m is not None
        else replace(task, has_a_way=False, time_limit_s=120.0)
    )


def aisles_task(rng: np.random.Generator, robot: Robot) -> Task:
    """Three warehouse aisles, 100 m long, with crossings and pallets; from one end to the other."""
    radius_m = robot.footprint.shape().turning_radius_m
    aisle_m, rack_m = 2 * radius_m + rng.uniform(1.2, 1.8), 1.2
    pitch_m = aisle_m + rack_m
    parts = [_box(-4, 0, 104, 3 * pitch_m - rack_m)]
    for x in range(0, 100, 25):
        parts += [_box(x, y, x + 25 - aisle_m, y + rack_m) for y in (aisle_m, pitch_m + aisle_m)]
    for aisle in range(3):
        for x in np.arange(5, 95, 9) + rng.uniform(0, 4, 10):
            y = aisle * pitch_m + rng.choice([0, aisle_m - 0.8])
            parts.append(_box(x, y, x + 1.2, y + 0.8))
    y0, y1 = (rng.integers(3, size=2) * pitch_m + aisle_m / 2).tolist()
    start, goal = (0.0, y0, rng.uniform(-math.pi, math.pi)), (100.0, y1)
    limit_s = 160 + 400 / robot.limits.v_max
    return Task(build_world(*parts), start, goal, math.dist(start[:2], goal), time_limit_s=limit_s)


def head_on_task(rng: np.random.Generator, robot: Robot) -> Task:
    """Two such robots swap ends of an aisle that is just wide enough for both to turn."""
    radius_m = robot.footprint.shape().turning_radius_m
    half_m, end_m = 2 * radius_m + rng.uniform(0.3, 0.5), 4 + 2 * radius_m
    world = build_world(_box(-end_m - 2 * half_m, -half_m, end_m + 2 * half_m, half_m))
    y0, y1, y2, y3 = rng.uniform(-0.15, 0.15, 4).tolist()
    other = Task(world, (end_m, y2, math.pi), (-end_m, y3), 2 * end_m)
    return Task(world, (-end_m, y0, 0.0), (end_m, y1), 2 * end_m, oncoming=other)


def people_task(rng: np.random.Generator, robot: Robot) -> Task:
    """A sparse room where six walkers cross the way."""
    radius_m = robot.footprint.shape().turning_radius_m
    side_m = max(rooms.OPEN_SIDE_IN_RADII * radius_m / 2, 12.0)
    while True:
        world = rooms.room(rng, side_m, obstacles=6)
        task = task_in_room(rng, world, radius_m, side_m, least_apart_m=0.6 * side_m)
        if task is None:
            continue
        clearance = clearance_grid(world, np.zeros(2), np.full(2, side_m), 0.1, 1.0)
        start, way = np.array(task.start[:2]), np.subtract(task.goal, task.start[:2])
        walkers = []
        for _ in range(60):
            crossing = start + rng.uniform(0.25, 0.8) * way
            across = unit_vectors(
                np.array(math.atan2(way[1], way[0]) + rng.uniform(0.5, math.pi - 0.5))
            )
            line = (
                crossing + np.linspace(-rng.uniform(2, 4), rng.uniform(2, 4), 60)[:, None] * across
            )
            line = line[:: rng.choice([-1, 1])]
            place = line[rng.integers(len(line))]
            is_free = min(sample(clearance, x, y) for x, y in line.tolist()) > WALKER_RADIUS_M
            if is_free and math.dist(place, start) > radius_m + 1.5:
                walkers.append([*place, *line[-1], *line[0], rng.uniform(0.5, 1.3)])
            if len(walkers) == 6:
                return replace(task, walkers=np.array(walkers))


def chairs_task(rng: np.random.Generator, robot: Robot) -> Task:
    """A sparse room full of chairs, of which a laser sees only the 2 cm legs."""
    radius_m = robot.footprint.shape().turning_radius_m
    side_m = max(rooms.CLUTTER_SIDE_IN_RADII * radius_m, 6.0)
    while True:
        angles_rad = rng.uniform(0, math.tau, (20, 1)) + np.arange(4) * math.pi / 2
        legs_m = rng.uniform(0.5, side_m - 0.5, (20, 1, 2)) + 0.3 * unit_vectors(angles_rad)
        world = build_world(
            rooms.room(rng, side_m, obstacles=6).shapes, discs(legs_m.reshape(-1, 2), 0.01)
        )
        if task := task_in_room(rng, world, radius_m, side_m, least_apart_m=0.4 * side_m):
            return task


def heights_task(rng: np.random.Generator, robot: Robot) -> Task:
    """A sparse room with tables, low boxes, mats and pits, which a laser cannot tell apart."""
    radius_m = robot.footprint.shape().turning_radius_m
    side_m = max(rooms.CLUTTER_SIDE_IN_RADII * radius_m, 10.0)
    bands = [
        (0.7, 0.76),
        (0.7, 0.76),
        (0.0, 0.3),
        (0.0, 0.3),
        (0.0, 0.03),
        (0.0, -0.5),
        (0.0, -0.5),
    ]
    while True:
        world = rooms.room(rng, side_m, obstacles=8)
        places = rng.uniform(
            (1, 1, 0, 0.3, 0.3), (side_m - 1, side_m - 1, math.pi, 0.9, 0.6), (len(bands), 5)
        )
        blocks = np.column_stack([places, bands])
        solid = with_blocks(world, blocks, in_the_way(blocks, robot.step_height, robot.height))
        task = task_in_room(rng, solid, radius_m, side_m, least_apart_m=0.5 * side_m)
        # No sensor sees the floor at its own feet, so the start keeps clear of every block.
        if task and (np.hypot(*(blocks[:, :2] - task.start[:2]).T) > 2 + radius_m + SPARE_M).all():
            return replace(task, world=world, blocks=blocks)


def _box(x0: float, y0: float, x1: float, y1: float) -> Array:
    return segments(np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]))
