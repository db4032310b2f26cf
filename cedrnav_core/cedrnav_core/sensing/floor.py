"""Where the floor is in one frame. A walking robot pitches and rolls by a few degrees."""

import math

import numpy as np

from cedrnav_core.geometry.planar import length
from cedrnav_core.geometry.polar import BINS, bin_of
from cedrnav_core.support.compiled import Array, kernel

_MAX_TILT = math.radians(5)
_TILT_STEPS = 15
_SAMPLES = 400
_FIT_RANGE_M = 4.0
_FITTED_DOUBT = math.radians(0.6)


@kernel
def fit_floor(points_m: Array) -> tuple[float, float, float]:
    """The floor's rise per metre along x and along y, and how far off those may be."""
    near, count = np.empty((3, _SAMPLES), np.float32), 0
    stride = max(len(points_m) // (8 * _SAMPLES), 1) | 1
    visits = len(points_m) // stride
    # The foot of a wall would pass for floor, so look only in front of what stands up.
    walls_m = np.full(BINS, math.inf)
    for i in range(0, len(points_m), stride):
        range_m = length(points_m[i, 0], points_m[i, 1])
        if 0 < points_m[i, 2] - 0.03 - _MAX_TILT * range_m < 0.3:
            index = bin_of(points_m[i, 0], points_m[i, 1])
            for beside in (index - 1, index, (index + 1) % BINS):
                walls_m[beside] = min(walls_m[beside], range_m - 0.1)
    for visit in range(visits):
        i = visit * 7919 % visits * stride  # scattered, so that stopping early favours no part
        range_m = length(points_m[i, 0], points_m[i, 1])
        if range_m < _FIT_RANGE_M and abs(points_m[i, 2]) < 0.03 + _MAX_TILT * range_m:
            if range_m > walls_m[bin_of(points_m[i, 0], points_m[i, 1])]:
                continue
            for axis in range(3):
                near[axis, count] = points_m[i, axis]
            count += 1
            if count == _SAMPLES:
                break
    x, y, z = near[0, :count], near[1, :count], near[2, :count]

    best, along_x, along_y = 0.0, 0.0, 0.0
    for a in np.linspace(-_MAX_TILT, _MAX_TILT, _TILT_STEPS):
        for b in np.linspace(-_MAX_TILT, _MAX_TILT, _TILT_STEPS):
            support = _count_within(x, y, z, a, b, 0.0, 0.02) - 10 * (abs(a) + abs(b))
            # Much lies under a plane that leans on a kerb, and nothing under the floor.
            support -= 2 * _count_within(x, y, z, a, b, -1.05, 1.0)
            if support > best:
                best, along_x, along_y = support, a, b
    for _ in range(2):
        along_x, along_y, support = _refine(x, y, z, along_x, along_y)

    # A wall has as many points just above any plane as on it; a floor does not.
    on = _count_within(x, y, z, along_x, along_y, 0.0, 0.015)
    above = _count_within(x, y, z, along_x, along_y, 0.035, 0.015)
    if on < 20 or on < 2 * above:
        return 0.0, 0.0, 0.7 * _MAX_TILT
    return along_x, along_y, _FITTED_DOUBT + min(0.03 / math.sqrt(support), _MAX_TILT)


@kernel
def _count_within(
    x: Array, y: Array, z: Array, a: float, b: float, lift: float, band: float
) -> int:
    count = 0
    for i in range(len(x)):
        count += abs(
            z[i] - np.float32(a) * x[i] - np.float32(b) * y[i] - np.float32(lift)
        ) < np.float32(band)
    return count


@kernel
def _refine(x: Array, y: Array, z: Array, a: float, b: float) -> tuple[float, float, float]:
    """Least squares over the points near the plane, held to it where they say nothing.

    Also returns how well they support the worst-known direction, in square metres.
    """
    xx, xy, yy, xz, yz = 0.05, 0.0, 0.05, 0.05 * a, 0.05 * b
    for i in range(len(x)):
        if abs(z[i] - a * x[i] - b * y[i]) < 0.02:
            xx, xy, yy = xx + x[i] * x[i], xy + x[i] * y[i], yy + y[i] * y[i]
            xz, yz = xz + x[i] * z[i], yz + y[i] * z[i]
    determinant = xx * yy - xy * xy
    return (
        (xz * yy - yz * xy) / determinant,
        (yz * xx - xz * xy) / determinant,
        determinant / (xx + yy),
    )
