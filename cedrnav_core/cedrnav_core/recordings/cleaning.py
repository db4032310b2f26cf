"""Telling real obstacles from the robot's own parts, stray returns and people who walk ahead."""

import numpy as np

from cedrnav_core.demos.store import NO_RETURN_MM
from cedrnav_core.geometry.footprint import Footprint, edge_ranges, gap_to_point
from cedrnav_core.geometry.planar import length, relative, to_local
from cedrnav_core.geometry.polar import BEARINGS_RAD, BINS
from cedrnav_core.recordings.resampling import Ticks, move_scan, pose_in
from cedrnav_core.support.compiled import Array, kernel

_OWN_WITHIN_MM = 150  # of the outline
_SUPPORT_MM = 120
_TOUCH_M = 0.008
_CONTACT_TICKS = 2  # what the body covers this soon had no time to leave
_WALKER_TICKS = 20
_WALKER_SIZE_MM = 350
_COS, _SIN = np.cos(BEARINGS_RAD) / 1000, np.sin(BEARINGS_RAD) / 1000
_WRONG_MOUNTS = {
    "face the other way (yaw 3.14 off)": np.roll(np.arange(BINS), BINS // 2),
    "face a quarter turn to the left": np.roll(np.arange(BINS), BINS // 4),
    "face a quarter turn to the right": np.roll(np.arange(BINS), -BINS // 4),
    "be upside down (roll 3.14)": np.arange(BINS)[::-1],
    "be upside down and face the other way": np.roll(np.arange(BINS)[::-1], BINS // 2),
}


def clean(ticks: Ticks, footprint: Footprint, is_moving: Array) -> Array:
    """Clean the scans in place, and return the ticks at which the robot touched something."""
    edges_mm = 1000 * edge_ranges(footprint, BEARINGS_RAD)
    sample_mm = ticks.ranges_mm[_some(is_moving, 2000)]
    usual_mm = np.median(sample_mm, axis=0)
    is_own = (usual_mm < edges_mm + _OWN_WITHIN_MM) & (
        (np.abs(sample_mm - usual_mm) < 30).mean(axis=0) > 0.7
    )
    for index in np.flatnonzero(is_own):
        for column in (
            ticks.ranges_mm[:, beside % BINS] for beside in (index - 1, index, index + 1)
        ):
            column[np.abs(column - usual_mm[index]) < 60] = NO_RETURN_MM
    _drop_strays(ticks.ranges_mm, edges_mm)
    return _drop_walkers(ticks.ranges_mm, ticks.poses, ticks.is_whole, footprint)


def better_mount(ticks: Ticks, is_moving: Array) -> str | None:
    """How the sensor seems to be mounted, if the world only stands still when it is so."""
    rows = _some(is_moving[:-3] & ticks.is_whole[1:-2] & ticks.is_whole[2:-1], 300)
    pairs_mm, poses = ticks.ranges_mm[np.c_[rows, rows + 3]], ticks.poses[np.c_[rows, rows + 3]]
    as_given = _agreement(pairs_mm, poses)
    scores = {
        how: _agreement(np.ascontiguousarray(pairs_mm[..., order]), poses)
        for how, order in _WRONG_MOUNTS.items()
    }
    best = max(scores, key=lambda how: scores[how])
    return best if len(rows) >= 20 and scores[best] > 1.25 * as_given else None


def _some(chosen: Array, most: int) -> Array:
    rows = np.flatnonzero(chosen)
    return rows[:: len(rows) // most + 1]


@kernel
def _agreement(pairs_mm: Array, poses: Array) -> float:
    """The share of returns that are found again, a moment later, where odometry says."""
    agreed = total = 0
    for pair in range(len(pairs_mm)):
        moved_mm = np.full(BINS, NO_RETURN_MM, np.uint16)
        move_scan(
            moved_mm, pairs_mm[pair, 0], relative(pose_in(poses[pair], 1), pose_in(poses[pair], 0))
        )
        for index in range(BINS):
            if moved_mm[index] != NO_RETURN_MM:
                total += 1
                agreed += abs(float(moved_mm[index]) - pairs_mm[pair, 1, index]) < 50
    return agreed / max(total, 1)


@kernel
def _drop_strays(ranges_mm: Array, edges_mm: Array) -> None:
    """A near return with nothing like it beside it, or just before or after."""
    for tick in range(len(ranges_mm)):
        for index in range(BINS):
            range_mm, supporters = float(ranges_mm[tick, index]), 0
            if range_mm > 2 * edges_mm[index]:
                continue
            for other in range(max(tick - 1, 0), min(tick + 2, len(ranges_mm))):
                width = 1 if other == tick else 15
                for beside in range(index - width, index + width + 1):
                    supporters += abs(ranges_mm[other, beside % BINS] - range_mm) < _SUPPORT_MM
            if supporters <= 2:  # itself, and its twin where two ticks share a scan
                ranges_mm[tick, index] = NO_RETURN_MM


@kernel
def _drop_walkers(ranges_mm: Array, poses: Array, is_whole: Array, footprint: Footprint) -> Array:
    """What stands where the robot later drives has walked away, unless that is at once."""
    touched = np.zeros(len(poses), np.bool_)
    xs, ys, covered = np.empty(BINS), np.empty(BINS), np.zeros(BINS, np.bool_)
    reach_squared = (footprint.turning_radius_m + _TOUCH_M) ** 2
    for tick in range(len(poses)):
        scan_mm, cos, sin = ranges_mm[tick], np.cos(poses[tick, 2]), np.sin(poses[tick, 2])
        for index in range(BINS):
            xs[index], ys[index], covered[index] = (
                scan_mm[index] * _COS[index],
                scan_mm[index] * _SIN[index],
                False,
            )
        for later in range(tick, min(tick + _WALKER_TICKS, len(poses))):
            dx, dy = poses[later, 0] - poses[tick, 0], poses[later, 1] - poses[tick, 1]
            shift = (cos * dx + sin * dy, cos * dy - sin * dx, poses[later, 2] - poses[tick, 2])
            near = 0
            for index in range(BINS):  # with no branch, this runs several at a time
                near += (xs[index] - shift[0]) ** 2 + (ys[index] - shift[1]) ** 2 < reach_squared
            for index in range(BINS if near else 0):
                if (xs[index] - shift[0]) ** 2 + (ys[index] - shift[1]) ** 2 < reach_squared:
                    x, y = to_local(shift, xs[index], ys[index])
                    if gap_to_point(footprint, x, y) < (_TOUCH_M if later == tick else -0.02):
                        touched[tick] |= later - tick <= _CONTACT_TICKS
                        covered[index] = True
            if not is_whole[later]:
                break
        for index in range(BINS):
            for beside in range(BINS if covered[index] and not touched[tick] else 0):
                if 1000 * length(xs[beside] - xs[index], ys[beside] - ys[index]) < _WALKER_SIZE_MM:
                    scan_mm[beside] = NO_RETURN_MM
    return touched
