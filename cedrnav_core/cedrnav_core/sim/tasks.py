"""Navigation tasks: a world, a start, a goal, and the rules of success."""

import math
from dataclasses import dataclass, field

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.grid import UNREACHED, Grid
from cedrnav_core.geometry.planar import Point, Pose
from cedrnav_core.sim import rooms
from cedrnav_core.sim.blocks import NO_BLOCKS
from cedrnav_core.sim.flaws import NO_FLAWS, Flaws
from cedrnav_core.sim.free_space import cell_centres, clearance_grid, path_lengths
from cedrnav_core.sim.walkers import NO_WALKERS
from cedrnav_core.sim.world import World, bounds
from cedrnav_core.support.compiled import Array

SPARE_M = 0.06  # every task leaves this much round the body's turning circle
_SMALLEST_ROOM_M = 4


@dataclass(frozen=True)
class Task:
    world: World
    start: Pose
    goal: Point
    shortest_path_m: float
    goal_radius_m: float = 0.2
    time_limit_s: float = 160.0
    clock_starts_m: float = 0.0  # the clock waits until the robot is this far from the start
    optimal_time_s: float | None = None  # set where BARN's score applies
    has_a_way: bool = True  # without one, success is to say so in time
    blocks: Array = field(default_factory=NO_BLOCKS.copy)
    walkers: Array = field(default_factory=NO_WALKERS.copy)
    oncoming: "Task | None" = None  # for a second robot like the first
    flaws: Flaws = NO_FLAWS  # if something freezes, success is to stop with a fault


def room_task(
    rng: np.random.Generator, robot: Robot, side_in_radii: float, concave_share: float = 0.0
) -> Task:
    """A fresh room sized to the body, with a goal at least 40% of its side away."""
    radius_m = robot.footprint.shape().turning_radius_m
    side_m = float(max(round(side_in_radii * radius_m), _SMALLEST_ROOM_M))
    while True:
        world = rooms.room(rng, side_m, concave_share=concave_share)
        if task := task_in_room(rng, world, radius_m, side_m, 0.4 * side_m):
            return task


def task_in_room(
    rng: np.random.Generator,
    world: World,
    turning_radius_m: float,
    side_m: float,
    least_apart_m: float,
) -> Task | None:
    radius_m = turning_radius_m + SPARE_M
    clearance = clearance_grid(world, np.zeros(2), np.full(2, side_m), side_m / 200, 2 * radius_m)
    start = rng.choice(cell_centres(clearance, clearance.values >= radius_m))
    return task_from(rng, world, clearance, radius_m, start, least_apart_m)


def field_task(rng: np.random.Generator, robot: Robot) -> Task:
    """A fresh field of cylinders to cross, sized and judged like a BARN world."""
    turning_radius_m = robot.footprint.shape().turning_radius_m
    scale = rooms.field_scale(turning_radius_m)
    while True:
        world = rooms.cylinder_field(rng, scale)
        start, goal = (2.25 * scale, 3.0 * scale), (2.25 * scale, 13.0 * scale)
        low_m, high_m = bounds(world.shapes)
        high_m[1] = goal[1] + scale
        clearance = clearance_grid(world, low_m, high_m, 0.05 * scale, scale)
        lengths = path_lengths(clearance, turning_radius_m + SPARE_M * scale, start)
        path_m = float(
            lengths.values[round(goal[0] / lengths.cell_m), round(goal[1] / lengths.cell_m)]
        )
        if path_m < UNREACHED:
            return barn_task(world, (*start, 1.57), goal, path_m)


def barn_task(world: World, start: Pose, goal: Point, path_m: float) -> Task:
    """A task under the rules of the BARN challenge."""
    return Task(
        world,
        start,
        goal,
        shortest_path_m=path_m,
        goal_radius_m=1.0,
        time_limit_s=100.0,
        clock_starts_m=0.1,
        optimal_time_s=path_m / 2,
    )


def task_from(
    rng: np.random.Generator,
    world: World,
    clearance: Grid,
    radius_m: float,
    start: Array,
    least_apart_m: float,
    longest_path_m: float = UNREACHED,
) -> Task | None:
    """A task from `start` to a random goal that a disc can reach, if there is one."""
    x, y = map(float, start)
    lengths = path_lengths(clearance, radius_m, (x, y), longest_path_m)
    reached = lengths.values < longest_path_m
    goals = cell_centres(lengths, reached)
    far_enough = np.flatnonzero(np.hypot(*(goals - start).T) >= least_apart_m)
    if len(far_enough) == 0:
        return None
    chosen = rng.choice(far_enough)
    goal = (float(goals[chosen, 0]), float(goals[chosen, 1]))
    pose = (x, y, float(rng.uniform(-math.pi, math.pi)))
    return Task(world, pose, goal, float(lengths.values[reached][chosen]))
