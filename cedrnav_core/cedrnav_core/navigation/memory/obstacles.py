"""A bounded, rolling memory of obstacle points, in the odometry frame."""

import math

import numpy as np

from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.planar import Point, Pose, length, points_to_outer
from cedrnav_core.geometry.points import are_inside, thinned
from cedrnav_core.navigation.memory.movers import NO_MOVERS
from cedrnav_core.navigation.views import View
from cedrnav_core.sensing.sweep import (
    DROP_Z_M,
    RAY_RAD,
    RAYS,
    Sweep,
    bearings_in,
    look_at,
)
from cedrnav_core.support.compiled import Array, inlined, kernel

MAX_POINTS = 20_000
KEPT_WITHIN_M = 25.0
KEPT_FOR_S = 300.0
UNCONFIRMED_KEPT_FOR_S = 5.0
_ADDED_WITHIN_M = 12.0
_SPACING_M = 0.025
_DROP_SPACING_M = 0.07
_SAME_SURFACE_M = 0.05
_STRIP_M = 0.02
# Evidence that a point is gone, of which it takes 1: two returns from beyond it, or two seconds
# of none at all. Real scans miss most of their returns, so one miss says almost nothing. Nearby,
# misses say nothing of a confirmed point, which may be dark or shiny, unless it walked off.
_PER_RETURN_BEYOND = 0.5
_PER_SECOND_OF_MISSES = 0.5
_HOLES_MATTER_WITHIN_M = 6.0  # as far as movers are tracked; beyond, they leave trails
_WALKED_OFF_WITHIN_M = 0.7
_EDGE_M = 0.08
_X, _Y, _Z, _SEEN_S, _STANDING, _GONE, _MISSED_S, _COLUMNS = range(8)
# _STANDING counts how often a point was seen again in the same place.
_MOVING, _UNCONFIRMED, _CONFIRMED, _CERTAIN = -1.0, 0.0, 1.0, 10.0
_CONFIRMED_AMONG_PEOPLE = 6.0  # the side of a walker can stay put for a few scans


class ObstacleMemory:
    def __init__(self) -> None:
        self._last_s: dict[str, float] = {}
        self._least_static = _UNCONFIRMED
        self._store(np.empty((0, _COLUMNS)))

    def update(
        self,
        view: View,
        is_static: Array,
        held_within_m: float,
        among_people: bool = False,
        movers: Array = NO_MOVERS,
    ) -> None:
        """Nothing confirmed expires within `held_within_m`, where it may not be seen again."""
        span_s = min(view.taken_s - self._last_s.get(view.sensor, -math.inf), 0.2)
        self._last_s[view.sensor] = view.taken_s
        self._least_static = _CONFIRMED_AMONG_PEOPLE if among_people else _UNCONFIRMED
        lasting = (max(self._least_static, _CONFIRMED), held_within_m)
        self._store(
            _merge(
                self._rows,
                view.sweep,
                is_static,
                view.pose,
                view.taken_s,
                max(span_s, 0.0),
                *lasting,
                movers,
            )
        )

    def forget_stale(self, before_s: float, place: Point, beyond_m: float) -> None:
        is_near = np.hypot(*(self.points_m - place).T) < beyond_m
        looked_at_s = np.maximum(self._rows[:, _SEEN_S], self._rows[:, _MISSED_S])
        self._store(self._rows[is_near | (looked_at_s >= before_s)])

    def shift(self, dx_m: float, dy_m: float) -> None:
        self._rows[:, :2] += (dx_m, dy_m)
        self._store(self._rows)

    def forget_under(self, footprint: Footprint, pose: Pose) -> None:
        self._store(self._rows[~are_inside(self.points_m, footprint, pose)])

    def _store(self, rows: Array) -> None:
        self._rows = rows
        self.points_m, self.static_m = _positions(rows, self._least_static)


@kernel
def _positions(rows: Array, least_static: float) -> tuple[Array, Array]:
    """Of all points, and of those that count as standing still."""
    all_m, static_m, count = np.empty((len(rows), 2)), np.empty((len(rows) + 1, 2)), 0
    for i in range(len(rows)):
        all_m[i, 0], all_m[i, 1] = static_m[count, 0], static_m[count, 1] = rows[i, _X], rows[i, _Y]
        count += rows[i, _STANDING] >= least_static
    return all_m, static_m[:count]


