"""A footprint's outline, sampled so that its gap can be read from a grid of distances."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.footprint import Footprint, extents, outline
from cedrnav_core.geometry.grid import Grid, sample
from cedrnav_core.geometry.planar import Pose
from cedrnav_core.support.compiled import Array, floats, kernel

COMFORT_M = 0.15


class Hull(NamedTuple):
    outline_m: Array  # (N, 2)
    spacing_m: float
    middle_y_m: float  # the line that must pass through the middle of a gap
    resolution_m: float  # of a search for this body
    reverses: bool


def hull_of(footprint: Footprint, reverses: bool) -> Hull:
    corners_m = outline(footprint)
    closed_m = np.vstack([corners_m, corners_m[:1]])
    along_m = np.append(0, np.cumsum(np.hypot(*np.diff(closed_m, axis=0).T)))
    scale = max(footprint.turning_radius_m / 0.8, 1.0)
    at_m = np.union1d(np.arange(0, along_m[-1], 0.02 * scale), along_m)
    outline_m = floats(np.column_stack([np.interp(at_m, along_m, column) for column in closed_m.T]))
    _, _, left_m, right_m = extents(footprint).tolist()
    resolution_m = min(max(footprint.turning_radius_m / 14, 0.025), 0.04 * scale)
    return Hull(outline_m, 0.02 * scale, (left_m - right_m) / 2, resolution_m, reverses)


@kernel
def gap_at(gaps: Grid, hull: Hull, pose: Pose) -> float:
    """Up to `COMFORT_M`. Where one sample has room, its neighbours are skipped."""
    cos, sin, least_m, k = math.cos(pose[2]), math.sin(pose[2]), COMFORT_M, 0
    while k < len(hull.outline_m):
        x, y = hull.outline_m[k, 0], hull.outline_m[k, 1]
        gap_m = sample(gaps, pose[0] + cos * x - sin * y, pose[1] + sin * x + cos * y)
        least_m = min(least_m, gap_m)
        k += 1 + int((gap_m - least_m) / hull.spacing_m)
    return least_m


@kernel
def discomfort(gap_m: float) -> float:
    """The extra cost of each metre moved with this gap."""
    return (1 - gap_m / COMFORT_M) ** 2 * 0.14 / (gap_m + 0.005)
