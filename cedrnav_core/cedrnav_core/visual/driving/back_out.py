"""The correction for a body that is wedged: reverse until there is room to turn.

With the navigator's memory, planned manoeuvres do this instead.
"""

import math

import numpy as np

from cedrnav_core.geometry.planar import Pose, Twist
from cedrnav_core.navigation.guidance.progress import Watch
from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.body import Bulk
from cedrnav_core.visual.driving.correction import ROOM_M, rooms_m

_WEDGED_WITHIN_M, _WEDGED_AFTER_S, _LONGEST_S = 0.3, 7.0, 4.0
_REVERSALS = np.array([(-0.2, w) for w in (-0.6, -0.3, 0.0, 0.3, 0.6)])
_LEAST_ROOM_M, _COST_OF_TURNING_M = 0.01, 0.02


class BackOut:
    def __init__(self) -> None:
        self._watch, self._left_s = Watch(_WEDGED_WITHIN_M), 0.0

    def command(
        self, step_s: float, pose: Pose, obstacles_m: Array, bulk: Bulk, velocity: Twist
    ) -> Twist | None:
        stayed_s, self._left_s = self._watch.stayed_s(pose, step_s), self._left_s - step_s
        if np.hypot(*obstacles_m.T).min(initial=math.inf) > bulk.turning_radius_m + ROOM_M:
            self._left_s = 0.0
        elif stayed_s > _WEDGED_AFTER_S:
            self._watch.restart()
            self._left_s = _LONGEST_S
        if self._left_s <= 0:
            return None
        room_m = rooms_m(_REVERSALS, obstacles_m, bulk, velocity)
        v, w = _REVERSALS[(room_m - _COST_OF_TURNING_M * abs(_REVERSALS[:, 1])).argmax()].tolist()
        return (v, w) if room_m.max() >= _LEAST_ROOM_M else None
