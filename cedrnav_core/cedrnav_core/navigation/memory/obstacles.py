"""A bounded, rolling memory of obstacle points, in the odometry frame."""

import math

import numpy as np

from cedrnav_core.geometry.planar import Point, Pose, length, points_to_local, points_to_outer
from cedrnav_core.geometry.points import thinned
from cedrnav_core.navigation.views import View
from cedrnav_core.sensing.sweep import DROP_Z_M, RAY_RAD, RAYS, Sweep, look_at, ray_of
from cedrnav_core.support.compiled import Array, kernel

MAX_POINTS = 20_000
KEPT_WITHIN_M = 25.0
KEPT_FOR_S = 300.0
UNCONFIRMED_KEPT_FOR_S = 5.0
_ADDED_WITHIN_M = 12.0
_SPACING_M = 0.025
_DROP_SPACING_M = 0.07
_SAME_SURFACE_M = 0.05
# Evidence that a point is gone, of which it takes 1: two returns from beyond it, or two seconds
# of none at all. Real scans miss most of their returns, so one miss says almost nothing.
_PER_RETURN_BEYOND = 0.5
_PER_SECOND_OF_MISSES = 0.5
_X, _Y, _Z, _SEEN_S, _CONFIRMED, _GONE = range(6)


class ObstacleMemory:
    def __init__(self) -> None:
        self._rows = np.empty((0, 6))
        self._last_s: dict[str, float] = {}
        self.points_m = np.empty((0, 2))

    def update(self, view: View, is_static: Array, held_within_m: float) -> None:
        """Nothing confirmed expires within `held_within_m`, where it may not be seen again."""
        span_s = min(view.taken_s - self._last_s.get(view.sensor, -math.inf), 0.2)
        self._last_s[view.sensor] = view.taken_s
        self._rows, self.points_m = _merge(
            self._rows,
            view.sweep,
            is_static,
            view.pose,
            view.taken_s,
            max(span_s, 0.0),
            held_within_m,
        )

    def forget_stale(self, before_s: float, place: Point, beyond_m: float) -> None:
        is_far = np.hypot(*(self.points_m - place).T) > beyond_m
        kept = ~is_far | (self._rows[:, _SEEN_S] >= before_s)
        self._rows, self.points_m = self._rows[kept], self.points_m[kept]


@kernel
def _merge(
    old: Array,
    sweep: Sweep,
    is_static: Array,
    pose: Pose,
    now_s: float,
    span_s: float,
    held_within_m: float,
) -> tuple[Array, Array]:
    """The sweep's points, then the old ones that it neither replaces nor shows to be gone."""
    fresh_m = sweep.points_m
    outer_m, kept = points_to_outer(pose, fresh_m), thinned(fresh_m, _SPACING_M)
    rows, rays = np.empty((len(old) + len(fresh_m), 6)), np.empty(len(fresh_m), np.int64)
    taken = np.zeros(1 << 14, np.int32)
    count = 0
    for i in range(len(fresh_m)):
        if kept[i] and is_static[i] and length(fresh_m[i, 0], fresh_m[i, 1]) < _ADDED_WITHIN_M:
            rows[count, _X], rows[count, _Y], rows[count, _Z] = (
                outer_m[i, 0],
                outer_m[i, 1],
                fresh_m[i, 2],
            )
            rows[count, _SEEN_S], rows[count, _CONFIRMED], rows[count, _GONE] = now_s, 0.0, 0.0
            rays[count] = ray_of(
                fresh_m[i, 0] - sweep.origin_m[0], fresh_m[i, 1] - sweep.origin_m[1]
            )
            if fresh_m[i, 2] == DROP_Z_M:  # these are never cleared, so they must not pile up
                for axis in (_X, _Y):
                    rows[count, axis] = round(rows[count, axis] / _DROP_SPACING_M) * _DROP_SPACING_M
            count += _claim(taken, rows, count) < 0 or fresh_m[i, 2] != DROP_Z_M
            if count == MAX_POINTS:
                break

    added, met_before = count, np.zeros(RAYS, np.bool_)
    local_m = points_to_local(pose, old)
    for i in range(len(old)):
        range_m, gone = length(local_m[i, 0], local_m[i, 1]), old[i, _GONE]
        if range_m < _ADDED_WITHIN_M:
            ray, past_m, answered = look_at(sweep, local_m[i, 0], local_m[i, 1], old[i, _Z], 0.02)
            tolerance_m = _SAME_SURFACE_M + 0.005 * range_m
            if ray >= 0 and past_m > tolerance_m:
                gone += _PER_RETURN_BEYOND if answered else _PER_SECOND_OF_MISSES * span_s
            elif ray >= 0 and answered and range_m < _ADDED_WITHIN_M - 0.2:
                own_m = length(local_m[i, 0] - sweep.origin_m[0], local_m[i, 1] - sweep.origin_m[1])
                successor = _successor(sweep, ray, own_m, tolerance_m)
                if successor >= 0:
                    met_before[successor] = True
                    continue
        expired = now_s - old[i, _SEEN_S] > (
            KEPT_FOR_S if old[i, _CONFIRMED] else UNCONFIRMED_KEPT_FOR_S
        )
        held = old[i, _CONFIRMED] > 0 and range_m < held_within_m
        if gone > 0.999 or range_m > KEPT_WITHIN_M or (expired and not held) or count == MAX_POINTS:
            continue
        for column in range(6):
            rows[count, column] = old[i, column]
        rows[count, _GONE] = gone
        twin = _claim(taken, rows, count) if range_m < _ADDED_WITHIN_M else -1
        if twin >= 0:
            rows[twin, _CONFIRMED] = 1.0
            if old[i, _Z] == DROP_Z_M:
                rows[twin, _Z] = DROP_Z_M
        else:
            count += 1
    for i in range(added):
        if met_before[rays[i]] or met_before[rays[i] - 1] or met_before[(rays[i] + 1) % RAYS]:
            rows[i, _CONFIRMED] = 1.0
    return rows[:count], rows[:count, :2].copy()


@kernel
def _successor(sweep: Sweep, ray: int, range_m: float, tolerance_m: float) -> int:
    """The ray whose return is the same surface as an old point, or -1.

    It may be a little to the side: else drift leaves ghosts along edges, which narrow doorways.
    """
    if sweep.reach_m[ray] > range_m - tolerance_m:
        for offset in range(min(int(0.02 / (range_m * RAY_RAD)) + 3, 12)):
            for beside in ((ray + offset) % RAYS, (ray - offset) % RAYS):
                if sweep.answered[beside] and abs(sweep.reach_m[beside] - range_m) < tolerance_m:
                    return beside
    return -1


@kernel
def _claim(taken: Array, rows: Array, row: int) -> int:
    """Claim a small cell for a row, or return the newer row that holds it."""
    cell_m = 0.8 * _SPACING_M
    i, j = math.floor(rows[row, _X] / cell_m), math.floor(rows[row, _Y] / cell_m)
    slot = ((i * 73856093) ^ (j * 19349663)) >> 3 & (len(taken) - 1)
    holder = taken[slot] - 1
    if (
        holder >= 0
        and abs(rows[holder, _X] - rows[row, _X]) + abs(rows[holder, _Y] - rows[row, _Y])
        < 2 * cell_m
    ):
        return holder
    taken[slot] = row + 1
    return -1
