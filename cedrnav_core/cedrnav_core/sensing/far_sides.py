"""The far sides of low obstacles, as points. Close by, a sensor looks over them and sees floor."""

import numpy as np

from cedrnav_core.sensing.sweep import RAYS, Vector, point_on_ray
from cedrnav_core.support.compiled import Array, kernel

_THINNEST_M, _DEEPEST_M = 0.1, 0.8
_LOW_SHARE = 0.5  # of the sensor's height


@kernel
def far_sides(
    rays: Array, ranges_m: Array, heights_m: Array, nearest_m: Array, origin_m: Vector
) -> Array:
    """From each return's ray, range (inf if it is no obstacle) and height."""
    farthest_m, top_m = np.zeros(RAYS), np.zeros(RAYS)
    for i in range(len(rays)):
        ray = rays[i]
        if ranges_m[i] < nearest_m[ray] + _DEEPEST_M:
            farthest_m[ray] = max(farthest_m[ray], ranges_m[i])
            top_m[ray] = max(top_m[ray], heights_m[i])
    points_m, count = np.empty((RAYS, 3)), 0
    for ray in range(RAYS):
        if farthest_m[ray] > nearest_m[ray] + _THINNEST_M and top_m[ray] < _LOW_SHARE * origin_m[2]:
            points_m[count, 0], points_m[count, 1] = point_on_ray(origin_m, ray, farthest_m[ray])
            points_m[count, 2] = top_m[ray]
            count += 1
    return points_m[:count]
