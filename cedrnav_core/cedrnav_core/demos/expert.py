"""The expert: it knows the map, and steers down a clearance-weighted cost to go.

Lengths here are in turning radii of the source body, so one tuning serves every body.
"""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.grid import Grid, sample
from cedrnav_core.geometry.motion import Drive
from cedrnav_core.geometry.planar import (
    Point,
    Pose,
    Twist,
    along_arc,
    clamp,
    length,
    to_local,
    wrap_angle,
)
from cedrnav_core.sim.world import World, gap_to_world
from cedrnav_core.support.compiled import kernel

# The cost of a metre, by the clearance at which it is driven. It stays finite where the body
# does not fit, so that there is a way down from wherever a blunder ends.
CLEARANCES = (0.4, 0.85, 1.0, 1.25, 1.6, 2.4)
_SLOWNESS = (200.0, 30.0, 7.0, 2.4, 1.45, 1.0)
_DIRECTIONS = 48
_LOOK_AHEAD = 3.0
# Turning round costs twice this. Without it, a policy that cannot see the map dithers.
_COMMITMENT = 2.5
_STEERING_GAIN_PER_S = 2.0
_KEEP_CLEAR = 0.15
_CHECK_AHEAD_S = 0.45


class Guide(NamedTuple):
    """What the expert knows about one goal."""

    goal: Point
    slowness: Grid
    cost_to_go: Grid


def slowness_grid(clearance: Grid, turning_radius_m: float) -> Grid:
    slowness = np.interp(clearance.values / turning_radius_m, CLEARANCES, _SLOWNESS, left=np.inf)
    return clearance._replace(values=slowness.astype(np.float32))


@kernel
def advise(world: World, guide: Guide, footprint: Footprint, drive: Drive, pose: Pose) -> Twist:
    """The expert's command at any pose."""
    radius_m = footprint.turning_radius_m
    goal_x, goal_y = to_local(pose, guide.goal[0], guide.goal[1])
    to_goal_m = length(goal_x, goal_y)
    if to_goal_m < 1.5 * radius_m:
        error_rad = math.atan2(goal_y, goal_x)
    else:
        error_rad = _best_bearing(guide, pose, radius_m, to_goal_m)

    gap_m = gap_to_world(world, footprint, pose, radius_m)
    openness = gap_m / radius_m
    alignment = max(0.0, 1 - (error_rad / (0.6 + 0.5 * openness)) ** 2)
    approach = min(1.0, 0.15 + to_goal_m / (2 * radius_m))
    v = drive.v_max * (0.4 + 0.6 * openness) * alignment * approach
    w = clamp(_STEERING_GAIN_PER_S * error_rad, -drive.w_max, drive.w_max)
    wanted_gap_m = min(_KEEP_CLEAR * radius_m, gap_m + 0.02 * radius_m)
    return _nearest_safe(world, footprint, drive, pose, (v, w), wanted_gap_m)


@kernel
def _best_bearing(guide: Guide, pose: Pose, radius_m: float, to_goal_m: float) -> float:
    """The straight line that lowers the cost to go most, for the same cost spent on each."""
    slowness_here = min(sample(guide.slowness, pose[0], pose[1]), 60.0)
    budget = _LOOK_AHEAD * radius_m * (0.6 + 0.4 * slowness_here)
    stride_m, step_rad = radius_m / 4, math.tau / _DIRECTIONS
    costs = np.empty(_DIRECTIONS)
    for k in range(_DIRECTIONS):
        cos, sin = math.cos(pose[2] + k * step_rad), math.sin(pose[2] + k * step_rad)
        unspent, along_m = budget, 0.0
        while unspent > 1e-9 and along_m < to_goal_m:
            middle_m = along_m + stride_m / 2
            slowness = sample(guide.slowness, pose[0] + cos * middle_m, pose[1] + sin * middle_m)
            if not slowness < 100:
                break
            along_m += min(stride_m, unspent / slowness)
            unspent = max(unspent - stride_m * slowness, 0.0)
        costs[k] = sample(guide.cost_to_go, pose[0] + cos * along_m, pose[1] + sin * along_m)
        costs[k] += _COMMITMENT * radius_m * (1 - math.cos(k * step_rad))
        costs[k] -= unspent if along_m >= to_goal_m else 0.0
    best = np.argmin(costs)
    before, after = costs[best - 1], costs[(best + 1) % _DIRECTIONS]
    vertex = 0.5 * (before - after) / (before + after - 2 * costs[best] + 1e-9)
    return wrap_angle((best + vertex) * step_rad)


@kernel
def _nearest_safe(
    world: World, footprint: Footprint, drive: Drive, pose: Pose, wish: Twist, gap_m: float
) -> Twist:
    if _gap_along(world, footprint, pose, wish) >= gap_m:
        return wish
    best, lowest = wish, math.inf
    for v_share in (-0.4, -0.2, 0.0, 0.2, 0.4, 0.7):
        for w_share in (-0.7, -0.35, -0.15, 0.0, 0.15, 0.35, 0.7):
            command = (max(v_share * drive.v_max, -drive.v_reverse), w_share * drive.w_max)
            cost = (v_share - wish[0] / drive.v_max) ** 2 + (w_share - wish[1] / drive.w_max) ** 2
            # A policy that is shown standing still learns to stall.
            if cost >= lowest or (command[0] == 0 and abs(w_share) < 0.3):
                continue
            shortfall_m = max(gap_m - _gap_along(world, footprint, pose, command), 0.0)
            cost += 100 * shortfall_m / footprint.turning_radius_m
            if cost < lowest:
                best, lowest = command, cost
    return best


@kernel
def _gap_along(world: World, footprint: Footprint, pose: Pose, command: Twist) -> float:
    gap_m = footprint.turning_radius_m
    for third in (1, 2, 3):
        time_s = _CHECK_AHEAD_S * third / 3
        reached = along_arc(pose, command[0] * time_s, command[1] * time_s)
        gap_m = gap_to_world(world, footprint, reached, gap_m)
    return gap_m
