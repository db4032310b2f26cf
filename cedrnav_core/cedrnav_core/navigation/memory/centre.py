"""Where the base really turns about, from how the view shifts sideways in turns.

Wheel odometry follows that point, and cannot tell that the YAML puts it elsewhere in the body.
Left alone, the error moves remembered walls by up to twice the offset.
"""

import math

import numpy as np

from cedrnav_core.geometry.planar import (
    Point,
    Pose,
    clamp,
    length,
    points_to_outer,
    relative,
    to_local,
)
from cedrnav_core.navigation.views import View
from cedrnav_core.sensing.sweep import RAY_RAD, RAYS, Sweep, bearings_in, point_on_ray, ray_of
from cedrnav_core.support.compiled import Array, inlined, kernel

_TURN_RAD = (0.15, 0.6)
_LONGEST_S = 1.0
_SAMPLES, _RANGE_M, _CHORD_M = 100, 5.0, 0.06
_SYSTEMATIC_M = 0.004
_PRIOR_M, _LEAST_M, _MOST_M = 0.04, 0.04, 0.2
_KEPT = 0.97


class TurningCentre:
    def __init__(self) -> None:
        # Ahead of the stated drive centre, and zero unless clear: what odometry hides, and shows.
        self._hidden_m = self._shown_m = 0.0
        self._earlier: dict[str, View] = {}
        self._weight = self._sum_m = 0.0
        self._levers = self._shown_sum_m = 0.0

    @property
    def ahead_m(self) -> float:
        return self._hidden_m + self._shown_m

    def slip_m(self, from_yaw: float, to_yaw: float) -> Point:
        """How far the body moves in a turn without odometry showing it."""
        dx, dy = math.cos(from_yaw) - math.cos(to_yaw), math.sin(from_yaw) - math.sin(to_yaw)
        return self._hidden_m * dx, self._hidden_m * dy

    def learn(self, view: View) -> None:
        before = self._earlier.setdefault(view.sensor, view)
        motion = relative(before.pose, view.pose)
        is_recent = view.taken_s - before.taken_s < _LONGEST_S
        if is_recent and abs(motion[2]) < _TURN_RAD[0]:
            return
        self._earlier[view.sensor] = view
        if not (is_recent and abs(motion[2]) < _TURN_RAD[1]):
            return
        aside_m, variance_m2 = sideways_error(before.sweep, view.sweep.points_m, motion)
        variance_m2 += before.sweep.lean_m**2 + view.sweep.lean_m**2
        lever = -2 * math.sin(motion[2] / 2)
        weight = lever / (variance_m2 + _SYSTEMATIC_M**2)
        self._weight = _KEPT * self._weight + weight * lever
        self._sum_m = _KEPT * self._sum_m + weight * aside_m
        weight = self._weight + _PRIOR_M**-2
        ahead_m = clamp(self._sum_m / weight, -_MOST_M, _MOST_M)
        self._hidden_m = ahead_m if abs(ahead_m) > max(_LEAST_M, 3 / math.sqrt(weight)) else 0.0
        if math.hypot(*motion[:2]) < _MOST_M * abs(lever):  # on the move, a bend looks the same
            shown_m = to_local((0.0, 0.0, motion[2] / 2), *motion[:2])[1]
            self._levers = _KEPT * self._levers + lever**2
            self._shown_sum_m = _KEPT * self._shown_sum_m + lever * shown_m
            ahead_m = self._shown_sum_m / self._levers
            self._shown_m = ahead_m if abs(ahead_m) > 1.5 * _LEAST_M else 0.0


