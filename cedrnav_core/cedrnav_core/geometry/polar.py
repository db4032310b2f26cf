"""The polar scan that demonstrations store and policies read: the nearest range per bearing."""

import math

import numpy as np

from cedrnav_core.geometry.planar import length
from cedrnav_core.support.compiled import Array, kernel

BINS = 180
BIN_RAD = math.tau / BINS
BEARINGS_RAD = -math.pi + (np.arange(BINS) + 0.5) * BIN_RAD
NO_RETURN_M = 1000.0


@kernel
def bearing_of(x: float, y: float) -> float:
    """`atan2` to 2e-5 rad, at a fraction of its cost."""
    small, large = min(abs(x), abs(y)), max(abs(x), abs(y))
    t = small / (large + 1e-30)
    s = t * t
    angle = t * (0.999866 + s * (-0.3302995 + s * (0.180141 + s * (-0.085133 + s * 0.0208351))))
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    return math.copysign(math.pi - angle if x < 0 else angle, y)


@kernel
def bin_of(x: float, y: float) -> int:
    return min(int((bearing_of(x, y) + math.pi) / BIN_RAD), BINS - 1)


@kernel
def polar_scan(points_m: Array) -> Array:
    """The nearest of some points, (N, 2), in each bin of bearing."""
    xs, ys = points_m[:, 0].copy(), points_m[:, 1].copy()
    bins, lengths_m = np.empty(len(xs), np.int32), np.empty(len(xs), np.float32)
    for i in range(len(xs)):  # a loop of its own, which the compiler can vectorise
        bins[i], lengths_m[i] = bin_of(xs[i], ys[i]), length(xs[i], ys[i])
    ranges_m = np.full(BINS, NO_RETURN_M, np.float32)
    for i in range(len(xs)):
        ranges_m[bins[i]] = min(ranges_m[bins[i]], lengths_m[i])
    return ranges_m
