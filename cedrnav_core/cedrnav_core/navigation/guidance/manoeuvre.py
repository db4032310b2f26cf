"""Following a searched plan, leg by leg: forwards, backwards, or turning on the spot."""

import numpy as np

from cedrnav_core.geometry.footprint import Footprint, gap_to_point
from cedrnav_core.geometry.motion import Drive
from cedrnav_core.geometry.planar import Pose, Twist, points_to_local, relative, wrap_angle
from cedrnav_core.geometry.points import within
from cedrnav_core.navigation.approach import driving_speed, turning_rate
from cedrnav_core.support.compiled import Array, kernel

_LOOK_AHEAD_POSES = 3
_CHECKED_POSES = 20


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

        x, y, turn_rad = relative(pose, self._pose(min(self._at + _LOOK_AHEAD_POSES, end)))
        distance_m = max(abs(x), 0.15)
        # The arc that matches the plan's heading, bent by how far it would then miss the plan.
        miss_m = y - x * turn_rad / 2
        curvature = turn_rad / distance_m + direction * 1.2 * miss_m / (distance_m**2 + 0.05)
        speed = min(0.1 + 3 * float(leg[:8, 4].min()), 0.6 * drive.w_max / (abs(curvature) + 1e-9))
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
        for x, y in points_to_local(
            (row[0], row[1], row[2]), within(nearby_m, (row[0], row[1]), reach_m)
        ):
            if gap_to_point(footprint, x, y) < min(0.5 * row[4], 0.04):
                return False
    return True
