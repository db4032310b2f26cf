"""Thinning that loses no near obstacle."""

import math

import numpy as np

from cedrnav_core.support.compiled import Array


def nearest_by_sector(points_m: Array, sectors: int) -> Array:
    """The nearest point in each equal sector from -π, (sectors, 2); inf where there is none."""
    bearings_rad = np.arctan2(points_m[:, 1], points_m[:, 0])
    sector = ((bearings_rad + math.pi) / math.tau * sectors).astype(int) % sectors
    far_first = np.argsort(-np.hypot(*points_m.T))
    nearest_m = np.full((sectors, 2), math.inf)
    nearest_m[sector[far_first]] = points_m[far_first]
    return nearest_m
