"""Tables of how soon one point blocks a body, so that a scan's features are a few look-ups.

Each entry is a closeness, 255 for blocked at once and 0 for never; a scan takes the highest.
"""

import math

import numpy as np

from cedrnav_core.geometry.footprint import Footprint, gap_grid
from cedrnav_core.geometry.grid import sample
from cedrnav_core.geometry.planar import along_arc, length
from cedrnav_core.geometry.polar import BEARINGS_RAD, BIN_RAD, BINS
from cedrnav_core.support.compiled import Array, kernel

LEVELS = 128
ARC_LANES = 32  # rows are padded to whole vector registers
LINE_LANES = 96
# In turning radii:
_ARC_LENGTH = 5.0
_ARC_MARGIN = 0.1
_LINE_HALF_WIDTH = 0.9
_LINE_HALF_CLOSE = 4.0
_ARC_POSES = 128

_CURVED = np.linspace(-1, 1, 23)
# Each arc is a direction in the plane of (v, w × turning radius): 23 forwards, 5 in reverse.
_ARC_DIRECTIONS = np.concatenate(
    [math.pi / 2 * (0.45 * _CURVED + 0.55 * _CURVED**3), math.pi + np.array([-1, -0.4, 0, 0.4, 1])]
)
ARCS = len(_ARC_DIRECTIONS)
_LEVEL_SHARES = (np.arange(LEVELS - 1) + 0.5) / (1.15 * LEVELS)
_LEVEL_RANGES = np.append(3 * _LEVEL_SHARES / (1 - _LEVEL_SHARES), 1e6)
ARC_LEVELS = int(np.searchsorted(_LEVEL_RANGES, _ARC_LENGTH + 1))


@kernel
def level_of(range_m: float, radius_m: float) -> int:
    """A range as a table index: fine near the body, and the last one beyond 20 turning radii."""
    share = np.float32(range_m) / (np.float32(range_m) + np.float32(3 * radius_m))
    return int(min(np.float32(1.15 * LEVELS) * share, np.float32(LEVELS - 1)))


@kernel
def line_length(closeness: int) -> float:
    """The free travel, in turning radii, that an entry of the line table stands for."""
    return _LINE_HALF_CLOSE * (255 / max(closeness, 1) - 1)


def line_table() -> Array:
    """(level, bins between a point and a line), for a disc driving along that line."""
    offsets_rad = (np.arange(LINE_LANES) - LINE_LANES // 2) * BIN_RAD
    ranges = _LEVEL_RANGES[:, None]
    overlap = np.minimum(_LINE_HALF_WIDTH, 0.98 * ranges) ** 2 - (ranges * np.sin(offsets_rad)) ** 2
    travel = np.maximum(ranges * np.cos(offsets_rad) - np.sqrt(np.abs(overlap)), 0)
    closeness = 255 * _LINE_HALF_CLOSE / (travel + _LINE_HALF_CLOSE)
    return np.where((overlap > 0) & (np.cos(offsets_rad) > 0), closeness, 0).astype(np.uint8)


@kernel
def arc_table(footprint: Footprint) -> Array:
    """(bin, level, arc), for the true footprint driving along that arc."""
    radius_m = footprint.turning_radius_m
    gaps = gap_grid(footprint, 1.5 * radius_m, 97)
    table = np.zeros((BINS, ARC_LEVELS, ARC_LANES), np.uint8)
    poses = np.empty((_ARC_POSES, 4))
    for arc in range(ARCS):
        forward, turning = math.cos(_ARC_DIRECTIONS[arc]), math.sin(_ARC_DIRECTIONS[arc])
        stride = min(_ARC_LENGTH, 2 / max(abs(turning), 1e-3)) / _ARC_POSES
        for k in range(_ARC_POSES):
            x, y, yaw = along_arc(
                (0.0, 0.0, 0.0), k * stride * forward * radius_m, k * stride * turning
            )
            poses[k, 0], poses[k, 1], poses[k, 2], poses[k, 3] = x, y, math.cos(yaw), math.sin(yaw)
        poses_per_m = 1 / (stride * radius_m * (abs(forward) + 1.1 * abs(turning)))
        for index in range(BINS):
            cos, sin = math.cos(BEARINGS_RAD[index]), math.sin(BEARINGS_RAD[index])
            for level in range(ARC_LEVELS):
                x, y = _LEVEL_RANGES[level] * radius_m * cos, _LEVEL_RANGES[level] * radius_m * sin
                # A point already within the margin blocks only the arcs that close on it.
                margin_m = min(_ARC_MARGIN * radius_m, sample(gaps, x, y) - 0.01 * radius_m)
                k = 0
                while k < _ARC_POSES:
                    dx, dy = x - poses[k, 0], y - poses[k, 1]
                    gap_m = length(dx, dy) - radius_m
                    if gap_m < 0.4 * radius_m:
                        local_x = poses[k, 2] * dx + poses[k, 3] * dy
                        gap_m = sample(gaps, local_x, poses[k, 2] * dy - poses[k, 3] * dx)
                    if gap_m < margin_m:
                        table[index, level, arc] = (
                            255 * (1 - k / _ARC_POSES) / (1 + 0.7 * k * stride)
                        )
                        break
                    k += 1 + int((gap_m - margin_m) * poses_per_m)
    return table
