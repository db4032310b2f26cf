"""Telling open space from the holes in a sensor's returns, which look the same in one sweep."""

import math

import numpy as np

from cedrnav_core.navigation.views import View
from cedrnav_core.sensing.sweep import RAY_RAD, RAYS
from cedrnav_core.support.compiled import Array, kernel

_GAPPY_FROM, _HEALTHY_BELOW = 0.2, 0.1  # the share of returns that are missing one sweep later
_WRONGLY_OPEN = 0.002
_KEPT = 0.9
_PRIOR_RETURNS = 40
_OUT_OF_VIEW = -1


class Holes:
    """Of one sensor. If it is gappy, a direction is open only after too many misses for chance."""

    def __init__(self) -> None:
        self._misses = np.full(RAYS, _OUT_OF_VIEW)  # in a row, by bearing in the odometry frame
        self._returns = self._lost = 0.0
        self.is_gappy = False

    def without_them(self, view: View) -> View:
        """The view, with its holes as directions in which it did not look."""
        sweep, turn = view.sweep, round(view.pose[2] / RAY_RAD) % RAYS
        misses, returns, lost = _count(self._misses, sweep.reach_m, sweep.answered, turn)
        self._returns, self._lost = _KEPT * self._returns + returns, _KEPT * self._lost + lost
        share = self._lost / (self._returns + _PRIOR_RETURNS)
        self.is_gappy = share > (_HEALTHY_BELOW if self.is_gappy else _GAPPY_FROM)
        if not self.is_gappy:
            return view
        needed = min(math.log(_WRONGLY_OPEN) / math.log(share), 30)
        reach_m = sweep.reach_m * (sweep.answered | (misses >= needed))
        return view._replace(sweep=sweep._replace(reach_m=reach_m))


@kernel
def _count(misses: Array, reach_m: Array, answered: Array, turn: int) -> tuple[Array, int, int]:
    """Each ray's misses in a row; how many returned last time, and how many of those are lost."""
    by_ray, returns, lost = np.empty(RAYS, np.int64), 0, 0
    for ray in range(RAYS):
        bearing = ray + turn - RAYS * (ray + turn >= RAYS)
        before = misses[bearing]
        if reach_m[ray] == 0:
            misses[bearing] = _OUT_OF_VIEW
        else:
            returns += before == 0
            lost += before == 0 and not answered[ray]
            misses[bearing] = 0 if answered[ray] else max(before, 0) + 1
        by_ray[ray] = misses[bearing]
    return by_ray, returns, lost
