"""People who walk to and fro, and turn aside for the robot only at the last moment."""

import math

import numpy as np

from cedrnav_core.geometry.footprint import Footprint, gap_to_point
from cedrnav_core.geometry.planar import Pose, length, to_local
from cedrnav_core.support.compiled import Array, kernel

WALKER_RADIUS_M = 0.25
_LAST_MOMENT_M = 0.3
_NEAREST_M = 0.1

# A walker is a row: x, y; the end it walks to; the end it came from; its speed.
NO_WALKERS = np.empty((0, 7))


@kernel
def walk(walkers: Array, footprint: Footprint, pose: Pose, duration_s: float) -> None:
    for walker in walkers:
        end_is_taken = _gap(footprint, pose, walker[2], walker[3]) < _LAST_MOMENT_M
        if length(walker[2] - walker[0], walker[3] - walker[1]) < (1.5 if end_is_taken else 0.3):
            walker[2], walker[3], walker[4], walker[5] = walker[4], walker[5], walker[2], walker[3]
        heading = math.atan2(walker[3] - walker[1], walker[2] - walker[0])
        stride_m, gap_m = walker[6] * duration_s, _gap(footprint, pose, walker[0], walker[1])
        # Within the last moment, a walker closes on the robot ever more slowly, by turning aside,
        # and gives way if the robot comes nearer still.
        closing = (
            1.01 if gap_m > _LAST_MOMENT_M else max((gap_m - _NEAREST_M) / _NEAREST_M / 2, -0.5)
        )
        away = -1 if to_local((walker[0], walker[1], heading), pose[0], pose[1])[1] > 0 else 1
        for attempt in range(25):
            aside = heading + 0.25 * away * attempt
            x, y = walker[0] + stride_m * math.cos(aside), walker[1] + stride_m * math.sin(aside)
            if gap_m - _gap(footprint, pose, x, y) <= closing * stride_m:
                walker[0], walker[1] = x, y
                break


@kernel
def _gap(footprint: Footprint, pose: Pose, x: float, y: float) -> float:
    local = to_local(pose, x, y)
    return gap_to_point(footprint, local[0], local[1]) - WALKER_RADIUS_M
