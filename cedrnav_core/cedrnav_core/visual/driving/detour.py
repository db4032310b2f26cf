"""A way out of circling. The model sees only an outline, so it can try one dead end for ever.

With the navigator's memory, routes do this instead.
"""

import math
from collections import deque

import numpy as np

from cedrnav_core.geometry.footprint import unit_vectors
from cedrnav_core.geometry.planar import Point, Pose, points_to_outer, to_local, to_outer
from cedrnav_core.geometry.points import clearance_of_line, clearances
from cedrnav_core.navigation.guidance.progress import Headway
from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.body import Bulk

_PATIENCE_S, _LONGEST_HOP_S, _REACHED_M = 8.0, 9.0, 0.5
_NEW_GOAL_M = 0.5
_TRAIL_SPACING_M, _TRAIL_PLACES = 0.3, 300
_BEARINGS_RAD = np.linspace(0, math.tau, 24, endpoint=False)
_HOPS_M = np.concatenate([range_m * unit_vectors(_BEARINGS_RAD) for range_m in (1.0, 2.0, 3.0)])
# A hop is worth its distance from the trail, up to the first of these, less the costs.
_NEW_GROUND_M, _COST_PER_M_TO_GOAL, _BARRED_COST, _CRAMPED_COST = 2.0, 0.4, 3.0, 1.0


class Detour:
    def __init__(self) -> None:
        self._start((math.inf, math.inf))

    def _start(self, goal: Point) -> None:
        self._goal, self._headway, self._left_s = goal, Headway(), 0.0
        self._trail: deque[Point] = deque(maxlen=_TRAIL_PLACES)
        self._hop: Point | None = None

    def aim(
        self, step_s: float, pose: Pose, goal_m: Point, obstacles_m: Array, bulk: Bulk
    ) -> Point:
        """The goal; or, after a stall, new ground, until the robot is nearer to it than ever."""
        goal = to_outer(pose, *goal_m)
        if math.dist(goal, self._goal) > _NEW_GOAL_M:
            self._start(goal)
        self._goal, self._left_s = goal, self._left_s - step_s
        if not self._trail or math.dist(self._trail[-1], pose[:2]) > _TRAIL_SPACING_M:
            self._trail.append(pose[:2])
        if self._hop and (self._left_s <= 0 or math.dist(self._hop, pose[:2]) < _REACHED_M):
            self._trail.append(self._hop)  # so that one out of reach is not tried again
            self._hop = None
        if self._headway.none_for_s(math.hypot(*goal_m), step_s) > _PATIENCE_S and not self._hop:
            self._hop, self._left_s = self._best_hop(pose, obstacles_m, bulk), _LONGEST_HOP_S
        return to_local(pose, *self._hop) if self._hop else goal_m

    def _best_hop(self, pose: Pose, obstacles_m: Array, bulk: Bulk) -> Point:
        places = points_to_outer(pose, _HOPS_M)
        ways_m = [clearance_of_line(obstacles_m, (0.0, 0.0), (x, y)) for x, y in _HOPS_M]
        needed_m = 0.9 * min(bulk.width_m / 2, max(ways_m))  # the start may be closer
        worth = np.minimum(clearances(np.array(self._trail), places), _NEW_GROUND_M)
        worth -= _COST_PER_M_TO_GOAL * np.hypot(*(places - self._goal).T)
        worth -= _BARRED_COST * (np.array(ways_m) < needed_m)
        worth -= _CRAMPED_COST * (clearances(obstacles_m, _HOPS_M) < bulk.turning_radius_m)
        x, y = places[worth.argmax()].tolist()
        return x, y
