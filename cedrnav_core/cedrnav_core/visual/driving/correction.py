"""The command for a plan that is at risk, from its yaw bin."""

import math

import numpy as np

from cedrnav_core.geometry.planar import Twist
from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.body import Bulk
from cedrnav_core.visual.driving.planner import Plan
from cedrnav_core.visual.space.risk import clearances
from cedrnav_core.visual.trajectory import ACTION_S, integrate

_SLOWED_SHARE = 0.6
_ROOM_M = 0.08


def corrected(plan: Plan, obstacles_m: Array, bulk: Bulk, velocity: Twist) -> Twist:
    """It slows down if it cannot steer. Stopping would stall it in gaps that it only just fits."""
    v, w = plan.actions[0].tolist()
    if plan.yaw_rad is not None and v > 0.1:
        steered = v * max(math.cos(2 * plan.yaw_rad), 0.5), w + plan.yaw_rad / ACTION_S
        if has_room(steered, obstacles_m, bulk, velocity):
            return steered
    return _SLOWED_SHARE * v, w


def has_room(command: Twist, obstacles_m: Array, bulk: Bulk, velocity: Twist) -> bool:
    """To take up a command and hold it briefly. A bin says nothing of the swing towards it."""
    actions = 0.75 * np.array([np.add(command, velocity) / 2, command])
    return bool(clearances(obstacles_m, bulk, integrate(actions)).min() > _ROOM_M)
