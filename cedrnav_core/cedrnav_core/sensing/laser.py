"""Laser scans as sweeps."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cedrnav_core.embodiment.sensor import MAX_BEAMS, Mount
from cedrnav_core.geometry.planar import length
from cedrnav_core.sensing.readings import Scan, Untrusted
from cedrnav_core.sensing.sweep import RAY_RAD, RAYS, Sweep, Vector, smoothed
from cedrnav_core.support.compiled import Array, floats, kernel

_LARGEST_ERROR_CODE_M = 0.0195  # Hokuyo drivers pass error codes on as millimetres
_WIDEST_BEAM_RAD = math.radians(2.01)
_FARTHEST_M = 500.0
_LEVEL_RAD = 0.02
_LONGEST_SWEEP_S = 0.5
Projection = tuple[Array, Array, Array, float, Vector, tuple[float, float], tuple[float, float]]


class _Layout(NamedTuple):
    beams: Array  # (N,): the beam behind each point; a wide beam gives several, so walls stay shut
    directions: Array  # (N, 3), in the drive-centre frame
    rays: Array  # (N, 2): the first ray that each covers, and how many
    slopes: Array  # (RAYS, 3)
    step_rad: float
    tilted: bool
    earliness: Array  # (RAYS,): 1 at the first beam, 0 at the last


def laser_sweep(scan: Scan, mount: Mount, heights_m: tuple[float, float]) -> Sweep:
    """`heights_m` is the band in which a return is an obstacle; it matters for a tilted laser."""
    ranges_m = floats(scan.ranges)
    arguments, slopes = projection(scan, mount, heights_m)
    points_m, reach_m, answered, valid = project(ranges_m, *arguments)
    if valid == 0:
        raise Untrusted("cannot see: no range is valid")
    origin_m, limits_m = arguments[4:6]
    return Sweep(points_m, origin_m, limits_m[0], reach_m, answered, slopes, 0.0)


def projection(
    scan: Scan, mount: Mount, heights_m: tuple[float, float]
) -> tuple[Projection, Array]:
    """What `project` takes after the ranges, and the sweep's slopes."""
    shape = np.shape(scan.ranges)
    if len(shape) != 1 or not 1 <= shape[0] <= MAX_BEAMS:
        raise Untrusted(f"ranges has shape {shape}; give 1 to {MAX_BEAMS:,} in a row")
    limits_m = (
        max(float(scan.range_min), _LARGEST_ERROR_CODE_M),
        min(float(scan.range_max), _FARTHEST_M),
    )
    if not limits_m[0] < limits_m[1]:
        raise Untrusted(f"range_min {scan.range_min} is not below range_max {scan.range_max}")
    layout = layout_of(scan, mount)
    sweep_duration_s(scan)  # raises here, where the sensor gets named, if it is no number
    if not (layout.tilted and mount.z > 0):
        heights_m = (-math.inf, math.inf)
    origin_m = (mount.x, mount.y, mount.z)
    return (*layout[:3], layout.step_rad, origin_m, limits_m, heights_m), layout.slopes


def sweep_duration_s(scan: Scan) -> float:
    """Zero if the scan does not say, or says what no laser does: drivers often leave junk there."""
    duration_s = scan.time_increment * (np.size(scan.ranges) - 1)
    return float(duration_s) if 0 < duration_s <= _LONGEST_SWEEP_S else 0.0


def layout_of(scan: Scan, mount: Mount) -> _Layout:
    return _layout(np.size(scan.ranges), float(scan.angle_min), float(scan.angle_increment), mount)


@lru_cache(maxsize=32)
def _layout(count: int, first_rad: float, step_rad: float, mount: Mount) -> _Layout:
    if not (
        abs(first_rad) < 13 and 0 < abs(step_rad) <= math.tau >= abs(step_rad) * (count - 1) / 1.1
    ):
        raise Untrusted(
            f"{count} beams from angle_min {first_rad:g} by angle_increment {step_rad:g} "
            "are not one sweep; give both in radians"
        )
    repeats = math.ceil(abs(step_rad) / _WIDEST_BEAM_RAD)
    angles = first_rad + step_rad * (np.arange(count * repeats) - (repeats - 1) / 2) / repeats
    in_sensor = np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])
    directions = floats(in_sensor @ mount.rotation().T)
    centres = (np.arctan2(directions[:, 1], directions[:, 0]) + math.pi) / RAY_RAD
    half_width = abs(step_rad) / repeats / RAY_RAD / 2
    first = np.minimum(np.ceil(centres - half_width - 0.5), np.floor(centres))
    last = np.maximum(np.floor(centres + half_width - 0.5), np.floor(centres))
    rays = np.column_stack([first, last - first + 1]).astype(np.int64)
    rises = directions[:, 2] / np.maximum(np.hypot(*directions[:, :2].T), 1e-9)
    slopes = np.interp(np.arange(RAYS) + 0.5, centres, rises, period=RAYS)[:, None].repeat(
        3, axis=1
    )
    tilted = bool(np.abs(rises).max() > _LEVEL_RAD)
    earliness = np.zeros(RAYS)
    for offset in range(int(rays[:, 1].max())):
        covers = rays[:, 1] > offset
        earliness[(rays[covers, 0] + offset) % RAYS] = np.linspace(1, 0, len(rays))[covers]
    beams = np.arange(count).repeat(repeats)
    return _Layout(beams, directions, rays, slopes, abs(step_rad), tilted, earliness)


@kernel
def project(
    ranges_m: Array,
    beams: Array,
    directions: Array,
    rays: Array,
    step_rad: float,
    origin_m: Vector,
    limits_m: tuple[float, float],
    heights_m: tuple[float, float],
) -> tuple[Array, Array, Array, int]:
    hits_m, valid = np.empty(len(ranges_m)), 0
    for beam in range(len(ranges_m)):
        range_m = limits_m[0] if ranges_m[beam] == -math.inf else ranges_m[beam]  # too close
        valid += ranges_m[beam] >= limits_m[0]
        hits_m[beam] = range_m if limits_m[0] <= range_m < limits_m[1] else math.inf
    hits_m = smoothed(hits_m, step_rad)

    points_m, count = np.empty((len(beams), 3)), 0
    reach_m, answered = np.zeros(RAYS), np.zeros(RAYS, np.bool_)
    for i in range(len(beams)):
        range_m, hit = min(hits_m[beams[i]], limits_m[1]), hits_m[beams[i]] < math.inf
        dx, dy = range_m * directions[i, 0], range_m * directions[i, 1]
        z, flat_m = origin_m[2] + range_m * directions[i, 2], length(dx, dy)
        for k in range(rays[i, 0], rays[i, 0] + rays[i, 1]):
            ray = k - RAYS if k >= RAYS else k
            if reach_m[ray] == 0 or flat_m < reach_m[ray]:
                reach_m[ray], answered[ray] = flat_m, hit
        if hit and heights_m[0] <= z <= heights_m[1]:
            points_m[count, 0], points_m[count, 1] = origin_m[0] + dx, origin_m[1] + dy
            points_m[count, 2] = z
            count += 1
    return points_m[:count], reach_m, answered, valid
