"""Scaling pairs in space and time: equations 2 to 5 of the CeDR-Nav paper."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.demos.store import NO_RETURN_MM, Steps
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S, Drive, speed_to_stop_within
from cedrnav_core.geometry.planar import clamp, length
from cedrnav_core.geometry.polar import BEARINGS_RAD, BINS, NO_RETURN_M
from cedrnav_core.support.compiled import Array, kernel

_MAX_SPEED_UP = 2.5  # beyond this, steering at 5 Hz oscillates
_SPRINT_ENDS_RAD_PER_S, _SPRINT_DECEL = 0.5, 3.0
_MAX_TURN_TO_STOP_RAD = 0.55
_SHARE_OF_ROOM_TO_STOP_IN = 0.4
_COS, _SIN = np.cos(BEARINGS_RAD).astype(np.float32), np.sin(BEARINGS_RAD).astype(np.float32)


class Pairs(NamedTuple):
    """Recast states and actions, float32, in the target's drive-centre frame."""

    ranges_m: Array  # (T, BINS)
    goal_m: Array  # (T, 2)
    velocity: Array  # (T, 2)
    action: Array  # (T, 2)


class Pace(NamedTuple):
    """How time is scaled for one target."""

    drive: Drive
    follows_target: bool  # false gives the paper's rule, which only ever slows down
    source_v_max: float
    turning_radius_m: float
    reaction_s: float


def pace_for(source: Robot, target: Robot, follows_target: bool) -> Pace:
    drive = target.limits.drive()
    if follows_target:
        w_max = speed_to_stop_within(_MAX_TURN_TO_STOP_RAD, CONTROL_PERIOD_S, drive.angular_accel)
        drive = drive._replace(w_max=min(drive.w_max, w_max))
    else:
        drive = drive._replace(v_reverse=drive.v_max)
    radius_m, reaction_s = (
        target.footprint.shape().turning_radius_m,
        CONTROL_PERIOD_S + target.latency,
    )
    return Pace(drive, follows_target, source.limits.v_max, radius_m, reaction_s)


@kernel
def scale_steps(steps: Steps, rows: Array, scales: Array, mirrored: bool, pace: Pace) -> Pairs:
    """Recast the given rows, each at its own scale; mirrored left to right if asked."""
    ranges_m = np.empty((len(rows), BINS), np.float32)
    goal_m = np.empty((len(rows), 2), np.float32)
    velocity, action = np.empty_like(goal_m), np.empty_like(goal_m)
    side = -1.0 if mirrored else 1.0
    for i in range(len(rows)):
        row, scale = rows[i], scales[i]
        source_mm, scan_m, per_mm = steps.ranges_mm[row], ranges_m[i], np.float32(scale / 1000)
        for index in range(BINS):
            range_mm = source_mm[BINS - 1 - index if mirrored else index]
            scan_m[index] = range_mm * per_mm if range_mm != NO_RETURN_MM else NO_RETURN_M
        goal_m[i, 0], goal_m[i, 1] = (
            scale * steps.goal_m[row, 0],
            side * scale * steps.goal_m[row, 1],
        )
        v, w = scale * steps.action[row, 0], side * steps.action[row, 1]
        most, sprint = 1.0, -math.inf
        if pace.follows_target:
            room_m = _room_ahead(pace, scan_m, length(goal_m[i, 0], goal_m[i, 1]))
            most, sprint = _targets_pace(pace, scale, v, room_m), _sprint(pace, scale, v, w, room_m)
        beta = time_scale(pace.drive, v, w, most)
        velocity[i, 0] = beta * scale * steps.velocity[row, 0]
        velocity[i, 1] = beta * side * steps.velocity[row, 1]
        action[i, 0], action[i, 1] = max(beta * v, sprint), beta * w
    return Pairs(ranges_m, goal_m, velocity, action)


@kernel
def time_scale(drive: Drive, v: float, w: float, most: float) -> float:
    """The largest factor up to `most` that keeps a command within the limits: equation 4."""
    by_speed = (drive.v_max if v > 0 else drive.v_reverse) / abs(v) if v != 0 else math.inf
    return min(most, by_speed, drive.w_max / abs(w) if w != 0 else math.inf)


@kernel
def _targets_pace(pace: Pace, scale: float, v: float, room_m: float) -> float:
    """The source's top speed becomes the target's, where there is room to stop from it."""
    most = clamp(pace.drive.v_max / (scale * pace.source_v_max), 1.0, _MAX_SPEED_UP)
    if v <= 0:
        return most
    return min(most, speed_to_stop_within(room_m, pace.reaction_s, pace.drive.decel) / v)


@kernel
def _sprint(pace: Pace, scale: float, v: float, w: float, room_m: float) -> float:
    """A small, fast body cannot steer at its top speed, but may reach it on open straights."""
    speed_up = pace.drive.v_max / (scale * pace.source_v_max)
    if v <= 0 or speed_up <= _MAX_SPEED_UP:
        return -math.inf
    speed = min(v * speed_up, pace.drive.v_max) * (1 - (w / _SPRINT_ENDS_RAD_PER_S) ** 2)
    decel = min(pace.drive.decel, _SPRINT_DECEL)
    return min(speed, speed_to_stop_within(room_m, pace.reaction_s, decel))


@kernel
def _room_ahead(pace: Pace, scan_m: Array, to_goal_m: float) -> float:
    """How far the body may take to stop."""
    radius_m, free_m = pace.turning_radius_m, to_goal_m
    for index in range(BINS // 4, 3 * BINS // 4):
        overlap = radius_m**2 - (scan_m[index] * _SIN[index]) ** 2
        if overlap > 0:
            free_m = min(free_m, scan_m[index] * _COS[index] - math.sqrt(overlap))
    return _SHARE_OF_ROOM_TO_STOP_IN * max(free_m, 0.0) + 0.2 * radius_m
