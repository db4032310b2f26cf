"""The ground plane in a point cloud, by RANSAC."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.support.compiled import Array, kernel

_SAMPLES, _TRIALS = 300, 100
_LEAST_SUPPORT = 0.1


class Ground(NamedTuple):
    """The plane z = x * along_x + y * along_y + offset_m."""

    along_x: float = 0.0
    along_y: float = 0.0
    offset_m: float = 0.0

    def rotation(self) -> Array:
        """The matrix that makes the plane level, and keeps the heading."""
        up = np.array([-self.along_x, -self.along_y, 1.0]) / math.hypot(1, *self[:2])
        forward = np.array([1.0, 0.0, self.along_x]) / math.hypot(1, self.along_x)
        return np.array([forward, np.cross(up, forward), up])

    def level(self, points_m: Array) -> Array:
        return (points_m - (0.0, 0.0, self.offset_m)) @ self.rotation().T


def fit_ground(
    points_m: Array, max_tilt_rad: float, max_offset_m: float, band_m: float = 0.02
) -> Ground | None:
    """The best plane within those limits of z = 0, if enough points lie on it."""
    ranges_m = np.hypot(points_m[:, 0], points_m[:, 1])
    near = points_m[abs(points_m[:, 2]) < max_offset_m + band_m + max_tilt_rad * ranges_m]
    if len(near) < 20:
        return None
    rng = np.random.default_rng(0)
    sample = near[rng.integers(len(near), size=_SAMPLES)].astype(np.float64)
    triples = rng.integers(_SAMPLES, size=(_TRIALS, 3))
    on = _consensus(sample, triples, math.tan(max_tilt_rad), max_offset_m, band_m)
    if on.mean() < _LEAST_SUPPORT:
        return None
    design = np.column_stack([sample[on, :2], np.ones(on.sum())])
    ground = Ground(*np.linalg.lstsq(design, sample[on, 2], rcond=None)[0].tolist())
    is_within = math.hypot(*ground[:2]) <= math.tan(max_tilt_rad)
    return ground if is_within and abs(ground.offset_m) <= max_offset_m else None


@kernel
def _consensus(
    points_m: Array, triples: Array, max_slope: float, max_offset_m: float, band_m: float
) -> Array:
    """Which points lie on the best plane through a triple."""
    best, on = 0, np.zeros(len(points_m), np.bool_)
    for trial in range(len(triples)):
        corner = points_m[triples[trial, 0]]
        u, v = points_m[triples[trial, 1]] - corner, points_m[triples[trial, 2]] - corner
        area = u[0] * v[1] - u[1] * v[0]
        if abs(area) < 1e-6:
            continue
        a, b = (u[2] * v[1] - u[1] * v[2]) / area, (u[0] * v[2] - u[2] * v[0]) / area
        offset_m = corner[2] - a * corner[0] - b * corner[1]
        if a * a + b * b > max_slope**2 or abs(offset_m) > max_offset_m:
            continue
        heights_m = points_m[:, 2] - a * points_m[:, 0] - b * points_m[:, 1] - offset_m
        # Nothing lies under a floor, but much does under a table or a slice through a wall.
        score = (np.abs(heights_m) < band_m).sum() - 2 * (heights_m < -2 * band_m).sum()
        if score > best:
            best, on = score, np.abs(heights_m) < band_m
    return on
