"""Following a searched plan, leg by leg: forwards, backwards, or turning on the spot."""

import math

import numpy as np

from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.motion import Drive
from cedrnav_core.geometry.planar import Pose, Twist, relative, wrap_angle
from cedrnav_core.geometry.points import near_body, within
from cedrnav_core.navigation.approach import driving_speed, turning_rate
from cedrnav_core.support.compiled import Array, kernel

_LOOK_AHEAD_POSES = 2
_HEADING_GAIN, _OFFSET_GAIN = 7.0, 14.0  # per metre, and per square metre
_NEXT_POSES, _CHECKED_POSES = 8, 20


class Manoeuvre:
    def __init__(self, plan: Array) -> None:
        """Rows of x, y, yaw, the direction of the move that leads there, and the gap."""
        self._plan, self._at = plan, 0
        self._leg_ends = [*np.flatnonzero(np.diff(plan[1:, 3])) + 1, len(plan) - 1]

    def command(self, pose: Pose, velocity: Twist, drive: Drive) -> Twist | None:
        """None once the plan is finished."""
        while self._leg_ends and self._at < len(self._plan) - 1:
            end = int(self._leg_ends[0])
            leg = self._turn if self._plan[end, 3] == 0 else self._drive
            if (command := leg(end, pose, velocity, drive)) is not None:
                return command
            self._at = int(self._leg_ends.pop(0))
        return None

    @property
    def gap_ahead_m(self) -> float:
        """The least that is planned for the next few poses."""
        return float(self._plan[self._at : self._at + _NEXT_POSES, 4].min())

    def still_fits(self, pose: Pose, footprint: Footprint, obstacles_m: Array) -> bool:
        """Whether the way ahead is as clear as was planned, and the robot is still on it."""
        ahead = self._plan[self._at : self._at + _CHECKED_POSES]
        off_line_m = abs(relative(self._pose(self._at), pose)[1])
        return off_line_m < 0.03 + 0.7 * ahead[:, 4].min() and _is_clear(
            ahead, footprint, obstacles_m
        )

    def _turn(self, end: int, pose: Pose, velocity: Twist, drive: Drive) -> Twist | None:
        # Plans do not wrap their yaw, so a turn the long way round stays one.
        yaw = self._plan[self._at, 2] + wrap_angle(pose[2] - self._plan[self._at, 2])
        self._at += int(np.abs(self._plan[self._at : end + 1, 2] - yaw).argmin())
        error_rad = float(self._plan[end, 2] - yaw)
        coasting_rad = velocity[1] * abs(velocity[1]) / (2 * drive.angular_accel)
        if abs(error_rad - coasting_rad) < 0.02 + 0.1 * drive.w_deadband:
            return None
        return 0.0, turning_rate(error_rad, drive) if abs(velocity[0]) < 0.1 else 0.0

    def _drive(self, end: int, pose: Pose, velocity: Twist, drive: Drive) -> Twist | None:
        leg, direction = self._plan[self._at : end + 1], float(self._plan[end, 3])
        self._at += int(np.hypot(*(leg[:10, :2] - pose[:2]).T).argmin())
        leg = self._plan[self._at : end + 1]
        remaining_m = float(np.hypot(*np.diff(leg[:, :2], axis=0).T).sum())
        remaining_m -= direction * relative(self._pose(self._at), pose)[0]
        is_last = end == len(self._plan) - 1
        if remaining_m - velocity[0] ** 2 / (2 * drive.decel) < 0.012 + 0.08 * drive.v_deadband:
            return None

        ahead = leg[: _LOOK_AHEAD_POSES + 1] if len(leg) > 1 else self._plan[end - 1 : end + 1]
        bend = (ahead[-1, 2] - ahead[0, 2]) / (math.dist(ahead[0, :2], ahead[-1, :2]) + 1e-9)
        along_m, aside_m, askew_rad = relative(self._pose(self._at), pose)
        askew_rad -= direction * along_m * bend
        curvature = float(bend - _HEADING_GAIN * askew_rad - direction * _OFFSET_GAIN * aside_m)
        speed = min(
            0.1 + 3 * float(leg[:_NEXT_POSES, 4].min()), 0.6 * drive.w_max / (abs(curvature) + 1e-9)
        )
        speed = min(speed, driving_speed(remaining_m + 0.1 * is_last, drive))
        speed = max(min(speed, drive.v_max if direction > 0 else drive.v_reverse), drive.v_deadband)
        return direction * speed, speed * curvature

    def _pose(self, row: int) -> Pose:
        x, y, yaw = self._plan[row, :3].tolist()
        return x, y, yaw


@kernel
def _is_clear(plan: Array, footprint: Footprint, obstacles_m: Array) -> bool:
    reach_m = footprint.turning_radius_m + 0.05
    nearby_m = within(obstacles_m, (plan[0, 0], plan[0, 1]), reach_m + 0.15 * len(plan))
    for row in plan[1:]:
        if len(near_body(nearby_m, footprint, (row[0], row[1], row[2]), min(0.5 * row[4], 0.04))):
            return False
    return True
