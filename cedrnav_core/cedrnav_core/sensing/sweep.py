"""A sweep: any sensor's reading, flattened into the drive-centre frame."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.footprint import Footprint, gap_to_point
from cedrnav_core.geometry.planar import Pose, length, to_outer
from cedrnav_core.geometry.polar import bearing_of
from cedrnav_core.support.compiled import Array, inlined, kernel

RAYS = 720
RAY_RAD = math.tau / RAYS
DROP_Z_M = -100.0  # the height given to a drop: below every view, so nothing shows it to be gone
Vector = tuple[float, float, float]

_SAME_SURFACE_M = 0.05
_SMOOTHING_HALF_WIDTH_M = 0.012
_OWN_PART_SHELL_M = 0.03
_NOISE_M = 0.04  # seeing less far past a point than this tells nothing
_HEIGHT_TOLERANCE_M = 0.01


class Sweep(NamedTuple):
    """Obstacle points, and what the sensor saw along each of `RAYS` bearings from itself.

    Incident files store these, so a new field needs a default.
    """

    points_m: Array  # (N, 3), in order of bearing; z is the height above the floor
    origin_m: Vector
    blind_m: float  # nothing nearer to the sensor than this is seen
    reach_m: Array  # (RAYS,): how far nothing was in the way; 0 outside the view
    answered: Array  # (RAYS,): false where that rests on a missing return alone
    slopes: (
        Array  # (RAYS, 3): rise per metre of the lowest and highest return, and of the view's top
    )
    lean_m: float = 0.0  # how far all of it may be shifted, by a tilt that was not levelled out


@kernel
def ray_of(x: float, y: float) -> int:
    return min(int((bearing_of(x, y) + math.pi) / RAY_RAD), RAYS - 1)


@kernel
def point_on_ray(origin_m: Vector, ray: int, range_m: float) -> tuple[float, float]:
    bearing = (ray + 0.5) * RAY_RAD - math.pi
    return origin_m[0] + range_m * math.cos(bearing), origin_m[1] + range_m * math.sin(bearing)


@kernel
def bearings_in(sweep: Sweep, pose: Pose, points_m: Array) -> tuple[Array, Array]:
    """The ray and the range of each point of the frame in which the sweep was taken at `pose`."""
    xs, ranges_m = np.empty(len(points_m), np.float32), np.empty(len(points_m), np.float32)
    ys, rays = np.empty_like(xs), np.empty(len(points_m), np.int32)
    x0, y0 = to_outer(pose, sweep.origin_m[0], sweep.origin_m[1])
    for i in range(len(xs)):
        xs[i], ys[i] = points_m[i, 0] - x0, points_m[i, 1] - y0
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    for i in range(len(xs)):  # a loop of its own, which the compiler can vectorise
        x, y = cos * xs[i] + sin * ys[i], cos * ys[i] - sin * xs[i]
        rays[i], ranges_m[i] = ray_of(x, y), length(x, y)
    return rays, ranges_m


@inlined
def look_at(sweep: Sweep, ray: int, range_m: float, z: float, width_m: float) -> tuple[float, bool]:
    """How far a sweep saw past a point, or NaN where it did not look; and whether it answered.

    "Past" is the least over a strip `width_m` to each side, and negative where something stood
    in front.
    """
    rise_m = z - sweep.origin_m[2]
    below = rise_m < sweep.slopes[ray, 0] * range_m - _HEIGHT_TOLERANCE_M
    above = rise_m > sweep.slopes[ray, 2] * range_m + _HEIGHT_TOLERANCE_M
    if sweep.reach_m[ray] == 0 or range_m <= sweep.blind_m or below or above:
        return math.nan, False
    reach_m = sweep.reach_m[ray]
    answered = (
        sweep.answered[ray] and rise_m <= sweep.slopes[ray, 1] * range_m + _HEIGHT_TOLERANCE_M
    )
    if reach_m > range_m + _NOISE_M:
        for offset in range(1, min(int(width_m / (range_m * RAY_RAD)) + 3, 12)):
            for beside in (ray + offset - RAYS * (ray + offset >= RAYS), ray - offset):
                if sweep.reach_m[beside] > 0:
                    reach_m = min(reach_m, sweep.reach_m[beside])
    return reach_m - range_m, answered


@kernel
def smoothed(ranges_m: Array, step_rad: float) -> Array:
    """Each range averaged with those within a centimetre or so of it on the same surface.

    Raw noise makes a wall look three deviations nearer than it is, which closes narrow gaps.
    """
    result = ranges_m.copy()
    for i in range(len(ranges_m)):
        if not 0 < ranges_m[i] * step_rad < _SMOOTHING_HALF_WIDTH_M:
            continue
        half = min(
            int(_SMOOTHING_HALF_WIDTH_M / (ranges_m[i] * step_rad)), 8, i, len(result) - 1 - i
        )
        total, count = ranges_m[i], 1
        for offset in range(1, half + 1):
            before, after = ranges_m[i - offset], ranges_m[i + offset]
            if abs(before - ranges_m[i]) < _SAME_SURFACE_M > abs(after - ranges_m[i]):
                total, count = total + before + after, count + 2
        result[i] = total / count
    return result


@kernel
def without_own_parts(sweep: Sweep, footprint: Footprint, own_evidence: Array) -> Sweep:
    """Drop returns from the robot itself, and mark the view behind them as hidden.

    A return inside the footprint is the robot's. One just outside is too, but only on a ray that
    has often returned from inside: `own_evidence`, (RAYS,), keeps that count between sweeps.
    """
    points_m, kept = sweep.points_m, 0
    for i in range(len(points_m)):
        x, y, z = points_m[i, 0], points_m[i, 1], points_m[i, 2]
        if length(x, y) < footprint.turning_radius_m + _OWN_PART_SHELL_M:
            gap_m = gap_to_point(footprint, x, y)
            ray = ray_of(x - sweep.origin_m[0], y - sweep.origin_m[1])
            if gap_m <= 0:
                own_evidence[ray] = min(own_evidence[ray] + 2, 30)
            if gap_m <= 0 or (gap_m < _OWN_PART_SHELL_M and own_evidence[ray] >= 3):
                sweep.reach_m[ray] = 0.0
                continue
        points_m[kept, 0], points_m[kept, 1], points_m[kept, 2] = x, y, z
        kept += 1
    for ray in range(RAYS):
        if sweep.reach_m[ray] > 0:
            own_evidence[ray] = max(own_evidence[ray] - 1, 0)
    return Sweep(points_m[:kept], *sweep[1:])


def new_own_evidence() -> Array:
    return np.zeros(RAYS, np.int64)
