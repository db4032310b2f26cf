"""Whether the robot is getting anywhere."""

import math

from cedrnav_core.geometry.planar import Pose, wrap_angle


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