@kernel
def sideways_error(before: Sweep, points_m: Array, motion: Pose) -> tuple[float, float]:
    """The shift to the left that lays points on the earlier sweep, and its variance.

    Errors in travel and turn are fitted too, or late readings and skids would pass for it.
    """
    turn_rad, stride = motion[2], max(len(points_m) // _SAMPLES, 1)
    cos, sin = math.cos(turn_rad / 2), math.sin(turn_rad / 2)
    placed_m = points_to_outer(motion, points_m[::stride].copy())
    is_on = _rays_on_surfaces(before)
    ahead_m = aside_m = extra_rad = variance_m2 = 0.0
    for gate_m in (0.12, 0.06, 0.04):
        used, tried, squares_m2 = 0, 0, 0.0
        sums = np.zeros((3, 4))  # normal equations: turn, ahead, aside
        sums[0, 0], sums[1, 1], sums[2, 2] = 0.1, 0.5, 0.02
        for i in range(len(placed_m)):
            dx, dy = placed_m[i, 0] - motion[0], placed_m[i, 1] - motion[1]
            x = placed_m[i, 0] + ahead_m * cos - aside_m * sin - extra_rad * dy
            y = placed_m[i, 1] + ahead_m * sin + aside_m * cos + extra_rad * dx
            nx, ny, off_m = _surface_at(before, is_on, x, y)
            if off_m < math.inf:
                tried, squares_m2 = tried + 1, squares_m2 + min(abs(off_m), 0.08) ** 2
            if abs(off_m) < gate_m:
                row = (ny * dx - nx * dy, nx * cos + ny * sin, ny * cos - nx * sin, -off_m)
                for a in range(3):
                    for b in range(4):
                        sums[a, b] += row[a] * row[b]
                used += 1
        if used < max(15, 0.7 * tried):
            return 0.0, math.inf
        for pivot in range(3):
            for a in range(3):
                share = sums[a, pivot] / sums[pivot, pivot] * (a != pivot)
                for b in range(4):
                    sums[a, b] -= share * sums[pivot, b]
        extra_rad += sums[0, 3] / sums[0, 0]
        ahead_m += sums[1, 3] / sums[1, 1]
        aside_m += sums[2, 3] / sums[2, 2]
        # Noise also tilts the normals, which overstates what they tell; a wrong turn blurs it too.
        variance_m2 = 3 * squares_m2 / tried / sums[2, 2] + extra_rad**2
    return aside_m, variance_m2


@kernel
def _rays_on_surfaces(sweep: Sweep) -> Array:
    """At the edge of a camera's view, rays end on the floor, along a line that turns with it."""
    is_on = np.zeros(RAYS, np.bool_)
    rays, ranges_m = bearings_in(sweep, (0.0, 0.0, 0.0), sweep.points_m)
    for i in range(len(rays)):
        for offset in range(-2, 3):  # a coarse beam covers several rays
            ray = (rays[i] + offset) % RAYS
            is_on[ray] |= abs(sweep.reach_m[ray] - ranges_m[i]) < _CHORD_M
    return is_on & sweep.answered


@inlined
def _surface_at(sweep: Sweep, is_on: Array, x: float, y: float) -> tuple[float, float, float]:
    """The normal of the flat surface on a point's bearing, and its distance; inf if none."""
    dx, dy = x - sweep.origin_m[0], y - sweep.origin_m[1]
    ray, range_m = ray_of(dx, dy), length(dx, dy)
    half = int(min(_CHORD_M / (range_m * RAY_RAD), 20.0)) + 1
    first, last = ray - half, (ray + half) % RAYS
    if range_m > _RANGE_M or not (is_on[first] and is_on[last]):
        return 0.0, 0.0, math.inf
    ax, ay = point_on_ray(sweep.origin_m, first, sweep.reach_m[first])
    bx, by = point_on_ray(sweep.origin_m, last, sweep.reach_m[last])
    chord_m = length(bx - ax, by - ay)
    if chord_m > 5 * half * RAY_RAD * range_m:
        return 0.0, 0.0, math.inf
    # The middle ray's own noise is independent of the normal's, which keeps the fit unbiased.
    nx, ny = (ay - by) / chord_m, (bx - ax) / chord_m
    mx, my = point_on_ray(sweep.origin_m, ray, sweep.reach_m[ray])
    return nx, ny, nx * (x - mx) + ny * (y - my) if is_on[ray] else math.inf
