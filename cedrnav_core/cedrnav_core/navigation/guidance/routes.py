"""The current route, replanned when it gets old or something new is in its way."""

import math
from dataclasses import dataclass

import numpy as np

from cedrnav_core.geometry.planar import Point, length
from cedrnav_core.geometry.points import NO_POINTS, clearance_of_line, clearances, within
from cedrnav_core.navigation.guidance.route import Bulk, plan_route
from cedrnav_core.support.compiled import Array, kernel

_REPLAN_AFTER_S = 1.0
_REPLAN_NO_SOONER_S = 0.15
_CLOSURE_KEPT_S = 150.0
_MAX_CLOSURES = 200


@dataclass(frozen=True)
class Stretch:
    """The next few metres of the route."""

    places_m: Array  # (N, 2), a cell apart
    room_m: Array  # (N,): the clearance at each
    nearby_m: Array  # the obstacles round them
    ends_at_goal: bool
    left_m: float  # the length of the whole route


class Routes:
    def __init__(self, bulk: Bulk) -> None:
        self._bulk = bulk
        self._route_m, self._planned_room_m = NO_POINTS, np.empty(0)
        self._goal, self._planned_s = (math.inf, math.inf), -math.inf
        self._closures = np.empty((0, 4))  # x, y, the clearance there, and when it was closed
        self._length = math.ceil((3.0 + 6 * bulk.radius_m) / bulk.cell_m)

    def close(self, place: Array, room_m: float, now_s: float) -> None:
        """Keep routes off a place that the body could not pass, until it gets wider."""
        self._closures = np.vstack([self._closures[-_MAX_CLOSURES:], [*place, room_m, now_s]])
        self._planned_s = -math.inf

    def ahead(
        self, now_s: float, start: Point, goal: Point, static_m: Array, passing_m: Array
    ) -> Stretch | None:
        """None if there is no way. `passing_m` are points to go round only if that is possible."""
        bulk = self._bulk
        nearby_m = within(static_m, start, (self._length + 2) * bulk.cell_m + bulk.radius_m + 0.3)
        if len(self._route_m):
            passed, offset_m = _nearest(self._route_m[: self._length], start)
            self._route_m, self._planned_room_m = (
                self._route_m[passed:],
                self._planned_room_m[passed:],
            )
            room_m = clearances(nearby_m, self._route_m[: self._length])
            spoilt = offset_m > 0.3 or _has_narrowed(room_m, self._planned_room_m, bulk.radius_m)
        else:
            spoilt = False
        age_s = now_s - self._planned_s
        spoilt = spoilt or math.dist(goal, self._goal) > 0.2 or len(passing_m) > 0
        if age_s > _REPLAN_AFTER_S or (spoilt and age_s > _REPLAN_NO_SOONER_S):
            self._replan(now_s, start, goal, static_m, passing_m)
            self._planned_room_m = room_m = clearances(nearby_m, self._route_m[: self._length])
        if len(self._route_m) == 0:
            return None
        left_m = len(self._route_m) * bulk.cell_m + math.dist(self._route_m[-1], goal)
        return Stretch(
            self._route_m[: self._length],
            room_m,
            nearby_m,
            len(self._route_m) <= self._length,
            left_m,
        )

    def _replan(
        self, now_s: float, start: Point, goal: Point, static_m: Array, passing_m: Array
    ) -> None:
        self._goal, self._planned_s = goal, now_s
        if len(self._closures):
            places_m = self._closures[:, :2].copy()
            holds = clearances(static_m, places_m) < self._closures[:, 2] + 0.05
            holds &= (now_s - self._closures[:, 3] < _CLOSURE_KEPT_S) & (
                np.hypot(*(places_m - start).T) < 25
            )
            self._closures = self._closures[holds]
        points_m = np.concatenate([static_m, self._closures[:, :2]])
        for avoided_m in [np.concatenate([points_m, passing_m]), points_m][len(passing_m) == 0 :]:
            if clearance_of_line(avoided_m, start, goal) > self._bulk.radius_m + 0.2:
                self._route_m = _straight(start, goal, self._bulk.cell_m, 2 * self._length)
            else:
                self._route_m = plan_route(avoided_m, start, goal, self._bulk)
            if len(self._route_m):
                return


@kernel
def _nearest(places_m: Array, to: Point) -> tuple[int, float]:
    nearest, least_m = 0, math.inf
    for k in range(len(places_m)):
        distance_m = length(places_m[k, 0] - to[0], places_m[k, 1] - to[1])
        if distance_m < least_m:
            nearest, least_m = k, distance_m
    return nearest, least_m


@kernel
def _has_narrowed(room_m: Array, planned_m: Array, radius_m: float) -> bool:
    has_narrowed = False
    for k in range(len(planned_m)):
        has_narrowed |= room_m[k] < min(planned_m[k], radius_m + 0.1) - 0.05
    return has_narrowed


@kernel
def _straight(start: Point, goal: Point, spacing_m: float, most: int) -> Array:
    steps = max(math.ceil(math.hypot(goal[0] - start[0], goal[1] - start[1]) / spacing_m), 1)
    route_m = np.empty((min(steps, most) + 1, 2))
    for k in range(len(route_m)):
        route_m[k, 0] = start[0] + (goal[0] - start[0]) * k / steps
        route_m[k, 1] = start[1] + (goal[1] - start[1]) * k / steps
    return route_m
