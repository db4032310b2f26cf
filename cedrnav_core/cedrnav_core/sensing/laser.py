"""Laser scans as drive-centre points."""

import math
from functools import lru_cache

import numpy as np

from cedrnav_core.embodiment.sensor import MAX_BEAMS, Mount
from cedrnav_core.geometry.footprint import Footprint, gap_to_point
from cedrnav_core.sensing.readings import Scan, Untrusted
from cedrnav_core.support.compiled import Array, floats, kernel

_LARGEST_ERROR_CODE_M = 0.0195  # Hokuyo drivers pass error codes on as millimetres
_WIDEST_BEAM_RAD = math.radians(2.01)


def laser_points(scan: Scan, mount: Mount, footprint: Footprint) -> Array:
    ranges_m = floats(scan.ranges)
    if ranges_m.ndim != 1 or not 1 <= len(ranges_m) <= MAX_BEAMS:
        raise Untrusted(f"ranges has shape {ranges_m.shape}; give 1 to {MAX_BEAMS:,} in a row")
    beams, directions = _beams(
        len(ranges_m), float(scan.angle_min), float(scan.angle_increment), mount
    )
    limits_m = (max(float(scan.range_min), _LARGEST_ERROR_CODE_M), float(scan.range_max))
    points_m, usable = _project(
        ranges_m, beams, directions, limits_m, (mount.x, mount.y), footprint
    )
    if usable == 0:
        raise Untrusted("cannot see: no range is valid")
    return points_m


@lru_cache(maxsize=32)
def _beams(count: int, first_rad: float, step_rad: float, mount: Mount) -> tuple[Array, Array]:
    repeats = max(math.ceil(abs(step_rad) / _WIDEST_BEAM_RAD), 1)
    positions = (np.arange(count * repeats) - (repeats - 1) / 2) / repeats
    angles = first_rad + step_rad * positions
    in_sensor = np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])
    return np.arange(count).repeat(repeats), floats(in_sensor @ mount.rotation().T)


@kernel
def _project(
    ranges_m: Array,
    beams: Array,
    directions: Array,
    limits_m: tuple[float, float],
    origin: tuple[float, float],
    footprint: Footprint,
) -> tuple[Array, int]:
    points_m, count, usable = np.empty((len(beams), 2)), 0, 0
    for i in range(len(beams)):
        range_m = ranges_m[beams[i]]
        usable += range_m >= limits_m[0]
        if limits_m[0] <= range_m < limits_m[1]:
            x, y = origin[0] + range_m * directions[i, 0], origin[1] + range_m * directions[i, 1]
            if x * x + y * y > footprint.turning_radius_m**2 or gap_to_point(footprint, x, y) > 0:
                points_m[count, 0], points_m[count, 1] = x, y
                count += 1
    return points_m[:count], usable
