"""An outline: the nearest obstacle in each direction. It is our addition to the paper's inputs.

Frozen backbones at 128 px do not give distances to the few centimetres that a gap needs.
"""

import math

import numpy as np

from cedrnav_core.support.compiled import Array, kernel
from cedrnav_core.visual.space.relief import REACH_M

SECTORS = 144
BEARINGS = 72
FEATURES = 3 * BEARINGS
_NOTHING_M = 2 * REACH_M
_SOFTENING_M = 0.15


@kernel
def outline_of(obstacles_m: Array) -> Array:
    """(2, SECTORS): x and y of each sector's nearest point, which is far off if it has none."""
    outline_m = np.full((2, SECTORS), _NOTHING_M, np.float32)
    for k in range(len(obstacles_m)):
        x, y = obstacles_m[k, 0], obstacles_m[k, 1]
        i = int((math.atan2(y, x) / math.tau + 0.5) * SECTORS) % SECTORS
        if x * x + y * y < min(outline_m[0, i] ** 2 + outline_m[1, i] ** 2, REACH_M**2):
            outline_m[0, i], outline_m[1, i] = x, y
    return outline_m


@kernel
def outline_features(outlines_m: Array, bulks: Array, headings_rad: Array) -> Array:
    """(B, FEATURES): by bearing from a heading, how near things are and how far the body gets."""
    features = np.zeros((len(outlines_m), 3, BEARINGS), np.float32)
    bearings = (np.arange(BEARINGS) + 0.5) * math.tau / BEARINGS - math.pi
    cos, sin = np.cos(bearings).astype(np.float32), np.sin(bearings).astype(np.float32)
    travel_m = np.empty(BEARINGS, np.float32)
    for row in range(len(outlines_m)):
        half_length_m, half_width_m = np.float32(bulks[row, 0] / 2), np.float32(bulks[row, 1] / 2)
        c, s = math.cos(headings_rad[row]), math.sin(headings_rad[row])
        travel_m[:] = REACH_M
        for k in range(SECTORS):
            px, py = outlines_m[row, 0, k], outlines_m[row, 1, k]
            if abs(px) >= _NOTHING_M:
                continue
            x, y = np.float32(c * px + s * py), np.float32(c * py - s * px)
            beyond_x, beyond_y = float(abs(x) - half_length_m), float(abs(y) - half_width_m)
            gap_m = math.hypot(max(beyond_x, 0.0), max(beyond_y, 0.0))
            i = int((math.atan2(y, x) / math.tau + 0.5) * BEARINGS) % BEARINGS
            features[row, 0, i] = max(features[row, 0, i], _nearness(gap_m))
            for j in range(BEARINGS):
                along_m, across_m = cos[j] * x + sin[j] * y, cos[j] * y - sin[j] * x
                hits = (along_m > 0) & (abs(across_m) < half_width_m)
                travel_m[j] = min(travel_m[j], along_m - half_length_m if hits else travel_m[j])
        for j in range(BEARINGS):
            features[row, 1, j] = _nearness(max(travel_m[j], 0) / 2)
            features[row, 2, j] = 2 * travel_m[j] / REACH_M - 1
    return features.reshape(len(outlines_m), FEATURES)


@kernel
def _nearness(gap_m: float) -> float:
    return 3 * _SOFTENING_M / (_SOFTENING_M + gap_m)
