"""Bending a searched plan to the middle of its gaps, more finely than the search can."""

import math

from cedrnav_core.geometry.grid import Grid
from cedrnav_core.geometry.planar import Pose
from cedrnav_core.navigation.guidance.hull import Hull, discomfort, gap_at
from cedrnav_core.support.compiled import Array, kernel

_BENDING_COST = 60.0  # per squared radian of turn between poses
# The half width of a bump in poses, and its height in metres: broad first, then fine.
_BUMPS = ((12, 0.02), (8, 0.008), (12, 0.005), (5, 0.004), (8, 0.003))


@kernel
def centre(plan: Array, gaps: Grid, hull: Hull, stride_m: float) -> None:
    """Shift driven legs sideways by smooth bumps, turning with the shift, so they stay drivable."""
    first = 0
    for last in range(1, len(plan)):
        if last == len(plan) - 1 or plan[last + 1, 3] != plan[last, 3]:
            if plan[last, 3] != 0:
                _centre_leg(plan[first : last + 1], gaps, hull, stride_m * plan[last, 3])
            first = last


@kernel
def _centre_leg(leg: Array, gaps: Grid, hull: Hull, stride_m: float) -> None:
    trial = leg.copy()
    for widest, height_m in _BUMPS:
        for middle in range(2, len(leg) - 2, 2):
            half = min(widest, middle, len(leg) - 1 - middle)
            start, stop = middle - half, middle + half + 1
            for side in (-1, 1):
                for k in range(start, stop):
                    phase, size_m = math.pi * (k - middle) / half, side * height_m * half / widest
                    shift_m = size_m * (1 + math.cos(phase)) / 2
                    turn_rad = -size_m * math.sin(phase) * math.pi / (2 * half * stride_m)
                    yaw = leg[k, 2]
                    pose: Pose = (
                        leg[k, 0] - shift_m * math.sin(yaw),
                        leg[k, 1] + shift_m * math.cos(yaw),
                        yaw + turn_rad,
                    )
                    trial[k, 0], trial[k, 1], trial[k, 2] = pose
                    trial[k, 4] = gap_at(gaps, hull, pose) if start < k < stop - 1 else leg[k, 4]
                if _cost(trial[start:stop]) < _cost(leg[start:stop]):
                    for k in range(start, stop):
                        for column in range(5):
                            leg[k, column] = trial[k, column]
                    break


@kernel
def _cost(poses: Array) -> float:
    cost = 0.0
    for k in range(1, len(poses)):
        cost += discomfort(poses[k, 4]) + _BENDING_COST * (poses[k, 2] - poses[k - 1, 2]) ** 2
    return cost
