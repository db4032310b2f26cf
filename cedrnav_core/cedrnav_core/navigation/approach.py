"""The last stretch to a goal, which must be more exact than a learned policy is."""

import math

from cedrnav_core.geometry.motion import (
    CONTROL_PERIOD_S,
    Drive,
    can_reverse,
    speed_to_stop_within,
    stopping_pose,
)
from cedrnav_core.geometry.planar import Pose, Twist, to_local, wrap_angle
from cedrnav_core.navigation.goal import Goal

_POLICY_IS_EXACT_TO_M = 0.15
_TAKES_OVER_WITHIN_M = 0.3
_BRAKING_SHARE = 0.6


def needs_approach(goal: Goal, pose: Pose, drive: Drive, radius_m: float) -> bool:
    exacting = (
        goal.tolerance < max(_POLICY_IS_EXACT_TO_M, 0.2 * radius_m) or goal.heading is not None
    )
    distance_m = math.hypot(goal.x - pose[0], goal.y - pose[1])
    within_m = goal.tolerance + _TAKES_OVER_WITHIN_M
    return (exacting or drive.v_deadband + drive.w_deadband > 0) and distance_m < within_m


def approach_command(goal: Goal, pose: Pose, velocity: Twist, drive: Drive) -> Twist:
    """Face the goal, drive up to it, then turn to its heading. Turning first rules out circling.

    It judges from where the robot would stop, since a base with deadbands cannot ease in.
    """
    stop = stopping_pose(drive, pose, velocity)
    x, y = to_local(stop, goal.x, goal.y)
    if math.hypot(x, y) < goal.tolerance * (0.95 if abs(velocity[0]) < 0.01 else 0.7):
        error_rad = 0.0 if goal.heading is None else wrap_angle(goal.heading - stop[2])
        is_aligned = abs(error_rad) < goal.heading_tolerance / 2
        return 0.0, 0.0 if is_aligned else turning_rate(error_rad, drive)
    backwards = -_TAKES_OVER_WITHIN_M / 2 < x < 0 and can_reverse(drive)
    bearing_rad = math.atan2(-y, -x) if backwards else math.atan2(y, x)
    on_line = abs(y) < 0.4 * goal.tolerance and abs(bearing_rad) < 1.5
    w = 0.0 if on_line else turning_rate(bearing_rad, drive)
    if not on_line and abs(bearing_rad) > 0.3:
        return 0.0, w
    speed = max(driving_speed(abs(x), drive), drive.v_deadband)
    overshoots = abs(velocity[0]) > 0.01 and speed * CONTROL_PERIOD_S > abs(x)
    return 0.0 if overshoots else math.copysign(speed, x), w


def turning_rate(error_rad: float, drive: Drive) -> float:
    rate = speed_to_stop_within(
        abs(error_rad), 1.5 * CONTROL_PERIOD_S, _BRAKING_SHARE * drive.angular_accel
    )
    return math.copysign(rate, error_rad)


def driving_speed(remaining_m: float, drive: Drive) -> float:
    return speed_to_stop_within(remaining_m, 1.5 * CONTROL_PERIOD_S, _BRAKING_SHARE * drive.decel)