@kernel
def _merge(
    old: Array,
    sweep: Sweep,
    is_static: Array,
    pose: Pose,
    now_s: float,
    span_s: float,
    confirmed: float,
    held_within_m: float,
    movers: Array,
) -> Array:
    """The sweep's points, then the old ones that it neither replaces nor shows to be gone.

    A mover replaces nothing that stood still, since the tracker may be mistaken about it.
    """
    rows, taken = np.empty((len(old) + len(sweep.points_m), _COLUMNS)), np.zeros(1 << 14, np.int32)
    fresh_rays = bearings_in(sweep, (0.0, 0.0, 0.0), sweep.points_m)[0]
    rays = fresh_rays[_add_fresh(rows, taken, sweep, is_static, pose, now_s)]
    count, predecessors = len(rays), np.full(RAYS, -math.inf)
    is_mover = np.zeros(RAYS, np.bool_)
    for i in range(len(is_static)):
        is_mover[fresh_rays[i]] |= not is_static[i]
    old_rays, ranges_m = bearings_in(sweep, pose, old)
    for i in range(len(old)):
        ray, range_m = old_rays[i], float(ranges_m[i])
        standing, gone, missed_s = old[i, _STANDING], old[i, _GONE], old[i, _MISSED_S]
        if range_m < _ADDED_WITHIN_M - 0.2:
            past_m, answered = look_at(sweep, ray, range_m, old[i, _Z], _STRIP_M)
            tolerance_m = _SAME_SURFACE_M + 0.005 * range_m
            if past_m > tolerance_m:
                is_hole = not sweep.answered[ray] and standing >= confirmed
                if answered or (is_hole and _may_have_walked_off(old[i], movers)):
                    gone += _PER_RETURN_BEYOND
                elif is_hole and _is_lasting_hole(sweep, ray, range_m, old[i, _Z]):
                    missed_s = now_s
                else:
                    gone += _PER_SECOND_OF_MISSES * span_s
            elif past_m <= tolerance_m and sweep.answered[ray]:
                successor = _successor(sweep.reach_m, sweep.answered, ray, range_m, tolerance_m)
                if successor >= 0 and not (is_mover[successor] and standing >= _CONFIRMED):
                    predecessors[successor] = max(predecessors[successor], standing)
                    continue
        kept_for_s = KEPT_FOR_S if standing >= confirmed else UNCONFIRMED_KEPT_FOR_S
        is_held = standing >= confirmed and range_m < held_within_m
        if (
            gone > 0.999
            or range_m > KEPT_WITHIN_M
            or (now_s - old[i, _SEEN_S] > kept_for_s and not is_held)
        ):
            continue
        for column in range(_COLUMNS):
            rows[count, column] = old[i, column]
        rows[count, _GONE], rows[count, _MISSED_S] = gone, missed_s
        twin = _claim(taken, rows, count) if range_m < _ADDED_WITHIN_M else -1
        if twin >= 0 and rows[twin, _STANDING] == _MOVING and standing >= _CONFIRMED:
            twin = -1
        if twin >= 0:
            _confirm(rows, twin, standing)
            rows[twin, _Z] = DROP_Z_M if old[i, _Z] == DROP_Z_M else rows[twin, _Z]
        count += twin < 0
    for i, ray in enumerate(rays):
        _confirm(
            rows, i, max(predecessors[ray - 1], predecessors[ray], predecessors[ray + 1 - RAYS])
        )
    return rows[: min(count, MAX_POINTS)]


@kernel
def _add_fresh(
    rows: Array, taken: Array, sweep: Sweep, is_static: Array, pose: Pose, now_s: float
) -> Array:
    """Fill the first rows from the sweep, and return which of its points those are."""
    fresh_m = sweep.points_m
    outer_m, kept = points_to_outer(pose, fresh_m), thinned(fresh_m, _SPACING_M)
    added, count = np.empty(len(fresh_m), np.int64), 0
    for i in range(len(fresh_m)):
        if not kept[i] or length(fresh_m[i, 0], fresh_m[i, 1]) >= _ADDED_WITHIN_M:
            continue
        is_drop = fresh_m[i, 2] == DROP_Z_M  # never cleared, so these snap to a grid
        for axis in (_X, _Y):
            snapped_m = round(outer_m[i, axis] / _DROP_SPACING_M) * _DROP_SPACING_M
            rows[count, axis] = snapped_m if is_drop else outer_m[i, axis]
        rows[count, _Z], rows[count, _SEEN_S] = fresh_m[i, 2], now_s
        rows[count, _MISSED_S] = -math.inf
        rows[count, _STANDING] = _UNCONFIRMED if is_static[i] else _MOVING
        rows[count, _GONE] = 0.0 if is_static[i] else _PER_RETURN_BEYOND
        added[count] = i
        count += _claim(taken, rows, count) < 0 or not is_drop
    return added[:count]


@kernel
def _is_lasting_hole(sweep: Sweep, ray: int, range_m: float, z: float) -> bool:
    """Not so beside an edge that does return: drift leaves ghosts there, which narrow doorways."""
    return (
        range_m < _HOLES_MATTER_WITHIN_M
        and look_at(sweep, ray, range_m, z, _EDGE_M)[0] > _SAME_SURFACE_M + 0.005 * range_m
    )


@kernel
def _may_have_walked_off(row: Array, movers: Array) -> bool:
    for k in range(len(movers)):
        dx, dy = movers[k, 0] - row[_X], movers[k, 1] - row[_Y]
        if length(dx, dy) < _WALKED_OFF_WITHIN_M and dx * movers[k, 2] + dy * movers[k, 3] > 0:
            return True
    return False


@inlined
def _confirm(rows: Array, row: int, standing_before: float) -> None:
    if standing_before >= _MOVING and rows[row, _STANDING] != _MOVING:
        rows[row, _STANDING] = min(max(standing_before + 1, rows[row, _STANDING]), _CERTAIN)


@inlined
def _successor(
    reach_m: Array, answered: Array, ray: int, range_m: float, tolerance_m: float
) -> int:
    """The ray whose return is the same surface as an old point, or -1.

    It may be a little to the side: else drift leaves ghosts along edges, which narrow doorways.
    """
    if abs(reach_m[ray] - range_m) < tolerance_m:
        return ray
    if reach_m[ray] > range_m:
        for offset in range(1, min(int(_STRIP_M / (range_m * RAY_RAD)) + 3, 12)):
            for beside in ((ray + offset) % RAYS, (ray - offset) % RAYS):
                if answered[beside] and abs(reach_m[beside] - range_m) < tolerance_m:
                    return beside
    return -1


@inlined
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
