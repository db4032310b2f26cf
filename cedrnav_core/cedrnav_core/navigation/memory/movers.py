"""Things that move: small clusters that stand where there was nothing a moment ago."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from cedrnav_core.geometry.planar import Pose, length, points_to_local, points_to_outer, relative
from cedrnav_core.navigation.memory.slip import without_slip
from cedrnav_core.navigation.views import View
from cedrnav_core.sensing.sweep import Sweep, bearings_in, look_at
from cedrnav_core.support.compiled import Array, kernel

NO_MOVERS = np.empty((0, 4))
_RANGE_M = 6.0
_LARGEST_M = 1.8
_CLUSTER_GAP_M = 0.2
_CHANGE_M, _LEAST_SIGNS = 0.07, 2.0
_COMPARE_AFTER_S = 0.35
_SHORTEST_STEP_S = 0.08
_GATE_M = 0.5
_SLOWEST_M_PER_S, _FASTEST_M_PER_S = 0.15, 3.0
_UNSEEN_KEPT_S = 0.7
_STILL_KEPT_S = 1.5
_PAUSED_KEPT_S = 20.0  # what has surely moved may set off again, just as the robot does
_MAX_TRACKS = 32
_SIGHTINGS_TO_BE_SURE = 3


@dataclass
class _Track:
    centre_m: Array
    velocity: Array
    outline_m: Array  # (N, 2), about the centre
    seen_s: float
    moved_s: float
    sightings: int = 1

    def centre_at(self, now_s: float) -> Array:
        return self.centre_m + self.velocity * (now_s - self.seen_s)


class MoverTracker:
    def __init__(self) -> None:
        self._earlier: dict[str, deque[View]] = {}
        self._tracks: list[_Track] = []
        self.last_met_s = -math.inf

    def update(self, view: View) -> Array:
        """Track what moves in a view, and return which of its points stand still."""
        earlier, now_s = self._earlier.setdefault(view.sensor, deque(maxlen=32)), view.taken_s
        while len(earlier) > 1 and now_s - earlier[1].taken_s >= _COMPARE_AFTER_S:
            earlier.popleft()
        before = earlier[0] if earlier and now_s - earlier[0].taken_s < 2 else view
        if not earlier or now_s - earlier[-1].taken_s >= _SHORTEST_STEP_S:
            earlier.append(view)
        self._tracks = [
            track
            for track in self._tracks
            if now_s - track.seen_s < _UNSEEN_KEPT_S
            and now_s - track.moved_s
            < (_PAUSED_KEPT_S if track.sightings > _SIGHTINGS_TO_BE_SURE else _STILL_KEPT_S)
        ]
        labels, centres_m, changed = _changes(
            view.sweep, before.sweep, relative(before.pose, view.pose), bool(self._tracks)
        )
        is_static = np.ones(len(labels), np.bool_)
        if not self._tracks and not changed.any():
            return is_static

        centres_m, points_m = (
            points_to_outer(view.pose, centres_m),
            points_to_outer(view.pose, view.sweep.points_m),
        )
        for cluster, track in self._match(centres_m, changed, now_s).items():
            members = labels == cluster
            outline_m = points_m[members] - centres_m[cluster]
            track.outline_m = outline_m[np.linspace(0, len(outline_m) - 1, 12).astype(int)]
            _correct(track, centres_m[cluster], bool(changed[cluster]), now_s)
            has_paused = now_s - track.moved_s >= _STILL_KEPT_S
            is_static[members] = has_paused or not _is_moving(track)
            if has_paused:
                track.velocity = np.zeros(2)
            if track.sightings > _SIGHTINGS_TO_BE_SURE:
                self.last_met_s = now_s
        return is_static

    def points(self, at_s: float) -> Array:
        """Rows of x, y, vx, vy in the odometry frame."""
        rows = [
            np.hstack([track.centre_at(at_s) + track.outline_m, np.tile(track.velocity, (12, 1))])
            for track in self._tracks
            if _is_moving(track)
        ]
        return np.concatenate(rows) if rows else NO_MOVERS

    def _match(self, centres_m: Array, changed: Array, now_s: float) -> dict[int, _Track]:
        matches: dict[int, _Track] = {}
        for track in self._tracks if len(centres_m) else []:
            distances_m = np.hypot(*(centres_m - track.centre_at(now_s)).T) + 0.2 * ~changed
            distances_m[list(matches)] = np.inf
            if distances_m.min() < _GATE_M:
                matches[int(distances_m.argmin())] = track
        for cluster in np.flatnonzero(changed).tolist():
            if cluster not in matches and len(self._tracks) < _MAX_TRACKS:
                matches[cluster] = _Track(centres_m[cluster], np.zeros(2), NO_MOVERS, now_s, now_s)
                self._tracks.append(matches[cluster])
        return matches


def _correct(track: _Track, centre_m: Array, changed: bool, now_s: float) -> None:
    span_s = now_s - track.seen_s
    if span_s < _SHORTEST_STEP_S:
        return
    gain = max(1 / track.sightings, min(span_s / 0.35, 0.6))
    velocity = track.velocity + gain * ((centre_m - track.centre_m) / span_s - track.velocity)
    speed = math.hypot(*velocity)
    track.velocity = velocity * min(_FASTEST_M_PER_S / (speed + 1e-9), 1.0)
    track.centre_m, track.seen_s = centre_m, now_s
    if changed and speed > _SLOWEST_M_PER_S:
        track.moved_s, track.sightings = now_s, track.sightings + 1


def _is_moving(track: _Track) -> bool:
    return track.sightings > 1


def _changes(
    sweep: Sweep, before: Sweep, by_odometry: Pose, is_tracking: bool
) -> tuple[Array, Array, Array]:
    """`_clusters`, with a second look in case it was the robot that slid."""
    found = _clusters(sweep, before, by_odometry, is_tracking)
    if not found[2].any():
        return found
    pose = without_slip(sweep, before, by_odometry)
    return found if pose == by_odometry else _clusters(sweep, before, pose, is_tracking)


@kernel
def _clusters(
    sweep: Sweep, before: Sweep, pose_in_before: Pose, is_tracking: bool
) -> tuple[Array, Array, Array]:
    """Each point's cluster (-1 if far or large), their centres, and which show signs of moving."""
    points_m = sweep.points_m
    appeared = _in_free_space(points_m, before, relative(pose_in_before, (0.0, 0.0, 0.0)))
    vanished = _in_free_space(before.points_m, sweep, pose_in_before)
    vanished_m = points_to_local(pose_in_before, before.points_m[vanished])

    total = len(points_m)
    labels, centres_m = np.full(total, -1, np.int64), np.empty((total, 2))
    changed, count = np.zeros(total, np.bool_), 0
    if not is_tracking and appeared.sum() + len(vanished_m) / 2 < _LEAST_SIGNS:
        return labels, centres_m[:0], changed[:0]
    seam = 0  # start at a break, since a cluster may span the ends of the sweep
    while seam < total and _joined(points_m, seam - 1, seam):
        seam += 1
    start = seam - total
    for end in range(seam - total + 1, seam + 1):
        if end < seam and _joined(points_m, end - 1, end):
            continue
        members = np.arange(start, end)
        size_m = length(
            points_m[start, 0] - points_m[end - 1, 0], points_m[start, 1] - points_m[end - 1, 1]
        )
        start = end
        if size_m > _LARGEST_M:
            members = members[appeared[members]]  # someone close to a wall
        if len(members) < 3:
            continue
        x, y = points_m[members, 0].mean(), points_m[members, 1].mean()
        if (
            length(x, y) > _RANGE_M
            or np.ptp(points_m[members, 0]) + np.ptp(points_m[members, 1]) > 1.5 * _LARGEST_M
        ):
            continue
        receded = 0
        for k in range(len(vanished_m)):
            is_nearer = length(vanished_m[k, 0], vanished_m[k, 1]) < length(x, y)
            receded += is_nearer and length(vanished_m[k, 0] - x, vanished_m[k, 1] - y) < 0.7
        labels[members], centres_m[count, 0], centres_m[count, 1] = count, x, y
        changed[count] = appeared[members].sum() + receded / 2 >= max(
            _LEAST_SIGNS, 0.12 * len(members)
        )
        count += 1
    return labels, centres_m[:count], changed[:count]


@kernel
def _joined(points_m: Array, a: int, b: int) -> bool:
    return length(points_m[a, 0] - points_m[b, 0], points_m[a, 1] - points_m[b, 1]) < _CLUSTER_GAP_M


@kernel
def _in_free_space(points_m: Array, sweep: Sweep, pose: Pose) -> Array:
    """Which points lie where a sweep, taken at `pose`, saw nothing."""
    rays, ranges_m = bearings_in(sweep, pose, points_m)
    free, reach_m = np.zeros(len(points_m), np.bool_), sweep.reach_m
    for i in range(len(free)):
        if ranges_m[i] < min(reach_m[rays[i]] - _CHANGE_M, _RANGE_M):
            free[i] = look_at(sweep, rays[i], ranges_m[i], points_m[i, 2], 0.05)[0] > _CHANGE_M
    return free
