"""Which scale each episode is admitted at: equations 6 to 8 of the CeDR-Nav paper."""

import numpy as np

from cedrnav_core.geometry.footprint import Footprint, edge_ranges
from cedrnav_core.geometry.polar import BEARINGS_RAD, BINS
from cedrnav_core.support.compiled import Array, kernel

_BODY_SCALES = np.linspace(0.9, 1.4, 11)


def body_scales(source: Footprint, target: Footprint) -> Array:
    """Candidates about the scale at which both bodies need the same circle to turn in."""
    return _BODY_SCALES * target.turning_radius_m / source.turning_radius_m


def reference_scale(source: Footprint, target: Footprint) -> float:
    """The scale at which the source body covers the target's: equation 8, for any shape."""
    corners = np.concatenate([source.corners_m, target.corners_m])
    bearings = np.concatenate([BEARINGS_RAD, np.arctan2(corners[:, 1], corners[:, 0])])
    return float((edge_ranges(target, bearings) / edge_ranges(source, bearings)).max())


def admitted_scales(closest_m: Array, target: Footprint, scales: Array, margin_m: float) -> Array:
    """Each episode's smallest valid scale (equations 6 and 7); NaN where there is none.

    `closest_m`, (episodes, BINS), holds the nearest return of each episode along each bearing.
    A point leaves the body once scale × range reaches the edge, so no search is needed.
    """
    least = ((edge_ranges(target, BEARINGS_RAD) + margin_m) / closest_m).max(axis=1)
    return np.append(scales, np.nan)[np.searchsorted(scales, least)]


@kernel
def closest_returns(ranges_mm: Array, episode_starts: Array) -> Array:
    """The nearest return of each episode along each bearing, in metres."""
    closest_mm = np.full((len(episode_starts) - 1, BINS), 65535, np.uint16)
    for episode in range(len(closest_mm)):
        closest = closest_mm[episode]
        for step in range(episode_starts[episode], episode_starts[episode + 1]):
            for index in range(BINS):
                closest[index] = min(closest[index], ranges_mm[step, index])
    return closest_mm / 1000
