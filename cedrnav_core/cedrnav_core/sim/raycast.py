"""Exact ray casting. Each shape is tested only against the beams that it spans."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.planar import Point, Pose, length, to_local, wrap_angle
from cedrnav_core.sim.world import World
from cedrnav_core.support.compiled import Array, kernel


class Fan(NamedTuple):
    """Evenly spaced beams, anticlockwise, in the sensor's frame."""

    first_rad: float
    step_rad: float
    cos: Array
    sin: Array


def fan(fov_rad: float, beams: int, offset_rad: float = 0.0) -> Fan:
    all_round = fov_rad > math.tau - 1e-6
    step_rad = fov_rad / (beams if all_round else beams - 1)
    angles = offset_rad - fov_rad / 2 + step_rad * np.arange(beams)
    return Fan(float(angles[0]), step_rad, np.cos(angles), np.sin(angles))


@kernel
def cast(world: World, pose: Pose, beams: Fan, range_max_m: float) -> Array:
    """The range along each beam from `pose`; inf where nothing is within `range_max_m`."""
    ranges = np.full(len(beams.cos), range_max_m)
    circles, shapes = world.group_circles, world.shapes
    to_groups_m = np.empty(len(circles))
    for group in range(len(circles)):
        to_centre_m = length(circles[group, 0] - pose[0], circles[group, 1] - pose[1])
        to_groups_m[group] = to_centre_m - circles[group, 2]
    # Nearer groups go first, in rings of doubling size, so that they hide the farther ones.
    inner_m, outer_m = -math.inf, 1.0
    while inner_m < range_max_m:
        for group in range(len(circles)):
            if not inner_m <= to_groups_m[group] < min(outer_m, range_max_m):
                continue
            centre = to_local(pose, circles[group, 0], circles[group, 1])
            if _is_hidden(ranges, beams, centre, circles[group, 2]):
                continue
            for i in range(world.group_starts[group], world.group_starts[group + 1]):
                a = to_local(pose, shapes[i, 0], shapes[i, 1])
                if shapes[i, 4] > 0:
                    _hit_disc(ranges, beams, a, shapes[i, 4])
                else:
                    _hit_segment(ranges, beams, a, to_local(pose, shapes[i, 2], shapes[i, 3]))
        inner_m, outer_m = outer_m, 2 * outer_m
    for beam in range(len(ranges)):
        if ranges[beam] >= range_max_m:
            ranges[beam] = math.inf
    return ranges


@kernel
def _spanned(
    beams: Fan, from_rad: float, span_rad: float
) -> tuple[tuple[int, int], tuple[int, int]]:
    """The beams within an arc, as two index ranges, since the arc may pass the fan's seam."""
    start_rad = wrap_angle(from_rad - beams.first_rad - math.pi - 1e-9) + math.pi
    end_rad, count = start_rad + span_rad + 2e-9, len(beams.cos)
    stop = min(math.floor(end_rad / beams.step_rad) + 1, count)
    wrapped_stop = min(math.floor((end_rad - math.tau) / beams.step_rad) + 1, count)
    return (math.ceil(start_rad / beams.step_rad), stop), (0, wrapped_stop)


@kernel
def _arc_of_disc(centre: Point, radius_m: float) -> tuple[float, float]:
    sine = radius_m / length(centre[0], centre[1])
    half_rad = math.asin(sine) if sine < 1 else math.pi
    return math.atan2(centre[1], centre[0]) - half_rad, 2 * half_rad


@kernel
def _is_hidden(ranges: Array, beams: Fan, centre: Point, radius_m: float) -> bool:
    nearest_m = length(centre[0], centre[1]) - radius_m
    from_rad, span_rad = _arc_of_disc(centre, radius_m)
    for start, stop in _spanned(beams, from_rad, span_rad):
        for beam in range(start, stop):
            if ranges[beam] > nearest_m:
                return False
    return True


@kernel
def _hit_disc(ranges: Array, beams: Fan, centre: Point, radius_m: float) -> None:
    tangent_squared = centre[0] ** 2 + centre[1] ** 2 - radius_m**2
    from_rad, span_rad = _arc_of_disc(centre, radius_m)
    for start, stop in _spanned(beams, from_rad, span_rad):
        for beam in range(start, stop):
            along_m = centre[0] * beams.cos[beam] + centre[1] * beams.sin[beam]
            hit_m = along_m - math.sqrt(max(along_m**2 - tangent_squared, 0.0))
            ranges[beam] = min(ranges[beam], max(hit_m, 0.0))


@kernel
def _hit_segment(ranges: Array, beams: Fan, a: Point, b: Point) -> None:
    area = a[0] * b[1] - a[1] * b[0]
    if abs(area) < 1e-9:  # edge on
        return
    if area < 0:
        a, b, area = b, a, -area
    span_rad = math.atan2(area, a[0] * b[0] + a[1] * b[1])
    ex, ey = b[0] - a[0], b[1] - a[1]
    for start, stop in _spanned(beams, math.atan2(a[1], a[0]), span_rad):
        for beam in range(start, stop):
            hit_m = area / abs(beams.cos[beam] * ey - beams.sin[beam] * ex)
            ranges[beam] = min(ranges[beam], hit_m)
