"""Generated worlds: cluttered rooms and fields of cylinders."""

import math

import numpy as np

from cedrnav_core.geometry.footprint import unit_vectors
from cedrnav_core.sim.world import World, build_world, discs, segments
from cedrnav_core.support.compiled import Array

NOMINAL_SIDE_M = 10.0
# Room sides in turning radii. Rounded to metres, they are those of the paper's Table I.
CLUTTER_SIDE_IN_RADII = 23.8
OPEN_SIDE_IN_RADII = 35.4
_WALL_M = 0.08
_CYLINDER_PITCH_M = 0.15
_FIELD_SIZE_M = (4.5, 9.6)
_FIELD_CLEAR_M = 5.1  # no cylinder stands nearer than this to the closed end


def room(
    rng: np.random.Generator, side_m: float, obstacles: int = 22, concave_share: float = 0.0
) -> World:
    """A square room with one corner at the origin: a 10 m layout, scaled whole."""
    parts = [segments(_box(NOMINAL_SIDE_M, NOMINAL_SIDE_M) + NOMINAL_SIDE_M / 2)]
    for index in range(obstacles):
        shapes = _concave(rng) if index < round(concave_share * obstacles) else _convex(rng)
        cos, sin = unit_vectors(np.array(rng.uniform(0, math.tau)))
        ends = shapes[:, :4].reshape(-1, 2) @ np.array([[cos, sin], [-sin, cos]])
        shapes[:, :4] = (ends + rng.uniform(0.3, NOMINAL_SIDE_M - 0.3, 2)).reshape(-1, 4)
        parts.append(shapes)
    return build_world(np.concatenate(parts) * (side_m / NOMINAL_SIDE_M))


def field_scale(turning_radius_m: float) -> float:
    """The scale that makes a field as tight for a body as BARN is for the Jackal."""
    return turning_radius_m / 0.309


def cylinder_field(rng: np.random.Generator, scale: float = 1.0) -> World:
    """A corridor of cylinders, open at the far end, with clumps grown by a cellular automaton."""
    columns, rows = (round(size_m / _CYLINDER_PITCH_M) for size_m in _FIELD_SIZE_M)
    clear_rows = round(_FIELD_CLEAR_M / _CYLINDER_PITCH_M)
    clumps = rng.random((columns, rows - clear_rows)) < rng.uniform(0.18, 0.40)
    for _ in range(rng.integers(2, 5)):
        padded = np.pad(np.pad(clumps, ((1, 1), (0, 0)), constant_values=True), ((0, 0), (1, 1)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))
        neighbours = windows.sum(axis=(2, 3)) - clumps
        clumps = (neighbours >= 5) | (clumps & (neighbours >= 2))
    clumps |= rng.random(clumps.shape) < rng.uniform(0, 0.015)
    filled = np.pad(clumps, ((0, 0), (clear_rows, 0)))
    filled[[0, -1], :] = filled[:, 0] = True
    pitch_m = _CYLINDER_PITCH_M * scale
    return build_world(discs((np.argwhere(filled) + 0.5) * pitch_m, pitch_m / 2))


def _convex(rng: np.random.Generator) -> Array:
    kind = rng.integers(4)
    if kind == 0:
        return discs(np.zeros((1, 2)), rng.uniform(0.05, 0.5))
    if kind == 1:
        return segments(_box(*rng.uniform(0.2, 1.3, 2)))
    if kind == 2:
        angles = np.arange(3) * math.tau / 3 + rng.uniform(-0.5, 0.5, 3)
        return segments(unit_vectors(angles) * rng.uniform(0.25, 0.75))
    return segments(_box(rng.uniform(0.6, 2.2), _WALL_M))


def _concave(rng: np.random.Generator) -> Array:
    """A U, or an L: the same with one arm missing."""
    width, depth, wall = rng.uniform(1.0, 2.2), rng.uniform(0.7, 1.5), _WALL_M
    arm = [(width, depth), (width - wall, depth), (width - wall, wall)]
    corners = [(0, 0), (width, 0), *(arm if rng.random() < 0.5 else [(width, wall)])]
    corners += [(wall, wall), (wall, depth), (0, depth)]
    return segments(np.array(corners) - (width / 2, depth / 2))


def _box(length_m: float, width_m: float) -> Array:
    return np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * (length_m / 2, width_m / 2)
