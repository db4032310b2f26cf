"""Choosing the safe command that is nearest to a wish."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.motion import (
    Drive,
    effective,
    ramp,
)
from cedrnav_core.geometry.planar import Pose, Twist, length
from cedrnav_core.navigation.shield.course import (
    CREEP_M_PER_S,
    MOST_SLIP_M,
    course_of,
    keeps_clear,
    near_course,
    speed_of,
    strayed,
    sure_decel,
    survives_slip,
    yields,
)
from cedrnav_core.support.compiled import Array, kernel

_MARGIN_PER_SPEED_S = 0.06
_ORIGIN = (0.0, 0.0, 0.0)

# Alternatives to the wish, as a share of its speed and a change of turning rate; nearest first.
_OPTIONS = np.array(
    sorted(
        (
            (speed, turn)
            for speed in (1.0, 0.85, 0.7, 0.55, 0.4, 0.25, 0.12)
            for turn in (0.0, -0.07, 0.07, -0.18, 0.18, -0.35, 0.35)
        ),
        key=lambda option: (1 - option[0]) + 1.3 * abs(option[1]),
    )
)


class Hazards(NamedTuple):
    """In the frame of the pose at which the command takes effect."""

    obstacles_m: Array  # (N, 2)
    unseen_m: Array  # (N, 2)
    blur_m: float  # the part of the margin that is for a narrow view
    movers: Array  # (N, 4): x, y, vx, vy
    centre_ahead_m: float  # where the base has been seen to turn about
    overturn: float  # the share by which it has been seen to turn more than told


class Timing(NamedTuple):
    last_command: Twist
    velocity: Twist  # when the command takes effect
    pose_now: Pose
    velocity_now: Twist
    ramp: Drive  # how fast commands may change
    since_last_s: float
    hold_s: float  # how long the command may stay in force


@kernel
def reach_of(drive: Drive, footprint: Footprint, timing: Timing) -> float:
    """How far from the drive centre anything can matter to the next command."""
    speed = max(abs(timing.velocity[0]), abs(timing.last_command[0]), drive.v_deadband)
    speed = max(min(speed + drive.accel * timing.hold_s, max(drive.v_max, drive.v_reverse)), speed)
    travel_m = speed * (timing.hold_s + _MARGIN_PER_SPEED_S) + speed**2 / (2 * sure_decel(drive))
    swing_m = max(footprint.turning_radius_m * _MARGIN_PER_SPEED_S * drive.w_max, MOST_SLIP_M)
    behind_m = length(timing.pose_now[0], timing.pose_now[1])
    return footprint.turning_radius_m + swing_m + max(travel_m, behind_m)


@kernel
def guard(
    drive: Drive,
    footprint: Footprint,
    timing: Timing,
    hazards: Hazards,
    wish: Twist,
    margin_m: float,
) -> Twist:
    """The safe command nearest to the wish, within the acceleration limits; or else a full stop."""
    aims = _aims(drive, footprint, wish)
    tried = [(math.nan, math.nan)]
    for aim in aims:
        command = ramp(timing.ramp, timing.last_command, effective(drive, aim), timing.since_last_s)
        if command not in tried and _is_safe(drive, footprint, timing, hazards, command, margin_m):
            return command
        tried.append(command)
    return 0.0, 0.0


@kernel
def _is_safe(
    drive: Drive,
    footprint: Footprint,
    timing: Timing,
    hazards: Hazards,
    command: Twist,
    margin_m: float,
) -> bool:
    yaw_now = timing.pose_now[2]
    course = course_of(drive, footprint, _ORIGIN, timing.velocity, command, timing.hold_s)
    widest_m = max(margin_m + _MARGIN_PER_SPEED_S * course[:, 4].max(), MOST_SLIP_M)
    obstacles = near_course(footprint, _ORIGIN, course, hazards.obstacles_m, widest_m)
    if not (
        keeps_clear(footprint, course, obstacles, margin_m, _MARGIN_PER_SPEED_S, drive.v_deadband)
        and survives_slip(footprint, course, obstacles, yaw_now)
        and yields(drive, footprint, course, hazards.movers, command)
    ):
        return False
    unseen_margin_m = min(margin_m, 2 * hazards.blur_m)  # hidden sides lie on the edge of it
    unseen = near_course(footprint, _ORIGIN, course, hazards.unseen_m, unseen_margin_m)
    if not keeps_clear(footprint, course, unseen, unseen_margin_m, 0.0, 0.0):
        return False
    if hazards.centre_ahead_m != 0 or hazards.overturn != 0:
        course = strayed(course, yaw_now, hazards.centre_ahead_m, hazards.overturn)
        obstacles = near_course(footprint, _ORIGIN, course, hazards.obstacles_m, MOST_SLIP_M)
        unseen = near_course(footprint, _ORIGIN, course, hazards.unseen_m, hazards.blur_m)
        if not (
            survives_slip(footprint, course, obstacles, yaw_now)
            and keeps_clear(footprint, course, unseen, hazards.blur_m, 0.0, 0.0)
        ):
            return False
    # The stated latency is the longest, so the command may also take effect at once.
    pose, velocity = timing.pose_now, timing.velocity_now
    course = course_of(drive, footprint, pose, velocity, command, timing.hold_s)
    obstacles = near_course(footprint, pose, course, hazards.obstacles_m, margin_m)
    return keeps_clear(footprint, course, obstacles, 0.8 * margin_m, 0.0, 0.0)


@kernel
def _aims(drive: Drive, footprint: Footprint, wish: Twist) -> list[Twist]:
    """The wish; slower or steered; a creep; turning alone; driving alone; and a stop."""
    v, w = wish
    steering = min(drive.w_max, 1.6) * min(4 * abs(v) / drive.v_max, 1.0)
    aims = [(speed * v, speed * w + turn * steering) for speed, turn in _OPTIONS]
    creep = CREEP_M_PER_S / max(speed_of(footprint, wish), CREEP_M_PER_S)
    for v_share, w_share in (
        (creep, creep),
        (0.0, 0.5),
        (0.0, creep / 2),
        (0.3, 0.0),
        (creep / 2, 0.0),
        (0.0, 0.0),
    ):
        aims.append((v_share * v, w_share * w))
    return aims
