"""A search over position and heading with the true footprint, for places too tight to turn in."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.grid import (
    NOWHERE,
    UNREACHED,
    Grid,
    cell_at,
    distance_grid,
    sample,
    travel_times,
)
from cedrnav_core.geometry.planar import Point, Pose, along_arc, clamp, length, to_outer, wrap_angle
from cedrnav_core.geometry.points import box_round, thinned
from cedrnav_core.navigation.guidance.centring import centre
from cedrnav_core.navigation.guidance.hull import COMFORT_M, Hull, discomfort, gap_at
from cedrnav_core.navigation.guidance.route import Bulk, slowness_of
from cedrnav_core.support.compiled import Array, kernel

_LEAST_GAP_M = 0.016
_CHECK_EVERY_M = 0.025
MAX_EXPANSIONS = 9000  # about 30 ms
_HEADINGS = 72
_RETRIES = ((1.5, 0.012), (1.3, 0.02), (1.1, 0.026), (1.0, 0.016), (2.5, 0.022))  # greed, margin
_SWITCH_COST = 3.0  # in strides
# Direction of travel, and headings turned. Reversing comes last, so that it can be left out.
_MOVES = ((1, 0), (1, 1), (1, -1), (0, 1), (0, -1), (-1, 0), (-1, 1), (-1, -1))


class Target(NamedTuple):
    place: Point
    tolerance_m: float
    heading_rad: float
    heading_tolerance_rad: float  # π for any heading
    offset_y_m: float  # which point of the body must get there


@kernel
def search(
    points_m: Array,
    via_m: Array,
    start: Pose,
    target: Target,
    hull: Hull,
    bulk: Bulk,
    retry: int,
    blur_m: float,
) -> Array:
    """Rows of x, y, yaw, the direction of the move that led there, and the gap. None on failure.

    It stays near the places `via_m`. Each `retry` is less greedy, and wants more room.
    Gaps are measured from `blur_m` outside the body.
    """
    greed, margin_m = _RETRIES[retry % len(_RETRIES)]
    low, high = box_round(via_m, start[:2], target.place, 2 * bulk.radius_m + 0.5)
    gaps = distance_grid(points_m, low, high, hull.spacing_m, 2.2 * COMFORT_M + blur_m)
    if blur_m:  # less of it where the body is that close already, or it could not leave
        gaps.values[:] -= clamp(gap_at(gaps, hull, start) - _LEAST_GAP_M, 0.0, blur_m)
    coarse = distance_grid(
        points_m[thinned(points_m, 0.05)], low, high, hull.resolution_m, bulk.radius_m + 0.3
    )
    slowness = slowness_of(coarse, bulk, 0.45 * bulk.half_width_m)
    for i in range(slowness.values.shape[0]):
        for j in range(slowness.values.shape[1]):
            slowness.values[i, j] **= 0.75
    to_go = travel_times(slowness, target.place, UNREACHED, NOWHERE)
    border = int(bulk.radius_m / hull.resolution_m)
    columns, rows = to_go.values.shape
    visited = np.zeros((columns, rows, _HEADINGS), np.bool_)

    stride_m, turn_rad = 1.5 * hull.resolution_m, math.tau / _HEADINGS
    nodes, count = np.empty((MAX_EXPANSIONS * len(_MOVES) + 1, 7)), 1  # a result row, cost, parent
    _store(nodes, 0, start, 1, gap_at(gaps, hull, start), 0.0, -1)
    queue, expansions = [(0.0, 0)], 0
    while queue and expansions < MAX_EXPANSIONS:
        node = heapq.heappop(queue)[1]
        pose, (direction, gap_m, cost) = (
            (nodes[node, 0], nodes[node, 1], nodes[node, 2]),
            nodes[node, 3:6],
        )
        if _is_at(target, pose):
            plan = _trace(nodes, node)
            centre(plan, gaps, hull, stride_m)
            return plan if plan[:, 4].min() >= min(_LEAST_GAP_M, plan[0, 4] - 0.005) else plan[:0]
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
            next_gap_m = least_m = gap_at(gaps, hull, reached)
            wanted_m = margin_m
            if retry == 0 or way <= 0:  # a start may be closer than the margin
                wanted_m = max(min(margin_m, gap_m - 0.001), 0.003)
            parts = (
                math.ceil(sweep_m / _CHECK_EVERY_M)
                if gap_m + next_gap_m < sweep_m + margin_m
                else 1
            )
            for part in range(1, parts if next_gap_m >= wanted_m else 0):
                between = along_arc(
                    pose, way * stride_m * part / parts, turns * turn_rad * part / parts
                )
                least_m = min(least_m, gap_at(gaps, hull, between))
            if least_m < wanted_m:
                continue
            effort_m = (
                stride_m * (4 if way < 0 else way) + 0.5 * abs(turns) * turn_rad * bulk.radius_m
            )
            next_cost = cost + effort_m * (1 + discomfort(least_m))
            next_cost += _SWITCH_COST * stride_m * (way != direction and node > 0)
            _store(nodes, count, reached, way, least_m, next_cost, node)
            heapq.heappush(
                queue, (next_cost + greed * _estimate(to_go, hull, bulk, target, reached), count)
            )
            count += 1
    return np.empty((0, 5))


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
    misled = min(max(sample(to_go, x, y) + 2.5 * reach_m - middle, 0.0), 5 * reach_m)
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
