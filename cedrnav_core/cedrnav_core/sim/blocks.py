"""Boxes with heights: tables to pass under, kerbs to step over, and pits."""

import math

import numpy as np

from cedrnav_core.geometry.footprint import rectangle
from cedrnav_core.geometry.planar import Pose, points_to_outer, to_local
from cedrnav_core.geometry.polar import bearing_of
from cedrnav_core.sim.raycast import Fan
from cedrnav_core.sim.world import World, build_world, segments
from cedrnav_core.support.compiled import Array, kernel

# A block is a row: x, y, yaw, half length, half width, bottom, top. A pit has its top below 0.
NO_BLOCKS = np.empty((0, 7))
_RAYS_AT_ONCE = 512  # few enough to stay in the processor's cache


def with_blocks(world: World, blocks: Array, chosen: Array) -> World:
    """The world with the outlines of the chosen blocks added."""
    outlines = [segments(outline_of(block)) for block in blocks[chosen]]
    return build_world(world.shapes, *outlines) if outlines else world


def outline_of(block: Array) -> Array:
    x, y, yaw, half_length, half_width = block[:5].tolist()
    return points_to_outer(
        (x, y, yaw), rectangle(half_length, half_length, half_width, half_width).corners_m
    )


def in_the_way(blocks: Array, step_height_m: float, height_m: float) -> Array:
    bottom, top = blocks[:, 5], blocks[:, 6]
    return (top < -step_height_m) | ((top > step_height_m) & (bottom < height_m))


def at_height(blocks: Array, z_m: float) -> Array:
    return (blocks[:, 5] <= z_m) & (z_m < blocks[:, 6])


@kernel
def cast_in_space(
    walls_m: Array,
    columns: Fan,
    blocks: Array,
    pose: Pose,
    z_m: float,
    rotation: Array,
    directions: Array,
) -> Array:
    """How many times each direction, (3, N), fits before a hit.

    `rotation` turns them into the level frame of `pose`. `walls_m` holds the range to the
    full-height walls along each of `columns`.
    """
    spans_m = _spans(columns, blocks, pose)
    result, rays = np.empty(directions.shape[1]), np.empty((3, _RAYS_AT_ONCE))
    for i in range(len(result)):
        ray = i % _RAYS_AT_ONCE
        if ray == 0:
            _aim(rays, rotation, directions, i)
        flat, slope, bearing = rays[0, ray], rays[1, ray], rays[2, ray]
        column = min(int((bearing + math.pi) / columns.step_rad), len(walls_m) - 1)
        hit_m, floor_m = walls_m[column], -z_m / slope if slope < 0 else math.inf
        for k in range(len(blocks)):
            enter_m, leave_m, bottom, top = (
                spans_m[column, k, 0],
                spans_m[column, k, 1],
                blocks[k, 5],
                blocks[k, 6],
            )
            if enter_m >= hit_m:
                continue
            if top < 0:
                if enter_m <= floor_m < leave_m:
                    floor_m = min(leave_m, (top - z_m) / slope)
                continue
            to_bottom_m, to_top_m = (bottom - z_m) / slope, (top - z_m) / slope
            enter_m = max(enter_m, min(to_bottom_m, to_top_m))
            if enter_m <= min(leave_m, max(to_bottom_m, to_top_m)):
                hit_m = min(hit_m, enter_m)
        result[i] = min(hit_m, floor_m) / flat
    return result


@kernel
def _aim(rays: Array, rotation: Array, directions: Array, first: int) -> None:
    """The next directions' level lengths, slopes and bearings. On its own, this is vectorised."""
    (a, b, c), (d, e, f), (g, h, k) = rotation[0], rotation[1], rotation[2]
    xs, ys, zs = directions[0, first:], directions[1, first:], directions[2, first:]
    for i in range(min(_RAYS_AT_ONCE, len(xs))):
        x, y = a * xs[i] + b * ys[i] + c * zs[i], d * xs[i] + e * ys[i] + f * zs[i]
        flat = math.sqrt(x**2 + y**2) + 1e-9
        rays[0, i], rays[1, i] = flat, (g * xs[i] + h * ys[i] + k * zs[i]) / flat
        rays[2, i] = bearing_of(x, y)


@kernel
def _spans(columns: Fan, blocks: Array, pose: Pose) -> Array:
    """Where each column enters and leaves each block, seen from above; inf where it misses."""
    spans_m = np.full((len(columns.cos), len(blocks), 2), math.inf)
    for k in range(len(blocks)):
        x, y = to_local((blocks[k, 0], blocks[k, 1], blocks[k, 2]), pose[0], pose[1])
        cos, sin = math.cos(pose[2] - blocks[k, 2]), math.sin(pose[2] - blocks[k, 2])
        for column in range(len(columns.cos)):
            dx = cos * columns.cos[column] - sin * columns.sin[column]
            dy = sin * columns.cos[column] + cos * columns.sin[column]
            x_near, x_far = -x / dx - blocks[k, 3] / abs(dx), -x / dx + blocks[k, 3] / abs(dx)
            y_near, y_far = -y / dy - blocks[k, 4] / abs(dy), -y / dy + blocks[k, 4] / abs(dy)
            enter_m, leave_m = max(x_near, y_near, 0.0), min(x_far, y_far)
            if enter_m < leave_m:
                spans_m[column, k, 0], spans_m[column, k, 1] = enter_m, leave_m
    return spans_m
