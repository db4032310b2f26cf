"""The cheapest way to the goal through what is remembered. What was never seen counts as free."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.footprint import Footprint, extents
from cedrnav_core.geometry.grid import UNREACHED, Grid, cell_at, distance_grid, travel_times
from cedrnav_core.geometry.planar import Point, clamp, length
from cedrnav_core.geometry.points import box_round, thinned
from cedrnav_core.support.compiled import Array, kernel

_COMFORT_M = 0.3
_FARTHEST_GOAL_M = 15.0  # a goal beyond is planned for at the edge of what is remembered


class Bulk(NamedTuple):
    """How much room a body takes, as a route sees it."""

    half_width_m: float
    radius_m: float
    tight_m: float  # with less clearance than this, the policy leaves it to a manoeuvre
    cell_m: float
    blur_m: float  # included in the rest, but given up in a gap that is the only way


def bulk_of(footprint: Footprint, blur_m: float) -> Bulk:
    half_width_m = float(extents(footprint)[2:].mean()) + blur_m
    radius_m = footprint.turning_radius_m + blur_m
    cell_m = min(max(0.65 * half_width_m, 0.07), max(0.1, radius_m / 8))
    return Bulk(half_width_m, radius_m, max(radius_m - 0.03, half_width_m + 0.06), cell_m, blur_m)


@kernel
def plan_route(points_m: Array, start: Point, goal: Point, bulk: Bulk) -> Array:
    """Points a cell apart, from the start to the goal or as near it as fits. None if no way."""
    cap_m, cell_m = bulk.radius_m + _COMFORT_M, bulk.cell_m
    to_goal_m = length(goal[0] - start[0], goal[1] - start[1]) + 1e-9
    dx, dy = (goal[0] - start[0]) / to_goal_m, (goal[1] - start[1]) / to_goal_m
    near_m = min(to_goal_m, _FARTHEST_GOAL_M)
    low, high = box_round(
        points_m, start, (start[0] + dx * near_m, start[1] + dy * near_m), cap_m + 4 * cell_m
    )
    to_edge_x = ((high[0] if dx > 0 else low[0]) - start[0]) / dx if dx != 0 else math.inf
    to_edge_y = ((high[1] if dy > 0 else low[1]) - start[1]) / dy if dy != 0 else math.inf
    along_m = min(to_goal_m, min(to_edge_x, to_edge_y) - 3 * cell_m)
    end = (start[0] + dx * along_m, start[1] + dy * along_m)

    clearance = distance_grid(points_m[thinned(points_m, 0.7 * cell_m)], low, high, cell_m, cap_m)
    least_m = max(bulk.half_width_m - bulk.blur_m - 0.45 * cell_m, 0.75 * cell_m)
    slowness = slowness_of(clearance, bulk, least_m)
    _open_round(slowness, clearance, start, bulk.radius_m)
    _open_round(slowness, clearance, end, bulk.radius_m)
    source = _nearest_open(slowness, end)
    return _descend(travel_times(slowness, source, UNREACHED, start), start)


@kernel
def slowness_of(clearance: Grid, bulk: Bulk, least_m: float) -> Grid:
    """What a metre costs: 1 in comfort, 3 where the body can just turn, more in a squeeze."""
    rooms_m, values = clearance.values.ravel(), np.empty_like(clearance.values)
    costs = values.ravel()
    for i in range(len(costs)):
        discomfort = clamp((bulk.radius_m + _COMFORT_M - rooms_m[i]) / _COMFORT_M, 0.0, 1.0)
        depth = max(bulk.radius_m - rooms_m[i], 0.0) / bulk.radius_m
        overlap = max(bulk.half_width_m + 0.02 - rooms_m[i], 0.0) / bulk.cell_m
        cost = 1 + 2 * discomfort**2 + 5 * depth + 15 * overlap
        costs[i] = cost if rooms_m[i] >= least_m else math.inf
    return Grid(values, clearance.x0_m, clearance.y0_m, clearance.cell_m)


@kernel
def _open_round(slowness: Grid, clearance: Grid, place: Point, radius_m: float) -> None:
    """Where the robot stands, or must stand, it may be nearer to things than a route should go."""
    at_i, at_j = cell_at(clearance, place[0], place[1])
    least_m = max(clearance.values[at_i, at_j] - 1e-4, 0.55 * clearance.cell_m)
    reach = int(radius_m / clearance.cell_m) + 1
    for i in range(max(at_i - reach, 0), min(at_i + reach + 1, clearance.values.shape[0])):
        for j in range(max(at_j - reach, 0), min(at_j + reach + 1, clearance.values.shape[1])):
            if clearance.values[i, j] >= least_m:
                slowness.values[i, j] = min(slowness.values[i, j], 30.0)


@kernel
def _nearest_open(slowness: Grid, place: Point) -> Point:
    at_i, at_j = cell_at(slowness, place[0], place[1])
    if slowness.values[at_i, at_j] < math.inf:
        return place
    best, nearest = place, math.inf
    for i in range(max(at_i - 20, 1), min(at_i + 21, slowness.values.shape[0] - 1)):
        for j in range(max(at_j - 20, 1), min(at_j + 21, slowness.values.shape[1] - 1)):
            if slowness.values[i, j] < math.inf and length(i - at_i, j - at_j) < nearest:
                nearest = length(i - at_i, j - at_j)
                best = (slowness.x0_m + i * slowness.cell_m, slowness.y0_m + j * slowness.cell_m)
    return best


@kernel
def _descend(times: Grid, start: Point) -> Array:
    """Follow the gradient where it leads downhill, and else step to the lowest neighbour."""
    t, cell_m = times.values, times.cell_m
    (x, y), (i, j) = start, cell_at(times, start[0], start[1])
    if t[i, j] >= UNREACHED:
        return np.empty((0, 2))
    route_m, count = np.empty((2 * int(t[i, j] / cell_m) + 8, 2)), 0
    while count < len(route_m):
        route_m[count, 0], route_m[count, 1] = x, y
        count += 1
        di = -1 if t[i - 1, j] < t[i + 1, j] else 1
        dj = -1 if t[i, j - 1] < t[i, j + 1] else 1
        fall_x, fall_y = max(t[i, j] - t[i + di, j], 0.0), max(t[i, j] - t[i, j + dj], 0.0)
        if fall_x + fall_y == 0:
            break
        stride = cell_m / length(fall_x, fall_y)
        x, y = x + di * fall_x * stride, y + dj * fall_y * stride
        next_i, next_j = cell_at(times, x, y)
        if not t[next_i, next_j] < t[i, j]:
            next_i, next_j = (i + di, j) if fall_x > fall_y else (i, j + dj)
            x, y = times.x0_m + next_i * cell_m, times.y0_m + next_j * cell_m
        i, j = next_i, next_j
    return route_m[:count]
