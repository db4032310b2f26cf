"""How a differential base follows a command within its acceleration limits."""

import math
from typing import NamedTuple

from cedrnav_core.geometry.planar import Pose, Twist, along_arc, clamp
from cedrnav_core.support.compiled import kernel

CONTROL_PERIOD_S = 0.2
SUBSTEP_S = 0.02


class Drive(NamedTuple):
    """A base's limits, in SI units, in the form that kernels take."""

    v_max: float
    v_reverse: float
    w_max: float
    accel: float
    decel: float
    angular_accel: float
    v_deadband: float
    w_deadband: float


def can_reverse(drive: Drive) -> bool:
    return drive.v_reverse >= max(drive.v_deadband, 0.01)


@kernel
def approach(drive: Drive, velocity: Twist, command: Twist, duration_s: float) -> Twist:
    """The velocity after heading for `command` for `duration_s`."""
    v, w = velocity
    target_v = clamp(command[0], -drive.v_reverse, drive.v_max)
    target_w = clamp(command[1], -drive.w_max, drive.w_max)
    speeding_s = duration_s
    if (target_v - v) * v < 0:
        slowed_v = target_v if target_v * v > 0 else 0.0
        speeding_s = max(duration_s - abs(slowed_v - v) / drive.decel, 0.0)
        v += clamp(slowed_v - v, -drive.decel * duration_s, drive.decel * duration_s)
    v += clamp(target_v - v, -drive.accel * speeding_s, drive.accel * speeding_s)
    w += clamp(target_w - w, -drive.angular_accel * duration_s, drive.angular_accel * duration_s)
    return v, w


@kernel
def ramp(drive: Drive, last: Twist, wish: Twist, duration_s: float) -> Twist:
    """The next command on the way to `wish`: within the accelerations, but over the deadbands."""
    v, w = approach(drive, last, wish, duration_s)
    v, w = clamp(v, -drive.v_reverse, drive.v_max), clamp(w, -drive.w_max, drive.w_max)
    return _over_deadband(v, wish[0], drive.v_deadband), _over_deadband(
        w, wish[1], drive.w_deadband
    )


@kernel
def _over_deadband(value: float, wish: float, deadband: float) -> float:
    if abs(value) >= deadband:
        return value
    return math.copysign(deadband, wish) if abs(wish) >= deadband and value * wish > 0 else 0.0


@kernel
def effective(drive: Drive, wish: Twist) -> Twist:
    """The nearest command that is within the limits, and that the base will not ignore."""
    v_limit = drive.v_max if wish[0] > 0 else drive.v_reverse
    v_floor, w_floor = (
        drive.v_deadband if v_limit >= drive.v_deadband else math.inf,
        drive.w_deadband,
    )
    v, w = min(abs(wish[0]), v_limit), min(abs(wish[1]), drive.w_max)
    moves, turns = v >= 0.3 * v_floor, w >= 0.4 * w_floor
    if not (moves and v > 0) and not (turns and w > 0):  # rounding both to zero would stall
        moves = v * w_floor > w * v_floor
        turns = not moves
    v = max(v, v_floor) if moves and v > 0 else 0.0
    w = max(w, w_floor) if turns and w > 0 else 0.0
    return math.copysign(v, wish[0]) + 0.0, math.copysign(w, wish[1]) + 0.0


@kernel
def obeyed(drive: Drive, command: Twist) -> Twist:
    """A command without the parts that are too small for the base to act on."""
    v, w = command
    return v if abs(v) >= drive.v_deadband else 0.0, w if abs(w) >= drive.w_deadband else 0.0


@kernel
def substep(
    drive: Drive, pose: Pose, velocity: Twist, command: Twist, duration_s: float
) -> tuple[Pose, Twist]:
    """Pose and velocity after a time short enough to count as one arc."""
    v, w = approach(drive, velocity, obeyed(drive, command), duration_s)
    travel_m, turn_rad = (velocity[0] + v) * duration_s / 2, (velocity[1] + w) * duration_s / 2
    return along_arc(pose, travel_m, turn_rad), (v, w)


@kernel
def speed_to_stop_within(room_m: float, reaction_s: float, decel: float) -> float:
    """The highest speed from which reacting and then braking takes no more than `room_m`."""
    return decel * (math.sqrt(reaction_s**2 + 2 * max(room_m, 0.0) / decel) - reaction_s)


@kernel
def substep_count(duration_s: float) -> int:
    return max(math.ceil(duration_s / SUBSTEP_S - 1e-9), 1)


@kernel
def follow(
    drive: Drive, pose: Pose, velocity: Twist, command: Twist, duration_s: float
) -> tuple[Pose, Twist]:
    """Pose and velocity after following `command` in free space."""
    count = substep_count(duration_s)
    for _ in range(count):
        pose, velocity = substep(drive, pose, velocity, command, duration_s / count)
    return pose, velocity


@kernel
def stopping_pose(drive: Drive, pose: Pose, velocity: Twist) -> Pose:
    braking_s = max(abs(velocity[0]) / drive.decel, abs(velocity[1]) / drive.angular_accel)
    return follow(drive, pose, velocity, (0.0, 0.0), braking_s)[0]
