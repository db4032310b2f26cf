"""Wheels slip. Without this, a skid makes everything in view seem to move."""

import numpy as np

from cedrnav_core.geometry.planar import Point, Pose, length, points_to_outer, to_local
from cedrnav_core.sensing.sweep import RAYS, Sweep, look_at, ray_of
from cedrnav_core.support.compiled import Array, kernel

_SECTORS, _RANGE_M = 120, 10.0
_CELL_M, _REACH = 0.025, 12  # shifts of up to 30 cm are tried
# What seems to shift must be more than a person or two, or they would be taken for the room.
_FEWEST_SECTORS, _LEAST_SHARE, _LEAST_SPREAD_M = 16, 0.6, 2.0


def without_slip(sweep: Sweep, before: Sweep, by_odometry: Pose) -> Pose:
    """The pose in the earlier frame, shifted if that lays most of a view on the earlier one."""
    x, y, turn_rad = by_odometry
    moved_m = length(x, y) + 0.3 * abs(turn_rad)
    samples_m, taken = _one_by_sector(sweep.points_m)
    samples_m = samples_m[taken]
    samples_m[:, :2] = points_to_outer(by_odometry, samples_m)
    if moved_m < 0.01 or len(samples_m) < _FEWEST_SECTORS:
        return by_odometry
    fits = _fits_by_shift(samples_m, before.points_m)
    votes = fits.sum(axis=0)
    rows, columns = np.nonzero(votes == votes.max())
    nearest = np.argmin((rows - _REACH) ** 2 + (columns - _REACH) ** 2)
    i, j = int(rows[nearest]), int(columns[nearest])
    dx, dy = (i - _REACH) * _CELL_M, (j - _REACH) * _CELL_M
    gained_m = samples_m[fits[:, i, j] > fits[:, _REACH, _REACH]]
    gained_m = gained_m[_were_out_of_place(gained_m, sweep, before, by_odometry, (dx, dy))]
    if votes[i, j] < max(_FEWEST_SECTORS, _LEAST_SHARE * len(samples_m)) or len(gained_m) < 3:
        return by_odometry
    spread_m = length(np.ptp(gained_m[:, 0]), np.ptp(gained_m[:, 1]))
    if spread_m < _LEAST_SPREAD_M or length(dx, dy) > moved_m + 0.1:
        return by_odometry
    return x + dx, y + dy, turn_rad


@kernel
def _were_out_of_place(
    samples_m: Array, sweep: Sweep, before: Sweep, by_odometry: Pose, shift_m: Point
) -> Array:
    """Along a plain wall, a shift fits only by chance."""
    misplaced = np.empty(len(samples_m), np.bool_)
    for k in range(len(samples_m)):
        x, y, z = samples_m[k, 0], samples_m[k, 1], samples_m[k, 2]
        was_x, was_y = to_local(by_odometry, x + shift_m[0], y + shift_m[1])
        misplaced[k] = _is_free(before, x, y, z) or _is_free(sweep, was_x, was_y, z)
    return misplaced


@kernel
def _is_free(sweep: Sweep, x: float, y: float, z: float) -> bool:
    dx, dy = x - sweep.origin_m[0], y - sweep.origin_m[1]
    return look_at(sweep, ray_of(dx, dy), length(dx, dy), z, 0.0)[0] > 0.04


@kernel
def _one_by_sector(points_m: Array) -> tuple[Array, Array]:
    samples_m, taken = np.empty((_SECTORS, 3)), np.zeros(_SECTORS, np.bool_)
    for i in range(len(points_m)):
        x, y = points_m[i, 0], points_m[i, 1]
        if length(x, y) < _RANGE_M:
            sector = ray_of(x, y) * _SECTORS // RAYS
            samples_m[sector, 0], samples_m[sector, 1] = x, y
            samples_m[sector, 2], taken[sector] = points_m[i, 2], True
    return samples_m, taken


@kernel
def _fits_by_shift(samples_m: Array, before_m: Array) -> Array:
    """1 where a sample, shifted by (row, column) cells, lands within a cell of an earlier point."""
    fits = np.zeros((len(samples_m), 2 * _REACH + 2, 2 * _REACH + 2), np.int8)
    for k in range(len(samples_m)):
        for n in range(len(before_m)):
            row = (before_m[n, 0] - samples_m[k, 0]) / _CELL_M + _REACH
            column = (before_m[n, 1] - samples_m[k, 1]) / _CELL_M + _REACH
            if 0 <= row <= 2 * _REACH and 0 <= column <= 2 * _REACH:
                i, j = int(row), int(column)
                fits[k, i, j] = fits[k, i + 1, j] = fits[k, i, j + 1] = fits[k, i + 1, j + 1] = 1
    return fits
