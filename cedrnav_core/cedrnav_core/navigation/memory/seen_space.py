"""Which floor near the robot has ever been in view, so that it does not move into the rest."""

import math

import numpy as np

from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.planar import Pose, length
from cedrnav_core.navigation.views import View
from cedrnav_core.sensing.sweep import RAYS, Sweep, ray_of
from cedrnav_core.support.compiled import Array, kernel

_SIDE = 256  # cells; the grid wraps, and each cell names the place that it stands for
_CELLS_PER_RADIUS = 12
_START_SPARE_M = 0.06
_MARKED_BEYOND_BODY_M = 1.5


class SeenSpace:
    def __init__(self, footprint: Footprint) -> None:
        self._cell_m = max(footprint.turning_radius_m / _CELLS_PER_RADIUS, 0.04)
        self._places = np.full((_SIDE, _SIDE), -1, np.int64)

    def assume_clear(self, pose: Pose, radius_m: float) -> None:
        """A start needs the circle that the robot turns in."""
        _mark(
            self._places,
            self._cell_m,
            pose,
            (0.0, 0.0),
            np.full(RAYS, radius_m + _START_SPARE_M),
            radius_m + 1,
        )

    def update(self, view: View, radius_m: float) -> None:
        sweep = view.sweep
        reach_m = radius_m + _MARKED_BEYOND_BODY_M
        _mark(self._places, self._cell_m, view.pose, sweep.origin_m[:2], _bridged(sweep), reach_m)

    def frontier(self, pose: Pose, reach_m: float) -> Array:
        """The unseen cells within reach that border on seen ones, in the odometry frame."""
        return _frontier(self._places, self._cell_m, pose, reach_m)


@kernel
def _bridged(sweep: Sweep) -> Array:
    """A sweep's reach, with slivers of shadow filled in: nothing large hides in them."""
    reach_m = sweep.reach_m.copy()
    for ray in range(RAYS):
        before = after = sweep.reach_m[ray]
        for offset in range(1, 5):
            before, after = (
                max(before, sweep.reach_m[ray - offset]),
                max(after, sweep.reach_m[(ray + offset) % RAYS]),
            )
        reach_m[ray] = min(before, after)
    return reach_m


@kernel
def _name(i: int, j: int) -> int:
    return (i // _SIDE & 0xFFFFFF) << 24 | j // _SIDE & 0xFFFFFF


@kernel
def _is_seen(places: Array, i: int, j: int) -> bool:
    return places[i & (_SIDE - 1), j & (_SIDE - 1)] == _name(i, j)


@kernel
def _span(centre_m: float, reach_m: float, cell_m: float) -> tuple[int, int]:
    reach = min(int(reach_m / cell_m) + 1, _SIDE // 2 - 2)
    return round(centre_m / cell_m) - reach, round(centre_m / cell_m) + reach + 1


@kernel
def _mark(
    places: Array,
    cell_m: float,
    pose: Pose,
    origin_m: tuple[float, float],
    rays_m: Array,
    reach_m: float,
) -> None:
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    for i in range(*_span(pose[0], reach_m, cell_m)):
        for j in range(*_span(pose[1], reach_m, cell_m)):
            if not _is_seen(places, i, j):
                dx, dy = i * cell_m - pose[0], j * cell_m - pose[1]
                x, y = cos * dx + sin * dy - origin_m[0], cos * dy - sin * dx - origin_m[1]
                if length(x, y) < rays_m[ray_of(x, y)]:
                    places[i & (_SIDE - 1), j & (_SIDE - 1)] = _name(i, j)


@kernel
def _frontier(places: Array, cell_m: float, pose: Pose, reach_m: float) -> Array:
    (i0, i1), (j0, j1) = _span(pose[0], reach_m, cell_m), _span(pose[1], reach_m, cell_m)
    seen = np.empty((i1 - i0, j1 - j0), np.bool_)
    for i in range(i0, i1):
        for j in range(j0, j1):
            seen[i - i0, j - j0] = _is_seen(places, i, j)
    points_m, count = np.empty((seen.size, 2)), 0
    for i in range(1, i1 - i0 - 1):
        for j in range(1, j1 - j0 - 1):
            if not seen[i, j] and (
                seen[i - 1, j] | seen[i + 1, j] | seen[i, j - 1] | seen[i, j + 1]
            ):
                points_m[count, 0], points_m[count, 1] = (i0 + i) * cell_m, (j0 + j) * cell_m
                count += 1
    return points_m[:count]
