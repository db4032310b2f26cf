"""Which floor near the robot has lately been in view, so that it does not move into the rest."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.planar import Point, Pose, length, relative
from cedrnav_core.navigation.views import View
from cedrnav_core.sensing.sweep import RAYS, ray_of
from cedrnav_core.support.compiled import Array, kernel

_SIDE = 256  # cells. The grid wraps, and a mark has faded long before its cell comes round again.
_CELLS_PER_RADIUS = 12
_START_SPARE_M = 0.06
_MARKED_BEYOND_BODY_M = 1.5
# Marks fade with travel, because odometry drifts, and more slowly with time.
_TRUSTED_FOR_M = 4.0
_FADING_M_PER_S = 0.05


class _Marks(NamedTuple):
    until_m: Array  # (_SIDE, _SIDE): the value of `faded_m` up to which each cell counts as seen
    cell_m: float
    faded_m: float


class SeenSpace:
    def __init__(self, view: View, radius_m: float) -> None:
        self._marks = _Marks(np.zeros((_SIDE, _SIDE)), max(radius_m / _CELLS_PER_RADIUS, 0.04), 0.0)
        self._pose, self._taken_s = view.pose, view.taken_s
        self.slip_m: Point = (0.0, 0.0)  # how far the body is from where odometry has it

    def assume_clear(self, pose: Pose, radius_m: float) -> None:
        """The circle that the robot turns in, which any start needs."""
        _mark(
            self._marks,
            self._true(pose),
            (0.0, 0.0),
            np.full(RAYS, radius_m + _START_SPARE_M),
            radius_m,
        )

    def update(self, view: View, radius_m: float) -> None:
        dx, dy, _ = relative(self._pose, view.pose)
        fading_m = math.hypot(dx, dy) + _FADING_M_PER_S * min(
            max(view.taken_s - self._taken_s, 0), 20
        )
        self._marks = _Marks(
            self._marks.until_m, self._marks.cell_m, self._marks.faded_m + fading_m
        )
        self._pose, self._taken_s = view.pose, view.taken_s
        _mark(
            self._marks,
            self._true(view.pose),
            view.sweep.origin_m[:2],
            _bridged(view.sweep.reach_m),
            radius_m,
        )

    def forget_beyond(self, pose: Pose, reach_m: float) -> None:
        """Starting afresh would take the turning circle for clear again, and so creep on blind."""
        cell_m = self._marks.cell_m
        x, y = (
            ((np.arange(_SIDE) - at_m / cell_m + _SIDE / 2) % _SIDE - _SIDE / 2) * cell_m
            for at_m in self._true(pose)[:2]
        )
        self._marks.until_m[np.hypot(x[:, None], y) > reach_m] = 0.0

    def frontier(self, pose: Pose, reach_m: float) -> Array:
        """The unseen cells within reach that border on seen ones, in the odometry frame."""
        points_m = _frontier(self._marks, self._true(pose), reach_m)
        return points_m - self.slip_m if any(self.slip_m) else points_m

    def _true(self, pose: Pose) -> Pose:
        return pose[0] + self.slip_m[0], pose[1] + self.slip_m[1], pose[2]


@kernel
def _bridged(reach_m: Array) -> Array:
    """A sweep's reach, with slivers of shadow filled in: nothing large hides in them."""
    padded_m, bridged_m = np.concatenate((reach_m[-4:], reach_m, reach_m[:4])), np.empty(RAYS)
    for ray in range(RAYS):
        before_m = after_m = reach_m[ray]
        for offset in range(4):
            before_m, after_m = (
                max(before_m, padded_m[ray + offset]),
                max(after_m, padded_m[ray + 5 + offset]),
            )
        bridged_m[ray] = min(before_m, after_m)
    return bridged_m


@kernel
def _span(centre_m: float, reach_m: float, cell_m: float) -> tuple[int, int]:
    reach = min(int(reach_m / cell_m) + 1, _SIDE // 2 - 2)
    return round(centre_m / cell_m) - reach, round(centre_m / cell_m) + reach + 1


@kernel
def _mark(
    marks: _Marks, pose: Pose, origin_m: tuple[float, float], reach_m: Array, radius_m: float
) -> None:
    """Mark what is in view. Marks in the turning circle never fade, or a wait would trap it."""
    cos, sin, cell_m = math.cos(pose[2]), math.sin(pose[2]), marks.cell_m
    i0, i1 = _span(pose[0], radius_m + _MARKED_BEYOND_BODY_M, cell_m)
    j0, j1 = _span(pose[1], radius_m + _MARKED_BEYOND_BODY_M, cell_m)
    rays, ranges_m = np.empty(j1 - j0, np.int32), np.empty(j1 - j0)
    for i in range(i0, i1):
        dx, row = i * cell_m - pose[0], marks.until_m[i & (_SIDE - 1)]
        for k in range(len(rays)):
            dy = (j0 + k) * cell_m - pose[1]
            x, y = cos * dx + sin * dy - origin_m[0], cos * dy - sin * dx - origin_m[1]
            rays[k], ranges_m[k] = ray_of(x, y), length(x, y)
        for k in range(len(rays)):
            j, dy = (j0 + k) & (_SIDE - 1), (j0 + k) * cell_m - pose[1]
            is_kept = (
                dx * dx + dy * dy < (radius_m + _START_SPARE_M) ** 2 and row[j] > marks.faded_m
            )
            if is_kept or ranges_m[k] < reach_m[rays[k]]:
                row[j] = marks.faded_m + _TRUSTED_FOR_M


@kernel
def _frontier(marks: _Marks, pose: Pose, reach_m: float) -> Array:
    cell_m = marks.cell_m
    (i0, i1), (j0, j1) = _span(pose[0], reach_m, cell_m), _span(pose[1], reach_m, cell_m)
    seen = np.empty((i1 - i0, j1 - j0), np.bool_)
    for i in range(i0, i1):
        for j in range(j0, j1):
            seen[i - i0, j - j0] = marks.until_m[i & (_SIDE - 1), j & (_SIDE - 1)] > marks.faded_m
    points_m, count = np.empty((seen.size, 2)), 0
    for i in range(1, i1 - i0 - 1):
        for j in range(1, j1 - j0 - 1):
            if not seen[i, j] and (
                seen[i - 1, j] | seen[i + 1, j] | seen[i, j - 1] | seen[i, j + 1]
            ):
                points_m[count, 0], points_m[count, 1] = (i0 + i) * cell_m, (j0 + j) * cell_m
                count += 1
    return points_m[:count]
