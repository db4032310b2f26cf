"""The shield: a command goes out only if the true footprint can follow it and then brake."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.footprint import Footprint, gap_to_point
from cedrnav_core.geometry.motion import (
    CONTROL_PERIOD_S,
    Drive,
    effective,
    ramp,
    speed_to_stop_within,
    substep,
)
from cedrnav_core.geometry.planar import Twist, length
from cedrnav_core.support.compiled import Array, kernel

MARGIN_M = 0.03
TIGHT_MARGIN_M = 0.015  # in planned manoeuvres, which are slow
MOVER_CLEARANCE_M = 0.5
CREEP_M_PER_S = 0.15
BRAKING_SHARE = 0.5  # of the stated deceleration; the rest is in reserve
_MARGIN_PER_SPEED_S = 0.06
_CREEP_CLEARANCE_M = 0.2
_MOVER_SWERVE_M_PER_S = 0.25
_BLIND_SWING_M_PER_S = 0.3
_BLIND_STOP_M = 0.25
_SLICE_S = 0.05
_MAX_SLICES = 400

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
    movers: Array  # (N, 4): x, y, vx, vy


class Timing(NamedTuple):
    last_command: Twist
    velocity: Twist  # when the command takes effect
    since_last_s: float
    hold_s: float  # how long the command may stay in force


def wary(
    drive: Drive, footprint: Footprint, wish: Twist, view_deg: float, latency_s: float
) -> Twist:
    """Slow down among people, where they can come close without being seen."""
    share = 1.0
    if view_deg < 350:
        swing = abs(wish[1]) * (footprint.turning_radius_m - footprint.rounding_m)
        share = _BLIND_SWING_M_PER_S / max(swing, -wish[0], _BLIND_SWING_M_PER_S)
    if view_deg < 180:
        fastest = speed_to_stop_within(_BLIND_STOP_M, CONTROL_PERIOD_S + latency_s, drive.decel)
        share = min(share, fastest / max(wish[0], fastest))
    return share * wish[0], share * wish[1]


@kernel
def reach_of(drive: Drive, footprint: Footprint, timing: Timing) -> float:
    """How far from the drive centre anything can matter to the next command."""
    speed = max(abs(timing.velocity[0]), abs(timing.last_command[0]), drive.v_deadband)
    speed = max(min(speed + drive.accel * timing.hold_s, max(drive.v_max, drive.v_reverse)), speed)
    travel_m = speed * (timing.hold_s + _MARGIN_PER_SPEED_S) + speed**2 / (
        2 * BRAKING_SHARE * drive.decel
    )
    return (
        footprint.turning_radius_m * (1 + _MARGIN_PER_SPEED_S * drive.w_max) + travel_m + MARGIN_M
    )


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
    obstacles = _with_gaps(footprint, hazards.obstacles_m)
    unseen = _with_gaps(footprint, hazards.unseen_m)
    aims = _aims(drive, footprint, wish)
    tried, count = np.empty((len(aims), 2)), 0
    for aim in aims:
        command = ramp(drive, timing.last_command, effective(drive, aim), timing.since_last_s)
        if ((tried[:count, 0] == command[0]) & (tried[:count, 1] == command[1])).any():
            continue
        tried[count, 0], tried[count, 1] = command
        count += 1
        course = _course(drive, footprint, timing, command)
        if (
            _keeps_clear(footprint, course, obstacles, margin_m, _MARGIN_PER_SPEED_S)
            and _keeps_clear(footprint, course, unseen, 0.0, 0.0)
            and _yields(drive, footprint, course, hazards.movers, command)
        ):
            return command
    return 0.0, 0.0


@kernel
def _aims(drive: Drive, footprint: Footprint, wish: Twist) -> list[Twist]:
    """The wish; slower or steered; a creep; turning alone; driving alone; and a stop."""
    v, w = wish
    steering = min(drive.w_max, 1.6) * min(4 * abs(v) / drive.v_max, 1.0)
    aims = [(speed * v, speed * w + turn * steering) for speed, turn in _OPTIONS]
    creep = CREEP_M_PER_S / max(_speed_of(footprint, wish), CREEP_M_PER_S)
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


@kernel
def _speed_of(footprint: Footprint, velocity: Twist) -> float:
    """Corners sweep past things, rather than at them, so their speed counts for less."""
    swing = abs(velocity[1]) * (footprint.turning_radius_m - footprint.rounding_m)
    return max(abs(velocity[0]), 0.6 * swing)


@kernel
def _course(drive: Drive, footprint: Footprint, timing: Timing, command: Twist) -> Array:
    """Rows of x, y, cos, sin, speed and time, while following the command and then braking."""
    weak = Drive(
        drive.v_max, drive.v_reverse, drive.w_max, drive.accel,
        BRAKING_SHARE * drive.decel, BRAKING_SHARE * drive.angular_accel, 0.0, 0.0,
    )  # fmt: skip
    rows, pose, velocity = np.empty((_MAX_SLICES, 6)), (0.0, 0.0, 0.0), timing.velocity
    holding = math.ceil(timing.hold_s / _SLICE_S - 1e-9)
    slice_s = max(
        _SLICE_S, (abs(velocity[0]) / weak.decel + abs(velocity[1]) / weak.angular_accel) / 300
    )
    for k in range(_MAX_SLICES):
        if k < holding:
            pose, velocity = substep(drive, pose, velocity, command, slice_s)
        else:
            pose, velocity = substep(weak, pose, velocity, (0.0, 0.0), slice_s)
        rows[k, 0], rows[k, 1], rows[k, 2], rows[k, 3] = (
            pose[0],
            pose[1],
            math.cos(pose[2]),
            math.sin(pose[2]),
        )
        rows[k, 4], rows[k, 5] = _speed_of(footprint, velocity), (k + 1) * slice_s
        if k >= holding and velocity == (0.0, 0.0):
            return rows[: k + 1]
    return rows


@kernel
def _with_gaps(footprint: Footprint, points_m: Array) -> Array:
    """Rows x, y and the gap now. Gaps that no margin can reach are not worked out."""
    rows = np.empty((3, len(points_m)))
    for i in range(len(points_m)):
        rows[0, i], rows[1, i] = x, y = points_m[i, 0], points_m[i, 1]
        is_near = length(x, y) < footprint.turning_radius_m + 0.7
        rows[2, i] = gap_to_point(footprint, x, y) if is_near else 0.7
    return rows


@kernel
def _keeps_clear(
    footprint: Footprint, course: Array, points: Array, margin_m: float, per_speed_s: float
) -> bool:
    """Each point is judged by itself: it stays outside the margin, or else comes no closer.

    One margin for all, shrunk to the nearest gap, would let noise ratchet the robot into a wall.
    """
    corners = footprint.corners_m
    x0, x1, y0, y1 = (
        corners[:, 0].min(),
        corners[:, 0].max(),
        corners[:, 1].min(),
        corners[:, 1].max(),
    )
    for k in range(len(course) - 1, -1, -1):
        x, y, cos, sin = course[k, 0], course[k, 1], course[k, 2], course[k, 3]
        wanted_m = margin_m + per_speed_s * course[k, 4]
        grown_m = wanted_m + footprint.rounding_m
        for i in range(points.shape[1]):
            dx, dy = points[0, i] - x, points[1, i] - y
            px, py = cos * dx + sin * dy, cos * dy - sin * dx
            if max(x0 - px, px - x1, y0 - py, py - y1) < grown_m and (
                gap_to_point(footprint, px, py) < min(wanted_m, points[2, i] - 1e-5)
            ):
                return False
    return True


@kernel
def _yields(
    drive: Drive, footprint: Footprint, course: Array, movers: Array, command: Twist
) -> bool:
    """Whether the robot is slow wherever a mover may be near, and still where one may be close."""
    creep = max(CREEP_M_PER_S, drive.v_deadband) + 1e-6
    for k in range(0, len(course) if command != (0.0, 0.0) else 0, 2):
        x, y, cos, sin, speed, time_s = course[k]
        wanted_m = MOVER_CLEARANCE_M if speed > creep else _CREEP_CLEARANCE_M
        wanted_m += _MOVER_SWERVE_M_PER_S * time_s
        for i in range(len(movers)):
            at_x, at_y = movers[i, 0] + movers[i, 2] * time_s, movers[i, 1] + movers[i, 3] * time_s
            dx, dy = at_x - x, at_y - y
            if length(dx, dy) > footprint.turning_radius_m + wanted_m:
                continue
            gap_m = gap_to_point(footprint, cos * dx + sin * dy, cos * dy - sin * dx)
            is_leaving = speed <= creep and gap_m > max(gap_to_point(footprint, at_x, at_y), 0.1)
            if gap_m < wanted_m and not is_leaving:
                return False
    return True
