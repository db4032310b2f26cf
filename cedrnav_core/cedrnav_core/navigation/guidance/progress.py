"""Whether the robot is getting anywhere."""

import math

from cedrnav_core.geometry.planar import Pose, wrap_angle

_GAIN_M = 0.2
_DETOUR_M = 0.8


class Watch:
    """Counts the time for which the robot has stayed within a distance and an angle of one pose."""

    def __init__(self, distance_m: float, angle_rad: float = math.inf) -> None:
        self._distance_m, self._angle_rad = distance_m, angle_rad
        self._anchor: Pose | None = None
        self._stayed_s = 0.0

    def restart(self) -> None:
        self._anchor = None

    def stayed_s(self, pose: Pose, step_s: float) -> float:
        anchor = self._anchor
        self._stayed_s += step_s
        if (
            anchor is None
            or math.dist(anchor[:2], pose[:2]) > self._distance_m
            or abs(wrap_angle(pose[2] - anchor[2])) > self._angle_rad
        ):
            self._anchor, self._stayed_s = pose, 0.0
        return self._stayed_s


class Headway:
    """Counts the time since the way left to go was last at its shortest."""

    def __init__(self) -> None:
        self.shortest_m = self._last_m = math.inf
        self._since_s = 0.0

    def restart(self) -> None:
        self._since_s = 0.0

    def none_for_s(self, left_m: float, step_s: float) -> float:
        if left_m > self._last_m + _DETOUR_M:  # finding a dead end is not the policy's failure
            self.shortest_m += left_m - self._last_m
        self._last_m, self._since_s = left_m, self._since_s + step_s
        if left_m < self.shortest_m - _GAIN_M:
            self.shortest_m, self._since_s = left_m, 0.0
        return self._since_s
