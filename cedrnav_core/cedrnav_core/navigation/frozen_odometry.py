"""Odometry that repeats while the sensors show the robot moving."""

import math

import numpy as np

from cedrnav_core.geometry.planar import Pose, along_arc, length, points_to_outer
from cedrnav_core.navigation.odometry import State
from cedrnav_core.navigation.repeats import FROZEN_AFTER_S
from cedrnav_core.navigation.views import View
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.sensing.sweep import Sweep, ray_of
from cedrnav_core.support.compiled import Array, kernel

_SAMPLES, _FEWEST_POINTS = 120, 8
_GRID = np.mgrid[-1:1:15j, -1:1:41j].reshape(2, -1).T.copy()  # of travel and turn
_LEAST_SPREAD_M = 1.0  # one thing that moves past a standing robot is smaller
_COMPARED_FOR_S = 2.0
# Less than this is noise, or the end of a motion that a slow scanner shows after odometry does.
_LEAST_ARC = (0.04, 0.09)  # metres, or radians


class OdometryWatch:
    """Once frozen, odometry stays so until it gives another pose."""

    def __init__(self) -> None:
        self._pose: Pose | None = None
        self._first: dict[str, View] = {}  # of each sensor, at this pose
        self.is_frozen = False

    def measured(self, pose: Pose) -> None:
        if pose != self._pose:
            self._pose, self._first, self.is_frozen = pose, {}, False

    def check(self, fresh: list[View], state: State) -> None:
        should_move = any(state.last_command) or any(state.velocity)
        for view in fresh:
            first = self._first.setdefault(view.sensor, view)
            span_s = view.taken_s - first.taken_s
            if should_move and span_s > FROZEN_AFTER_S and not self.is_frozen:
                most = (state.drive.v_max * min(span_s, 1.0), state.drive.w_max * min(span_s, 1.0))
                self.is_frozen = shows_motion(first.sweep, view.sweep, *most)
            if span_s > _COMPARED_FOR_S or not should_move:
                self._first[view.sensor] = view
        if self.is_frozen:
            raise Untrusted("pose: frozen: odometry stands still while the sensors show motion")


def shows_motion(before: Sweep, after: Sweep, most_m: float, most_rad: float) -> bool:
    """Whether moving the robot along some arc explains the change between two sweeps."""
    points_m = after.points_m[:: max(len(after.points_m) // _SAMPLES, 1)].copy()
    unmoved = _verdicts(before, points_m, np.zeros((1, 2)))[0]
    if (changed := np.count_nonzero(unmoved < 0)) < _FEWEST_POINTS:
        return False
    arc, reach = np.zeros(2), 1.1 * np.array([most_m, min(most_rad, math.pi)])
    for zoom in (1, 4, 16):
        arcs = arc + _GRID * reach / zoom
        verdicts = _verdicts(before, points_m, arcs)
        best = np.count_nonzero(verdicts > 0, axis=1).argmax()
        arc, moved = arcs[best], verdicts[best]
    gained = np.count_nonzero(moved > 0) - np.count_nonzero(unmoved > 0)
    explained_m = points_m[(unmoved < 0) & (moved > 0), :2]
    return bool(
        gained >= 0.4 * changed
        and len(explained_m) >= _FEWEST_POINTS
        and (np.abs(arc) > _LEAST_ARC).any()
        and np.ptp(explained_m, axis=0).sum() > _LEAST_SPREAD_M
    )


@kernel
def _verdicts(sweep: Sweep, points_m: Array, arcs: Array) -> Array:
    """Seen after each travel and turn, a point is on what the sweep saw (1), off it (-1), or 0."""
    verdicts = np.zeros((len(arcs), len(points_m)), np.int8)
    for k in range(len(arcs)):
        placed_m = points_to_outer(along_arc((0.0, 0.0, 0.0), arcs[k, 0], arcs[k, 1]), points_m)
        for i in range(len(placed_m)):
            x, y = placed_m[i, 0] - sweep.origin_m[0], placed_m[i, 1] - sweep.origin_m[1]
            ray, range_m = ray_of(x, y), length(x, y)
            is_on = abs(sweep.reach_m[ray] - range_m) < 0.04 + 0.01 * range_m
            verdicts[k, i] = sweep.answered[ray] * (2 * is_on - 1)
    return verdicts
