"""A sweep that was taken on the move, as it would have looked from where it ended."""

import numpy as np

from cedrnav_core.geometry.planar import Pose, length, to_outer
from cedrnav_core.sensing.sweep import RAYS, Sweep, point_on_ray, ray_of
from cedrnav_core.support.compiled import Array, kernel


@kernel
def deskewed(sweep: Sweep, earliness: Array, began: Pose) -> Sweep:
    """`earliness`, (RAYS,), is 1 at the first beam and 0 at the last; `began` is seen from the end.

    Returns from the robot itself move with it, so they must be gone by now.
    """
    origin_m, points_m = sweep.origin_m, sweep.points_m.copy()
    for point in points_m:
        share = earliness[ray_of(point[0] - origin_m[0], point[1] - origin_m[1])]
        point[0], point[1] = to_outer(_part_of(began, share), point[0], point[1])
    reach_m, answered = np.zeros(RAYS), np.zeros(RAYS, np.bool_)
    last = -1
    for ray in range(RAYS):
        if sweep.reach_m[ray] == 0:
            last = -1
            continue
        x, y = point_on_ray(origin_m, ray, sweep.reach_m[ray])
        x, y = to_outer(_part_of(began, earliness[ray]), x, y)
        x, y = x - origin_m[0], y - origin_m[1]
        now = ray_of(x, y)
        skipped = last >= 0 and (now - last) % RAYS == 2  # turning stretches the sweep
        for covered in range(now - skipped, now + 1):
            if reach_m[covered] == 0 or length(x, y) < reach_m[covered]:
                reach_m[covered], answered[covered] = length(x, y), sweep.answered[ray]
        last = now
    return Sweep(points_m, origin_m, sweep.blind_m, reach_m, answered, sweep.slopes, sweep.lean_m)


@kernel
def _part_of(motion: Pose, share: float) -> Pose:
    return share * motion[0], share * motion[1], share * motion[2]
