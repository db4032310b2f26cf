"""A search over position and heading with the true footprint, for places too tight to turn in."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.footprint import Footprint, extents, outline
from cedrnav_core.geometry.grid import (
    NOWHERE,
    UNREACHED,
    Grid,
    cell_at,
    distance_grid,
    sample,
    travel_times,
)
from cedrnav_core.geometry.planar import Point, Pose, along_arc, length, to_outer, wrap_angle
from cedrnav_core.geometry.points import box_round, thinned
from cedrnav_core.navigation.guidance.route import Bulk, slowness_of
from cedrnav_core.support.compiled import Array, floats, kernel

MARGIN_M = 0.022
MAX_EXPANSIONS = 9000  # about 30 ms
_HEADINGS = 72
_COMFORT_M = 0.15
_GREED = 2.0
_SWITCH_COST = 3.0  # in strides
# Direction of travel, and headings turned. Reversing comes last, so that it can be left out.
_MOVES = ((1, 0), (1, 1), (1, -1), (0, 1), (0, -1), (-1, 0), (-1, 1), (-1, -1))


class Hull(NamedTuple):
    """A footprint as the search samples it."""

    outline_m: Array  # (N, 2), evenly spaced
    spacing_m: float
    middle_y_m: float  # the line that must pass through the middle of a gap
    resolution_m: float
    reverses: bool


class Target(NamedTuple):
    place: Point
    tolerance_m: float
    heading_rad: float
    heading_tolerance_rad: float  # π for any heading
    offset_y_m: float  # which point of the body must get there


def hull_of(footprint: Footprint, reverses: bool) -> Hull:
    corners_m = outline(footprint)
    closed_m = np.vstack([corners_m, corners_m[:1]])
    along_m = np.append(0, np.cumsum(np.hypot(*np.diff(closed_m, axis=0).T)))
    scale = max(footprint.turning_radius_m / 0.8, 1.0)
    at_m = np.union1d(np.arange(0, along_m[-1], 0.02 * scale), along_m)
    outline_m = floats(np.column_stack([np.interp(at_m, along_m, column) for column in closed_m.T]))
    _, _, left_m, right_m = extents(footprint).tolist()
    resolution_m = min(max(footprint.turning_radius_m / 12, 0.03), 0.05 * scale)
    return Hull(outline_m, 0.02 * scale, (left_m - right_m) / 2, resolution_m, reverses)


@kernel
def search(
    points_m: Array, via_m: Array, start: Pose, target: Target, hull: Hull, bulk: Bulk
) -> Array:
    """Rows of x, y, yaw, the direction of the move that led there, and the gap. None on failure.

    It stays near the places `via_m`.
    """
    low, high = box_round(via_m, start[:2], target.place, 2 * bulk.radius_m + 0.5)
    gaps = distance_grid(points_m, low, high, hull.spacing_m, 2.2 * _COMFORT_M)
    coarse = distance_grid(
        points_m[thinned(points_m, 0.05)], low, high, hull.resolution_m, bulk.radius_m + 0.3
    )
    slowness = slowness_of(coarse, bulk, 0.45 * bulk.half_width_m)
    slowness.values[:] = np.sqrt(slowness.values)
    to_go = travel_times(slowness, target.place, UNREACHED, NOWHERE)
    border = int(bulk.radius_m / hull.resolution_m)
    columns, rows = to_go.values.shape
    visited = np.zeros((columns, rows, _HEADINGS), np.bool_)

    stride_m, turn_rad = 1.5 * hull.resolution_m, math.tau / _HEADINGS
    nodes, count = np.empty((MAX_EXPANSIONS * len(_MOVES) + 1, 7)), 1  # a result row, cost, parent
    _store(nodes, 0, start, 1, _gap(gaps, hull, start), 0.0, -1)
    queue, expansions = [(0.0, 0)], 0
    while queue and expansions < MAX_EXPANSIONS:
        node = heapq.heappop(queue)[1]
        pose, (direction, gap_m, cost) = (
            (nodes[node, 0], nodes[node, 1], nodes[node, 2]),
            nodes[node, 3:6],
        )
        if _is_at(target, pose):
            return _trace(nodes, node)
        i, j = cell_at(to_go, pose[0], pose[1])
        heading = round((pose[2] - start[2]) / turn_rad) % _HEADINGS
        if visited[i, j, heading] or min(i, j, columns - 1 - i, rows - 1 - j) < border:
            continue
        visited[i, j, heading], expansions = True, expansions + 1
        for move in range(len(_MOVES) if hull.reverses else 5):
            way, turns = _MOVES[move]
            reached = along_arc(pose, way * stride_m, turns * turn_rad)
            i, j = cell_at(to_go, reached[0], reached[1])
            if visited[i, j, (heading + turns) % _HEADINGS]:
                continue
            sweep_m = abs(way) * stride_m + abs(turns) * turn_rad * bulk.radius_m
            next_gap_m = least_m = _gap(gaps, hull, reached)
            wanted_m = max(
                min(MARGIN_M, gap_m - 0.001), 0.003
            )  # a start may be closer than the margin
            parts = (
                math.ceil(sweep_m / (2 * MARGIN_M))
                if gap_m + next_gap_m < sweep_m + MARGIN_M
                else 1
            )
            for part in range(1, parts if next_gap_m >= wanted_m else 0):
                between = along_arc(
                    pose, way * stride_m * part / parts, turns * turn_rad * part / parts
                )
                least_m = min(least_m, _gap(gaps, hull, between))
            if least_m < wanted_m:
                continue
            effort_m = (
                stride_m * (2.5 if way < 0 else way) + 0.5 * abs(turns) * turn_rad * bulk.radius_m
            )
            next_cost = cost + effort_m * (1 + 4 * (1 - least_m / _COMFORT_M) ** 3)
            next_cost += _SWITCH_COST * stride_m * (way != direction and node > 0)
            _store(nodes, count, reached, way, least_m, next_cost, node)
            heapq.heappush(
                queue, (next_cost + _GREED * _estimate(to_go, hull, bulk, target, reached), count)
            )
            count += 1
    return np.empty((0, 5))


@kernel
def _gap(gaps: Grid, hull: Hull, pose: Pose) -> float:
    """Up to the comfortable gap. Where one sample has room, its neighbours are skipped."""
    cos, sin, least_m, k = math.cos(pose[2]), math.sin(pose[2]), _COMFORT_M, 0
    while k < len(hull.outline_m):
        x, y = hull.outline_m[k, 0], hull.outline_m[k, 1]
        gap_m = sample(gaps, pose[0] + cos * x - sin * y, pose[1] + sin * x + cos * y)
        least_m = min(least_m, gap_m)
        k += 1 + int((gap_m - least_m) / hull.spacing_m)
    return least_m


@kernel
def _estimate(to_go: Grid, hull: Hull, bulk: Bulk, target: Target, pose: Pose) -> float:
    """The cost to go of the body's middle, and more if its nose points the wrong way."""
    reach_m = 0.6 * bulk.radius_m
    x, y = to_outer(pose, 0.0, target.offset_y_m)
    if length(x - target.place[0], y - target.place[1]) < 2 * target.tolerance_m:
        error_rad = max(
            abs(wrap_angle(pose[2] - target.heading_rad)) - target.heading_tolerance_rad, 0.0
        )
        return length(x - target.place[0], y - target.place[1]) + 0.1 * bulk.radius_m * error_rad
    middle = sample(to_go, x, y)
    x, y = to_outer(pose, reach_m, hull.middle_y_m)
    misled = min(max(sample(to_go, x, y) + 1.8 * reach_m - middle, 0.0), 5 * reach_m)
    return middle + 0.5 * misled * min(middle / (2 * reach_m), 1.0)


@kernel
def _is_at(target: Target, pose: Pose) -> bool:
    x, y = to_outer(pose, 0.0, target.offset_y_m)
    is_near = length(x - target.place[0], y - target.place[1]) <= target.tolerance_m
    return is_near and abs(wrap_angle(pose[2] - target.heading_rad)) <= target.heading_tolerance_rad


@kernel
def _store(
    nodes: Array, node: int, pose: Pose, direction: int, gap_m: float, cost: float, parent: int
) -> None:
    nodes[node, 0], nodes[node, 1], nodes[node, 2] = pose
    nodes[node, 3], nodes[node, 4], nodes[node, 5], nodes[node, 6] = direction, gap_m, cost, parent


@kernel
def _trace(nodes: Array, node: int) -> Array:
    order = [node]
    while nodes[order[-1], 6] >= 0:
        order.append(int(nodes[order[-1], 6]))
    plan = np.empty((len(order), 5))
    for row in range(len(order)):
        for column in range(5):
            plan[row, column] = nodes[order[-1 - row], column]
    return plan
