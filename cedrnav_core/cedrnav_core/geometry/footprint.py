"""A body's outline about its drive centre, and distances to it."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.grid import Grid
from cedrnav_core.geometry.planar import Point, segments_cross, squared_distance_to_segment
from cedrnav_core.support.compiled import Array, floats, kernel


class Footprint(NamedTuple):
    """A polygon grown by `rounding_m`. A circle is one corner, rounded."""

    corners_m: Array  # (N, 2)
    rounding_m: float
    turning_radius_m: float  # of the smallest circle about the drive centre that holds the body


def polygon(corners_m: object, rounding_m: float = 0.0) -> Footprint:
    corners = floats(corners_m)
    return Footprint(corners, float(rounding_m), float(np.hypot(*corners.T).max() + rounding_m))


def circle(radius_m: float) -> Footprint:
    return polygon([[0.0, 0.0]], radius_m)


def rectangle(front_m: float, rear_m: float, left_m: float, right_m: float) -> Footprint:
    return polygon([[front_m, left_m], [-rear_m, left_m], [-rear_m, -right_m], [front_m, -right_m]])


def outline(footprint: Footprint) -> Array:
    """The corners to draw, (N, 2)."""
    if len(footprint.corners_m) > 1:
        return footprint.corners_m
    return footprint.rounding_m * unit_vectors(np.linspace(0, math.tau, 48, endpoint=False))


def unit_vectors(angles_rad: Array) -> Array:
    return np.stack([np.cos(angles_rad), np.sin(angles_rad)], axis=-1)


def extents(footprint: Footprint) -> Array:
    """Front, rear, left and right, each a positive distance from the drive centre."""
    low, high = footprint.corners_m.min(axis=0), footprint.corners_m.max(axis=0)
    return np.array([high[0], -low[0], high[1], -low[1]]) + footprint.rounding_m


def edge_ranges(footprint: Footprint, bearings_rad: Array) -> Array:
    """How far the outermost edge is from the drive centre along each bearing."""
    if len(footprint.corners_m) == 1:
        return np.full(len(bearings_rad), footprint.rounding_m)
    start = footprint.corners_m
    edge = np.roll(start, -1, axis=0) - start
    cos, sin = np.cos(bearings_rad)[:, None], np.sin(bearings_rad)[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        facing = cos * edge[:, 1] - sin * edge[:, 0]
        ranges = (start[:, 0] * edge[:, 1] - start[:, 1] * edge[:, 0]) / facing
        along = (start[:, 0] * sin - start[:, 1] * cos) / facing
    return np.where(np.abs(along - 0.5) <= 0.5 + 1e-9, ranges, 0.0).max(axis=1)


def crosses_itself(corners_m: Array) -> bool:
    """Whether two edges that are not neighbours cross or touch."""
    start = corners_m[:, 0] + 1j * corners_m[:, 1]
    edge = np.roll(start, -1) - start
    # Every corner in the frame of every edge, which then runs from 0 to 1 on the real axis.
    first = (start[None, :] - start[:, None]) / edge[:, None]
    second = np.roll(first, -1, axis=1)
    steps_apart = (np.arange(len(start))[None, :] - np.arange(len(start))[:, None]) % len(start)
    on_edge = (np.abs(first.imag) < 1e-9) & (np.abs(first.real - 0.5) < 0.5 + 1e-9)
    straddles = first.imag * second.imag < -1e-18
    return bool((on_edge & (steps_apart > 1)).any() or (straddles & straddles.T).any())


@kernel
def gap_to_point(footprint: Footprint, x: float, y: float) -> float:
    """The distance from the outline to a point; negative inside."""
    corners = footprint.corners_m
    nearest_squared, inside = math.inf, False
    ax, ay = corners[-1, 0], corners[-1, 1]
    for i in range(len(corners)):
        bx, by = corners[i, 0], corners[i, 1]
        nearest_squared = min(nearest_squared, squared_distance_to_segment(x, y, ax, ay, bx, by))
        if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
            inside = not inside
        ax, ay = bx, by
    return math.sqrt(nearest_squared) * (-1.0 if inside else 1.0) - footprint.rounding_m


@kernel
def gap_grid(footprint: Footprint, reach_m: float, cells: int) -> Grid:
    """Gaps to the outline within `reach_m` of the centre: as quick for any number of corners."""
    cell_m = 2 * reach_m / (cells - 1)
    gaps_m = np.empty((cells, cells), np.float32)
    for i in range(cells):
        for j in range(cells):
            gaps_m[i, j] = gap_to_point(footprint, i * cell_m - reach_m, j * cell_m - reach_m)
    return Grid(gaps_m, -reach_m, -reach_m, cell_m)


@kernel
def gap_to_segment(footprint: Footprint, a: Point, b: Point) -> float:
    """The distance from the outline to a segment; zero or less where they overlap."""
    corners = footprint.corners_m
    nearest_squared = math.inf
    previous = (corners[-1, 0], corners[-1, 1])
    for i in range(len(corners)):
        corner = (corners[i, 0], corners[i, 1])
        if segments_cross(a, b, previous, corner):
            return 0.0
        squared = squared_distance_to_segment(corner[0], corner[1], a[0], a[1], b[0], b[1])
        nearest_squared = min(nearest_squared, squared)
        previous = corner
    to_ends = min(gap_to_point(footprint, a[0], a[1]), gap_to_point(footprint, b[0], b[1]))
    return min(to_ends, math.sqrt(nearest_squared) - footprint.rounding_m)
