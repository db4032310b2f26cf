"""A world: obstacle outlines, grouped so that far and hidden ones cost nothing."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.footprint import Footprint, gap_to_segment
from cedrnav_core.geometry.planar import Pose, length, squared_distance_to_segment, to_local
from cedrnav_core.support.compiled import Array, floats, kernel

_GROUP_SIZE = 48


class World(NamedTuple):
    shapes: Array  # (N, 5): x0, y0, x1, y1, radius. A segment has no radius, a disc no length.
    group_starts: Array  # (G + 1,): where each group begins in `shapes`
    group_circles: Array  # (G, 3): x, y and radius of a circle round each group


def segments(corners_m: Array) -> Array:
    """The shapes that outline a polygon."""
    return np.column_stack([corners_m, np.roll(corners_m, -1, axis=0), np.zeros(len(corners_m))])


def discs(centres_m: Array, radii_m: Array | float) -> Array:
    return np.column_stack([centres_m, centres_m, np.broadcast_to(radii_m, len(centres_m))])


def build_world(*parts: Array) -> World:
    groups = list(_split(floats(np.concatenate(parts))))
    circles = []
    for group in groups:
        low, high = bounds(group)
        circles.append([*(low + high) / 2, math.dist(low, high) / 2])
    starts = np.cumsum([0, *map(len, groups)])
    return World(floats(np.concatenate(groups)), starts, floats(circles))


def bounds(shapes: Array) -> tuple[Array, Array]:
    """The lower left and upper right corners of the box round some shapes."""
    low = np.minimum(shapes[:, :2], shapes[:, 2:4]) - shapes[:, 4:5]
    high = np.maximum(shapes[:, :2], shapes[:, 2:4]) + shapes[:, 4:5]
    return low.min(axis=0), high.max(axis=0)


@kernel
def gap_to_world(world: World, footprint: Footprint, pose: Pose, horizon_m: float) -> float:
    """The exact distance from a body to the nearest obstacle, or `horizon_m` if that is less."""
    gap_m, shapes, circles = horizon_m, world.shapes, world.group_circles
    for group in range(len(circles)):
        to_group_m = length(circles[group, 0] - pose[0], circles[group, 1] - pose[1])
        if to_group_m - circles[group, 2] - footprint.turning_radius_m > gap_m:
            continue
        for i in range(world.group_starts[group], world.group_starts[group + 1]):
            ax, ay, bx, by = shapes[i, 0], shapes[i, 1], shapes[i, 2], shapes[i, 3]
            reach_m = gap_m + footprint.turning_radius_m + shapes[i, 4]
            if squared_distance_to_segment(pose[0], pose[1], ax, ay, bx, by) < reach_m**2:
                a, b = to_local(pose, ax, ay), to_local(pose, bx, by)
                gap_m = min(gap_m, gap_to_segment(footprint, a, b) - shapes[i, 4])
    return gap_m


def _split(shapes: Array) -> Iterator[Array]:
    if len(shapes) <= _GROUP_SIZE:
        yield shapes
        return
    middles = shapes[:, :2] + shapes[:, 2:4]
    order = np.argsort(middles[:, np.ptp(middles, axis=0).argmax()], kind="stable")
    yield from _split(shapes[order[: len(order) // 2]])
    yield from _split(shapes[order[len(order) // 2 :]])
