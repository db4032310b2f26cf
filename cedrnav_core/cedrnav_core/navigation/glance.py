"""A look to the side. The shield lets no body into unseen space, and a camera's view is narrow.

A corner that has come to rest against unseen space cannot even turn, so the look comes before that.
"""

import math
from collections import deque

import numpy as np

from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.geometry.planar import Point, Twist, points_to_local, to_local
from cedrnav_core.geometry.points import within
from cedrnav_core.navigation.memory.surroundings import Surroundings
from cedrnav_core.navigation.odometry import State
from cedrnav_core.support.compiled import Array

_AHEAD_M = 0.3
_HELD_FOR_S, _BACKING_S, _LONGEST_S = 0.35, 0.7, 3.5
_TURN_RATE, _BACKING_SPEED = 1.2, 0.15
_MOST_IN_ONE_PLACE = 4  # twice that if stuck; then the guide sees the stall, and takes over
_EDGE_OF_VIEW_RAD = 0.1
_HIDDEN_WITHIN_M = 0.15  # of an obstacle, or of a place that a look did not reveal


class Glance:
    def __init__(self, camera: Sensor) -> None:
        self._camera = camera
        self._target: Point | None = None
        self._tried: deque[Point] = deque(maxlen=_MOST_IN_ONE_PLACE)
        self._held_s = self._started_s = self._backs_until_s = 0.0
        self._place, self._count = (math.inf, math.inf), 0

    def instead_of(
        self, wish: Twist, state: State, radius_m: float, surroundings: Surroundings
    ) -> Twist | None:
        """A turn on the spot, if the turning circle is about to take in what was never seen."""
        v, w = state.last_command
        is_held = wish != (0.0, 0.0) and abs(v) < 0.02 and abs(w) < 0.15
        self._held_s = self._held_s + state.step_s if is_held else 0.0
        is_stuck = self._held_s > _HELD_FOR_S
        if math.dist(self._place, state.pose[:2]) > 0.3:
            self._place, self._count = state.pose[:2], 0
        if self._target is None and (is_stuck or wish[0] > 0.1):
            self._choose(state, radius_m + surroundings.blur_m, surroundings, is_stuck)
        elif self._target and is_stuck and state.now_s > self._backs_until_s + _HELD_FOR_S:
            self._backs_until_s = state.now_s + _BACKING_S
        if self._target is None:
            return None
        x, y = to_local(state.pose_ahead, *self._target)
        if self._in_view(np.array([[x, y]]))[0] or state.now_s - self._started_s > _LONGEST_S:
            self._target = None
            return None
        if state.now_s < self._backs_until_s:
            return -_BACKING_SPEED, 0.0
        return 0.0, math.copysign(_TURN_RATE, y)

    def _choose(
        self, state: State, radius_m: float, surroundings: Surroundings, is_stuck: bool
    ) -> None:
        if self._count >= _MOST_IN_ONE_PLACE * (1 + is_stuck):
            return
        unseen_m = surroundings.unseen_m(state.pose, radius_m + _AHEAD_M)
        local_m = points_to_local(state.pose_ahead, unseen_m)
        x, y = local_m.T
        from_path_m = np.hypot(x - x.clip(0, _AHEAD_M), y)
        rows = np.flatnonzero((x > 0) & (from_path_m < radius_m) & ~self._in_view(local_m))
        near_m = within(surroundings.obstacles_m, state.pose[:2], radius_m + 1.0)
        hiding_m = np.vstack([near_m, *([] if is_stuck else self._tried), (1e9, 1e9)])
        for row in rows[np.argsort(x[rows])]:  # furthest round first: that look takes in the rest
            if np.hypot(*(hiding_m - unseen_m[row]).T).min() > _HIDDEN_WITHIN_M:
                self._target = (float(unseen_m[row, 0]), float(unseen_m[row, 1]))
                self._tried.append(self._target)
                self._started_s, self._held_s, self._count = state.now_s, 0.0, self._count + 1
                return

    def _in_view(self, local_m: Array) -> Array:
        camera = self._camera
        bearings = np.arctan2(local_m[:, 1] - camera.y, local_m[:, 0] - camera.x) - camera.yaw
        return abs(bearings) < math.radians(camera.fov_deg) / 2 - _EDGE_OF_VIEW_RAD
