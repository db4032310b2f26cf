"""Readings that repeat while odometry moves: their sensor is slow, or frozen."""

import math

from cedrnav_core.geometry.planar import Pose, relative
from cedrnav_core.sensing.readings import Reading, Untrusted, fingerprint
from cedrnav_core.sensing.sweep import Sweep

# Steps come 0.2 s apart, so this is the last one within half a second. A sensor that has been
# seen to repeat and carry on is slow, and gets the whole half second.
FROZEN_AFTER_S, _SLOW_FROZEN_AFTER_S = 0.35, 0.5
_STILL = 0.02  # in metres, and in radians


class Repeats:
    """Of one sensor. A noise-free one repeats rightly while the robot stands, or sees nothing."""

    def __init__(self, name: str) -> None:
        self._name, self._fingerprint = name, -1
        self._pose, self._news_s = (0.0, 0.0, 0.0), 0.0
        self._is_repeating, self._patience_s = False, FROZEN_AFTER_S

    def is_news(self, reading: Reading, sweep: Sweep, pose: Pose, taken_s: float) -> bool:
        if (mark := fingerprint(reading)) != self._fingerprint or len(sweep.points_m) == 0:
            if self._is_repeating:
                self._patience_s = _SLOW_FROZEN_AFTER_S
            self._fingerprint, self._pose, self._is_repeating = mark, pose, False
        dx, dy, turn_rad = relative(self._pose, pose)
        self._is_repeating = max(math.hypot(dx, dy), abs(turn_rad)) > _STILL
        if not self._is_repeating:
            self._news_s = taken_s
        elif taken_s - self._news_s > self._patience_s:
            raise Untrusted(f"{self._name}: frozen: it reads the same while the robot moves")
        return not self._is_repeating
