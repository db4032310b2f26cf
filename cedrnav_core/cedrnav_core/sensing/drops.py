"""Floor that drops away, as obstacle points."""

import math

import numpy as np

from cedrnav_core.sensing.sweep import DROP_Z_M, RAY_RAD, RAYS, Vector, point_on_ray
from cedrnav_core.support.compiled import Array, kernel

# A drop shows only where a ray goes well below the floor, so its edges and corners lie beyond.
_KEEP_OFF_M = 0.2
_SPACING_M = 0.04


@kernel
def drop_points(spans_m: Array, origin_m: Vector) -> Array:
    """An outline round the spans, (RAYS, 2), over which each ray ran below the floor."""
    near_m, far_m = np.full(RAYS, math.inf), np.zeros(RAYS)
    for ray in range(RAYS):
        if spans_m[ray, 1] > 0:
            width = min(int(_KEEP_OFF_M / (spans_m[ray, 0] * RAY_RAD)), RAYS // 12)
            for beside in range(ray - width, ray + width + 1):
                near_m[beside % RAYS] = min(
                    near_m[beside % RAYS], spans_m[ray, 0] - _KEEP_OFF_M / 2
                )
                far_m[beside % RAYS] = max(far_m[beside % RAYS], spans_m[ray, 1] + _KEEP_OFF_M / 2)
    points_m, count = np.empty((3 * RAYS, 3)), 0
    for share in (0.0, 0.5, 1.0):
        since_m = _SPACING_M
        for ray in range(RAYS):
            if far_m[ray] == 0:
                continue
            range_m = near_m[ray] + share * (far_m[ray] - near_m[ray])
            since_m += range_m * RAY_RAD
            if since_m >= _SPACING_M:
                points_m[count, 0], points_m[count, 1] = point_on_ray(origin_m, ray, range_m)
                points_m[count, 2], since_m = DROP_Z_M, 0.0
                count += 1
    return points_m[:count]
