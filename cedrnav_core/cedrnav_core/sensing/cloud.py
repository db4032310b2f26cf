"""Point clouds as sweeps: the nearest thing in each direction that the body cannot pass."""

import math

import numpy as np

from cedrnav_core.embodiment.sensor import Mount, Sensor
from cedrnav_core.geometry.footprint import Footprint, gap_to_point
from cedrnav_core.geometry.planar import length
from cedrnav_core.sensing.drops import drop_points
from cedrnav_core.sensing.far_sides import far_sides
from cedrnav_core.sensing.floor import fit_floor
from cedrnav_core.sensing.readings import Cloud, Untrusted
from cedrnav_core.sensing.sweep import RAY_RAD, RAYS, Sweep, Vector, point_on_ray, ray_of, smoothed
from cedrnav_core.support.compiled import Array, floats, kernel

MAX_POINTS = 4_000_000
_LEAST_DROP_M = 0.06
_FLOOR_NOISE_M = 0.06
_DROP_RANGE_M = 5.0
_LEVEL_WITH_SENSOR_M = 0.05
_SURFACE_DEPTH_M = 0.04
_SURFACE_SMEAR_M = 0.012


def cloud_sweep(
    cloud: Cloud,
    sensor: Sensor,
    mount: Mount,
    footprint: Footprint,
    heights_m: tuple[float, float],
    top_rad: float | None,
) -> Sweep:
    """`top_rad` is how far above its axis the sensor sees, if that is known."""
    points_m = np.asarray(cloud.points)
    if points_m.ndim < 2 or points_m.shape[-1] < 3 or points_m[..., 0].size > MAX_POINTS:
        raise Untrusted(f"points has shape {points_m.shape}; give (N, 3), N up to {MAX_POINTS:,}")
    with np.errstate(over="ignore"):
        points_m = np.require(points_m[..., :3].reshape(-1, 3), np.float32, ["C", "A", "W", "E"])
    origin_m = (mount.x, mount.y, mount.z)
    placed_m = _place(points_m, floats(mount.rotation()), origin_m, sensor.range_min)
    if len(placed_m) == 0:
        raise Untrusted("cannot see: no point is valid")
    if mount.z <= 0:  # with no height given, the floor cannot be told from what stands on it
        heights_m = (-_LEVEL_WITH_SENSOR_M, heights_m[1])
    *parts_m, reach_m, slopes, doubt = _flatten(
        placed_m, origin_m, footprint, heights_m, sensor.range_max
    )
    # Open space gives no returns above the floor, yet it was looked at. Views are lower at their
    # sides, so only half of the top counts.
    spare_rad = -1.0 if top_rad is None else top_rad - math.hypot(mount.pitch, math.sin(mount.roll))
    slopes[:, 2] = np.maximum(slopes[:, 1], spare_rad / 2 if spare_rad > 0 else -math.inf)
    obstacles_m = np.concatenate(parts_m)  # in a kernel, it takes long to compile
    return Sweep(
        obstacles_m, origin_m, sensor.range_min, reach_m, reach_m > 0, slopes, doubt * mount.z
    )


@kernel
def _place(points_m: Array, rotation: Array, origin_m: Vector, range_min_m: float) -> Array:
    """The valid points in the drive-centre frame. Misses go first: the mount would move them."""
    placed_m, count = np.empty((len(points_m), 3), np.float32), 0
    least_squared = max(range_min_m, 1e-3) ** 2
    for i in range(len(points_m)):
        x, y, z = points_m[i, 0], points_m[i, 1], points_m[i, 2]
        for axis in range(3):
            turned = rotation[axis, 0] * x + rotation[axis, 1] * y + rotation[axis, 2] * z
            placed_m[count, axis] = origin_m[axis] + turned
        count += least_squared <= x * x + y * y + z * z < 1e8
    return placed_m[:count]


