"""The course that a command commits the body to, and whether it is safe."""

import math

import numpy as np

from cedrnav_core.geometry.footprint import Footprint, gap_to_point
from cedrnav_core.geometry.motion import Drive, substep
from cedrnav_core.geometry.planar import Pose, Twist, length, squared_distance_to_segment, to_local
from cedrnav_core.support.compiled import Array, kernel

MOVER_CLEARANCE_M = 0.5
CREEP_M_PER_S = 0.2
_BRAKING_SHARE = 0.5  # of the stated deceleration; the rest is in reserve
_GRIP_M_PER_S2 = 4.0  # wheels that brake harder skid, and odometry does not show it
_CREEP_CLEARANCE_M = 0.2
_MOVER_SWERVE_M_PER_S = 0.15
MOST_SLIP_M = 0.16
_CENTRE_DOUBT_M = 0.11
_SLICE_S = 0.05
_MAX_SLICES = 400


@kernel
def sure_decel(drive: Drive) -> float:
    return min(_BRAKING_SHARE * drive.decel, _GRIP_M_PER_S2)


@kernel
def speed_of(footprint: Footprint, velocity: Twist) -> float:
    """Corners sweep past things, rather than at them, so their speed counts for less."""
    swing = abs(velocity[1]) * (footprint.turning_radius_m - footprint.rounding_m)
    return max(abs(velocity[0]), 0.6 * swing)


@kernel
def course_of(
    drive: Drive, footprint: Footprint, pose: Pose, velocity: Twist, command: Twist, hold_s: float
) -> Array:
    """Rows of x, y, cos, sin, speed and time, while following the command and then braking."""
    weak = Drive(
        drive.v_max, drive.v_reverse, drive.w_max, drive.accel,
        sure_decel(drive), _BRAKING_SHARE * drive.angular_accel, 0.0, 0.0,
    )  # fmt: skip
    rows = np.empty((_MAX_SLICES, 6))
    holding = math.ceil(hold_s / _SLICE_S - 1e-9)
    slice_s = max(
        _SLICE_S, (abs(velocity[0]) / weak.decel + abs(velocity[1]) / weak.angular_accel) / 300
    )
    time_s = 0.0
    for k in range(_MAX_SLICES):
        time_s += hold_s / holding if k < holding else slice_s
        if k < holding:
            pose, velocity = substep(drive, pose, velocity, command, hold_s / holding)
        else:
            pose, velocity = substep(weak, pose, velocity, (0.0, 0.0), slice_s)
        rows[k, 0], rows[k, 1], rows[k, 2], rows[k, 3] = (
            pose[0],
            pose[1],
            math.cos(pose[2]),
            math.sin(pose[2]),
        )
        rows[k, 4], rows[k, 5] = speed_of(footprint, velocity), time_s
        if k >= holding and velocity == (0.0, 0.0):
            return rows[: k + 1]
    return rows


@kernel
def near_course(
    footprint: Footprint, pose: Pose, course: Array, points_m: Array, gap_m: float
) -> Array:
    """Rows x, y and the gap at `pose`, of the points that the course may come within `gap_m` of."""
    end_x, end_y, astray_m2 = course[-1, 0], course[-1, 1], 0.0
    for k in range(len(course)):
        off_m2 = squared_distance_to_segment(
            course[k, 0], course[k, 1], pose[0], pose[1], end_x, end_y
        )
        astray_m2 = max(astray_m2, off_m2)
    reach_m2 = (footprint.turning_radius_m + gap_m + math.sqrt(astray_m2)) ** 2
    rows, count = np.empty((len(points_m), 3)), 0
    for i in range(len(points_m)):
        x, y = points_m[i, 0], points_m[i, 1]
        if squared_distance_to_segment(x, y, pose[0], pose[1], end_x, end_y) < reach_m2:
            local_x, local_y = to_local(pose, x, y)
            rows[count, 0], rows[count, 1] = x, y
            rows[count, 2] = gap_to_point(footprint, local_x, local_y)
            count += 1
    return rows[:count]


@kernel
def keeps_clear(
    footprint: Footprint,
    course: Array,
    points: Array,
    margin_m: float,
    per_speed_s: float,
    slowest: float,
) -> bool:
    """Each point is judged by itself: it stays outside the margin, or else comes no closer.

    One margin for all, shrunk to the nearest gap, would let noise ratchet the robot into a wall.
    The margin grows with speed above `slowest`, the least at which the base moves at all.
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
        wanted_m = margin_m + per_speed_s * max(course[k, 4] - slowest, 0.0)
        grown_m = wanted_m + footprint.rounding_m
        for i in range(len(points)):
            dx, dy = points[i, 0] - x, points[i, 1] - y
            px, py = cos * dx + sin * dy, cos * dy - sin * dx
            if max(x0 - px, px - x1, y0 - py, py - y1) < grown_m and (
                gap_to_point(footprint, px, py) < min(wanted_m, points[i, 2] - 1e-5)
            ):
                return False
    return True


@kernel
def strayed(course: Array, yaw_now: float, centre_ahead_m: float, overturn: float) -> Array:
    """The course of a base that turns further than it is told, about a point off its centre."""
    rows, turned_rad = course.copy(), -yaw_now
    x, y = centre_ahead_m * math.cos(yaw_now), centre_ahead_m * math.sin(yaw_now)
    last = (0.0, 0.0, 1.0, 0.0)
    for k in range(len(course)):
        row = (course[k, 0], course[k, 1], course[k, 2], course[k, 3])
        turned_rad += math.asin(last[2] * row[3] - last[3] * row[2])
        cos, sin = math.cos(overturn * turned_rad), math.sin(overturn * turned_rad)
        dx, dy, last = row[0] - last[0], row[1] - last[1], row
        x, y = x + cos * dx - sin * dy, y + sin * dx + cos * dy
        rows[k, 2], rows[k, 3] = cos * row[2] - sin * row[3], sin * row[2] + cos * row[3]
        rows[k, 0], rows[k, 1] = x - centre_ahead_m * rows[k, 2], y - centre_ahead_m * rows[k, 3]
    return rows


@kernel
def survives_slip(footprint: Footprint, course: Array, points: Array, yaw_now: float) -> bool:
    """Whether it touches nothing, even if the base turns about a point a little off its centre."""
    turned_rad, last = abs(yaw_now), (1.0, 0.0)
    for k in range(len(course)):
        x, y, cos, sin = course[k, 0], course[k, 1], course[k, 2], course[k, 3]
        turned_rad += abs(last[0] * sin - last[1] * cos)
        slip_m, last = min(_CENTRE_DOUBT_M * turned_rad, MOST_SLIP_M), (cos, sin)
        for i in range(len(points) if slip_m > 1e-3 else 0):
            dx, dy = points[i, 0] - x, points[i, 1] - y
            if dx * dx + dy * dy < (footprint.turning_radius_m + slip_m) ** 2 and (
                gap_to_point(footprint, cos * dx + sin * dy, cos * dy - sin * dx) < slip_m
            ):
                return False
    return True


@kernel
def yields(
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
            is_leaving = speed <= creep and gap_m > max(gap_to_point(footprint, at_x, at_y), 0.05)
            has_paused = movers[i, 2] == 0 and movers[i, 3] == 0
            if gap_m < wanted_m - has_paused * _CREEP_CLEARANCE_M / 2 and not is_leaving:
                return False
    return True
