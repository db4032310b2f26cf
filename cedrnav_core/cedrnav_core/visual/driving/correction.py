"""The command for a plan that is at risk: by its yaw bin, or else the nearest that keeps clear."""

import math

import numpy as np

from cedrnav_core.geometry.planar import Twist
from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.body import Bulk
from cedrnav_core.visual.driving.planner import Plan
from cedrnav_core.visual.space.risk import clearances
from cedrnav_core.visual.trajectory import ACTION_S, integrate

_SLOWED_SHARE = 0.6
ROOM_M, _LEAST_ROOM_M = 0.08, 0.04
_ESCAPES = [(v, w) for v in (-0.15, 0.15, 0.3) for w in (-0.8, -0.4, 0.0, 0.4, 0.8)]
_ESCAPES += [(0.0, w) for w in (-0.8, -0.4, 0.4, 0.8)]
_M_PER_RAD = 0.3  # in comparing commands


def corrected(plan: Plan, obstacles_m: Array, bulk: Bulk, velocity: Twist, reverses: bool) -> Twist:
    """It keeps moving if it can. Stopping would stall it in gaps that it only just fits."""
    v, w = plan.actions[0].tolist()
    if plan.yaw_rad is not None and v > 0.1:
        steered = v * max(math.cos(2 * plan.yaw_rad), 0.5), w + plan.yaw_rad / ACTION_S
        if has_room(steered, obstacles_m, bulk, velocity):
            return steered
    commands = np.array([(_SLOWED_SHARE * v, w), *_ESCAPES])
    commands = commands if reverses else commands.clip((0.0, -math.inf))
    room_m = rooms_m(commands, obstacles_m, bulk, velocity)
    changes = np.hypot(*((commands - commands[0]) * (1, _M_PER_RAD)).T)
    changes[room_m < min(_LEAST_ROOM_M, room_m.max() - 0.01)] = math.inf
    v, w = commands[changes.argmin()].tolist()
    return v, w


def has_room(command: Twist, obstacles_m: Array, bulk: Bulk, velocity: Twist) -> bool:
    """A bin says nothing of the swing towards it."""
    return bool(rooms_m(np.array([command]), obstacles_m, bulk, velocity)[0] > ROOM_M)


def rooms_m(commands: Array, obstacles_m: Array, bulk: Bulk, velocity: Twist) -> Array:
    """The least clearance in taking up each command, (N, 2), and holding it briefly."""
    actions = 0.75 * np.stack([(commands + velocity) / 2, commands], axis=1)
    return clearances(obstacles_m, bulk, integrate(actions)).min(axis=1)
