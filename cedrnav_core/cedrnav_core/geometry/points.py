"""Sets of points in the plane. Columns after x and y are carried along or ignored."""

import math

import numpy as np

from cedrnav_core.geometry.footprint import Footprint, gap_to_point
from cedrnav_core.geometry.planar import (
    Point,
    Pose,
    points_to_local,
    squared_distance_to_segment,
    to_local,
)
from cedrnav_core.support.compiled import Array, kernel

NO_POINTS = np.empty((0, 2))


@kernel
def within(points_m: Array, centre: Point, radius_m: float) -> Array:
    near_m, count = np.empty((len(points_m) + 1, 2)), 0
    for i in range(len(points_m)):
        near_m[count, 0], near_m[count, 1] = x, y = points_m[i, 0], points_m[i, 1]
        count += (x - centre[0]) ** 2 + (y - centre[1]) ** 2 < radius_m**2
    return near_m[:count]


@kernel
def near_body(points_m: Array, footprint: Footprint, pose: Pose, gap_m: float) -> Array:
    """The points within `gap_m` of a body at `pose`, or inside it."""
    nearby_m = within(points_m, (pose[0], pose[1]), footprint.turning_radius_m + gap_m)
    count = 0
    for i, (x, y) in enumerate(points_to_local(pose, nearby_m)):
        nearby_m[count, 0], nearby_m[count, 1] = nearby_m[i, 0], nearby_m[i, 1]
        count += gap_to_point(footprint, x, y) < gap_m
    return nearby_m[:count]


@kernel
def are_inside(points_m: Array, footprint: Footprint, pose: Pose) -> Array:
    inside = np.zeros(len(points_m), np.bool_)
    for i in range(len(points_m)):
        x, y = points_m[i, 0], points_m[i, 1]
        if (x - pose[0]) ** 2 + (y - pose[1]) ** 2 < footprint.turning_radius_m**2:
            x, y = to_local(pose, x, y)
            inside[i] = gap_to_point(footprint, x, y) < 0
    return inside


@kernel
def clearance_of_line(points_m: Array, a: Point, b: Point) -> float:
    """The distance from a segment to the nearest point."""
    least = 1e12
    for i in range(len(points_m)):
        squared = squared_distance_to_segment(
            points_m[i, 0], points_m[i, 1], a[0], a[1], b[0], b[1]
        )
        least = min(least, squared)
    return math.sqrt(least)


@kernel
def clearances(points_m: Array, places_m: Array) -> Array:
    """The distance from each place to the nearest point."""
    least = np.full(len(places_m), 1e12)
    xs, ys = places_m[:, 0].copy(), places_m[:, 1].copy()
    for i in range(len(points_m)):
        x, y = points_m[i, 0], points_m[i, 1]
        for k in range(len(least)):
            least[k] = min(least[k], (xs[k] - x) ** 2 + (ys[k] - y) ** 2)
    return np.sqrt(least)


@kernel
def thinned(points_m: Array, spacing_m: float) -> Array:
    """Which points to keep so that runs have about this spacing. The ends of each run stay."""
    keep, last = np.ones(len(points_m), np.bool_), 0
    for i in range(1, len(points_m) - 1):
        dx, dy = points_m[i + 1, 0] - points_m[last, 0], points_m[i + 1, 1] - points_m[last, 1]
        ex, ey = points_m[i, 0] - points_m[last, 0], points_m[i, 1] - points_m[last, 1]
        keep[i] = max(dx * dx + dy * dy, ex * ex + ey * ey) > spacing_m**2
        last = i if keep[i] else last
    return keep


@kernel
def box_round(points_m: Array, a: Point, b: Point, border_m: float) -> tuple[Point, Point]:
    """The corners of the box that holds the points and two more, with a border."""
    x0, y0, x1, y1 = min(a[0], b[0]), min(a[1], b[1]), max(a[0], b[0]), max(a[1], b[1])
    for i in range(len(points_m)):
        x0, x1 = min(x0, points_m[i, 0]), max(x1, points_m[i, 0])
        y0, y1 = min(y0, points_m[i, 1]), max(y1, points_m[i, 1])
    return (x0 - border_m, y0 - border_m), (x1 + border_m, y1 + border_m)