@kernel
def _flatten(
    points_m: Array,
    origin_m: Vector,
    footprint: Footprint,
    heights_m: tuple[float, float],
    range_max_m: float,
) -> tuple[Array, Array, Array, Array, Array, float]:
    """The nearest obstacles, the far sides of low ones, drops; reach, slopes, and tilt in doubt."""
    rays, ranges_m, heights, slopes, doubt = _polar(points_m, origin_m)
    looked = np.empty((RAYS, 3))
    looked[:, 0], looked[:, 1] = math.inf, -math.inf
    drops_m = np.zeros((RAYS, 2))
    drops_m[:, 0] = math.inf
    nearest_m, farthest_m = np.full(RAYS, math.inf), np.zeros(RAYS)
    own_within_m = footprint.turning_radius_m + length(origin_m[0], origin_m[1])
    for i in range(len(rays)):
        ray, range_m, z = rays[i], ranges_m[i], heights[i]
        ranges_m[i] = math.inf
        may_be_own = range_m < own_within_m and z > heights_m[0]
        if may_be_own and gap_to_point(footprint, points_m[i, 0], points_m[i, 1]) <= 0:
            continue
        looked[ray, 0], looked[ray, 1] = (
            min(looked[ray, 0], slopes[i]),
            max(looked[ray, 1], slopes[i]),
        )
        # Range noise lifts a point of the floor by more, the steeper the ray.
        least_m = _FLOOR_NOISE_M * min(-slopes[i], 1.0) if origin_m[2] > 0 else -math.inf
        lowest_m = max(heights_m[0], least_m) + doubt * range_m
        # The doubt must not close a low robot's band, or what stands in it would pass for open.
        highest_m = max(heights_m[1], lowest_m + (heights_m[1] - heights_m[0]) / 2)
        farthest_m[ray] = max(farthest_m[ray], min(range_m, range_max_m))
        if (
            z < -max(heights_m[0], _LEAST_DROP_M) - doubt * range_m
            and origin_m[2] > 0
            and range_m < _DROP_RANGE_M
        ):
            # From where this ray should have met the floor to where it ended, there is none.
            drops_m[ray, 0] = min(drops_m[ray, 0], range_m * origin_m[2] / (origin_m[2] - z))
            drops_m[ray, 1] = max(drops_m[ray, 1], range_m)
        elif lowest_m < z <= highest_m and range_m < range_max_m:
            ranges_m[i] = range_m
        nearest_m[ray] = min(nearest_m[ray], ranges_m[i])

    # The nearest of many noisy points is too near, so take the mean of the nearest surface.
    sums = np.zeros((RAYS, 3))
    for i in range(len(rays)):
        ray = rays[i]
        if ranges_m[i] < nearest_m[ray] + _SURFACE_DEPTH_M:
            sums[ray, 0] += 1
            sums[ray, 1] += ranges_m[i]
            sums[ray, 2] += heights[i]
    for ray in range(RAYS):
        if sums[ray, 0] > 0:
            noise_m = _SURFACE_SMEAR_M * (1 + (sums[ray, 0] > 20))
            nearest_m[ray] = min(sums[ray, 1] / sums[ray, 0], nearest_m[ray] + noise_m)
    nearest_m = smoothed(nearest_m, RAY_RAD)

    obstacles_m, reach_m, count = np.empty((RAYS, 3)), np.empty(RAYS), 0
    for ray in range(RAYS):
        if sums[ray, 0] > 0:
            obstacles_m[count, 0], obstacles_m[count, 1] = point_on_ray(
                origin_m, ray, nearest_m[ray]
            )
            obstacles_m[count, 2] = sums[ray, 2] / sums[ray, 0]
            count += 1
        reach_m[ray] = nearest_m[ray] if nearest_m[ray] < math.inf else farthest_m[ray]
    beyond_m = far_sides(rays, ranges_m, heights, nearest_m, origin_m)
    return obstacles_m[:count], beyond_m, drop_points(drops_m, origin_m), reach_m, looked, doubt


@kernel
def _polar(points_m: Array, origin_m: Vector) -> tuple[Array, Array, Array, Array, float]:
    """Each point's ray, range, height above the fitted floor and slope; and the fit's doubt."""
    along_x, along_y, doubt = fit_floor(points_m) if origin_m[2] > 0 else (0.0, 0.0, 0.0)
    rays, ranges_m = np.empty(len(points_m), np.int32), np.empty(len(points_m), np.float32)
    heights_m, slopes = np.empty_like(ranges_m), np.empty_like(ranges_m)
    flat = points_m.ravel()
    for i in range(len(rays)):
        x, y = flat[3 * i], flat[3 * i + 1]
        height_m = flat[3 * i + 2] - along_x * x - along_y * y
        # Levelling also moves what is high up forwards or back.
        dx = x + along_x * height_m - origin_m[0]
        dy = y + along_y * height_m - origin_m[1]
        range_m = length(dx, dy) + 1e-6
        rays[i], ranges_m[i], heights_m[i] = ray_of(dx, dy), range_m, height_m
        slopes[i] = (height_m - origin_m[2]) / range_m
    return rays, ranges_m, heights_m, slopes, doubt
