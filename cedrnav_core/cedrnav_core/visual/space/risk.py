"""Risk augmentation: a demonstrated trajectory, scaled and rotated, against the body's grid."""

import math

import numpy as np

from cedrnav_core.geometry.grid import Grid, distance_grid, sample
from cedrnav_core.geometry.points import within
from cedrnav_core.support.compiled import Array, floats, kernel
from cedrnav_core.visual.body import Bulk
from cedrnav_core.visual.space.relief import CELL_M
from cedrnav_core.visual.trajectory import YAW_BINS_RAD, varied

MAX_CLEARANCE_M = 0.6
SCALES = np.array([0.7, 1.0, 1.4])
# Twice the span of the bins, so that every candidate within ±45° has all of its corrections.
ROTATIONS_RAD = np.radians(np.arange(-90, 91, 5))
AS_DEMONSTRATED = (1, len(ROTATIONS_RAD) // 2)


def clearance_pool(obstacles_m: Array, bulk: Bulk, waypoints: Array) -> Array:
    """The clearance of each waypoint of each candidate, (SCALES, ROTATIONS, ACTIONS)."""
    candidates = varied(waypoints, SCALES[:, None, None], ROTATIONS_RAD[:, None])
    return clearances(obstacles_m, bulk, candidates)


def clearances(obstacles_m: Array, bulk: Bulk, poses: Array) -> Array:
    """From the body's side to the nearest obstacle at poses (..., 3); negative on overlap."""
    rows = floats(poses.reshape(-1, 3))
    grid = inflated_grid(obstacles_m, bulk, float(np.hypot(*rows[:, :2].T).max()))
    gaps_m = _gaps(grid, bulk.length_m / 2, bulk.width_m / 2, rows)
    return np.minimum(gaps_m, MAX_CLEARANCE_M).reshape(poses.shape[:-1])


def inflated_grid(obstacles_m: Array, bulk: Bulk, travel_m: float) -> Grid:
    """Distances to the obstacles, grown by half the body's narrower side: occupied below 0."""
    radius_m = min(bulk.length_m, bulk.width_m) / 2
    half_m, cap_m = travel_m + bulk.turning_radius_m, radius_m + MAX_CLEARANCE_M
    near_m = within(floats(obstacles_m), (0.0, 0.0), half_m + cap_m)
    grid = distance_grid(near_m, (-half_m, -half_m), (half_m, half_m), CELL_M, cap_m)
    return grid._replace(values=grid.values - np.float32(radius_m))


def feasible_bins(pool_m: Array, rotations: Array, margin_m: float) -> Array:
    """Multi-hot labels (B, 19), for one candidate of each pool (B, ROTATIONS, ACTIONS)."""
    corrected = rotations[:, None] + np.arange(len(YAW_BINS_RAD)) - len(YAW_BINS_RAD) // 2
    return np.take_along_axis(pool_m.min(axis=2), corrected, axis=1) >= margin_m


@kernel
def _gaps(grid: Grid, half_length_m: float, half_width_m: float, poses: Array) -> Array:
    """The grid covers a disc. A box is such discs along its spine, and smaller ones at corners."""
    radius_m = min(half_length_m, half_width_m)
    steps = math.ceil(2 * abs(half_length_m - half_width_m) / radius_m)
    gaps_m = np.full(len(poses), math.inf)
    for i in range(len(poses)):
        x, y, cos, sin = poses[i, 0], poses[i, 1], math.cos(poses[i, 2]), math.sin(poses[i, 2])
        for step in range(steps + 1):
            share = 2 * step / max(steps, 1) - 1
            u, v = share * (half_length_m - radius_m), share * (half_width_m - radius_m)
            gaps_m[i] = min(gaps_m[i], sample(grid, x + cos * u - sin * v, y + sin * u + cos * v))
        for inset_m in (0.0, 0.12 * radius_m, 0.45 * radius_m):
            for u in (inset_m - half_length_m, half_length_m - inset_m):
                for v in (inset_m - half_width_m, half_width_m - inset_m):
                    gap_m = sample(grid, x + cos * u - sin * v, y + sin * u + cos * v)
                    gaps_m[i] = min(gaps_m[i], gap_m + radius_m - inset_m)
    return gaps_m
