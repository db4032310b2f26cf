"""Where on the route to send the policy."""

import numpy as np

from cedrnav_core.geometry.planar import Point
from cedrnav_core.geometry.points import NO_POINTS, clearance_of_line
from cedrnav_core.navigation.guidance.route import Bulk
from cedrnav_core.support.compiled import Array, kernel


@kernel
def farthest_in_view(places_m: Array, obstacles_m: Array, start: Point, bulk: Bulk) -> int:
    """The farthest place in clear view, but never so near that the policy would slow for it."""
    nearest = min(int(3.5 * bulk.radius_m / bulk.cell_m), len(places_m) - 1)
    for k in range(len(places_m) - 1, nearest, -3):
        if (
            clearance_of_line(obstacles_m, start, (places_m[k, 0], places_m[k, 1]))
            > bulk.half_width_m
        ):
            return k
    return nearest


def oncoming_lanes(movers: Array, place: Point, goal: Point) -> Array:
    """Points to keep off, so that the robot passes on the right of what comes head-on."""
    if len(movers) == 0:
        return NO_POINTS
    to_robot_m, speeds = place - movers[:, :2], np.hypot(*movers[:, 2:].T) + 1e-9
    way_m = np.subtract(goal, place)
    head_on = (to_robot_m * movers[:, 2:]).sum(axis=1) > 0.9 * np.hypot(*to_robot_m.T) * speeds
    head_on &= movers[:, 2:] @ way_m < -0.95 * np.hypot(*way_m) * speeds  # not merely crossing
    places_m, headings = movers[head_on, :2], movers[head_on, 2:] / speeds[head_on, None]
    their_right = headings[:, ::-1] * (1, -1)
    return np.concatenate([places_m - 0.15 * their_right, places_m + 0.8 * their_right])
