"""What the body would meet along a path, by the outline, and how much of it was never seen."""

import math

import numpy as np

from cedrnav_core.support.compiled import Array, inlined, kernel
from cedrnav_core.visual.space.outline import SECTORS
from cedrnav_core.visual.space.risk import MAX_CLEARANCE_M
from cedrnav_core.visual.space.unseen import is_unseen
from cedrnav_core.visual.trajectory import ACTIONS, YAW_BINS_RAD

_BINS, _TURNS = len(YAW_BINS_RAD), np.exp(1j * YAW_BINS_RAD)
PROBES = 2 * ACTIONS + 2 * _BINS
_BEYOND_BODY_M = 0.05


@kernel
def probes(outlines_m: Array, unseen: Array, bulks: Array, waypoints: Array) -> Array:
    """(B, PROBES): gaps and unseen shares, at each waypoint and then over each yaw bin's path."""
    features = np.empty((len(bulks), PROBES), np.float32)
    gaps, shares = np.empty((_BINS, ACTIONS)), np.empty((_BINS, ACTIONS))
    for row in range(len(bulks)):
        half_m = bulks[row, 0] / 2, bulks[row, 1] / 2
        outline_m, cells = outlines_m[row], unseen[row]
        for step in range(ACTIONS):
            place = complex(waypoints[row, step, 0], waypoints[row, step, 1])
            facing = complex(math.cos(waypoints[row, step, 2]), math.sin(waypoints[row, step, 2]))
            for turn in range(_BINS):
                at, along = place * _TURNS[turn], facing * _TURNS[turn]
                gaps[turn, step] = _gap_m(outline_m, half_m, at, along)
                shares[turn, step] = _unseen_share(cells, half_m, at, along)
        for step in range(ACTIONS):
            features[row, step] = _scaled(gaps[_BINS // 2, step])
            features[row, ACTIONS + step] = 3 * shares[_BINS // 2, step]
        for turn in range(_BINS):
            features[row, 2 * ACTIONS + turn] = _scaled(gaps[turn].min())
            features[row, 2 * ACTIONS + _BINS + turn] = 3 * shares[turn].mean()
    return features


@inlined
def _gap_m(outline_m: Array, half_m: tuple[float, float], at: complex, along: complex) -> float:
    x, y = np.float32(at.real), np.float32(at.imag)
    cos, sin = np.float32(along.real), np.float32(along.imag)
    half_length_m, half_width_m, zero = np.float32(half_m[0]), np.float32(half_m[1]), np.float32(0)
    # In whole square millimetres, since a minimum of integers runs on whole vectors.
    nearest = np.int32(MAX_CLEARANCE_M**2 * 1e6)
    for k in range(SECTORS):
        dx, dy = outline_m[0, k] - x, outline_m[1, k] - y
        beyond_x = max(abs(cos * dx + sin * dy) - half_length_m, zero)
        beyond_y = max(abs(cos * dy - sin * dx) - half_width_m, zero)
        nearest = min(nearest, np.int32((beyond_x**2 + beyond_y**2) * np.float32(1e6)))
    return math.sqrt(nearest) / 1000


@inlined
def _unseen_share(unseen: Array, half_m: tuple[float, float], at: complex, along: complex) -> float:
    count = 0
    for u in (-1, 0, 1):
        for v in (-1, 0, 1):
            offset = complex(u * (half_m[0] + _BEYOND_BODY_M), v * (half_m[1] + _BEYOND_BODY_M))
            place = at + along * offset
            count += is_unseen(unseen, place.real, place.imag)
    return count / 9


@kernel
def _scaled(gap_m: float) -> float:
    return 10 * gap_m - 3
