"""Where a body fits in a world, and pairs of places that it can travel between."""

import math

import numpy as np

from cedrnav_core.geometry.grid import NOWHERE, UNREACHED, Grid, travel_times
from cedrnav_core.geometry.planar import Point, squared_distance_to_segment
from cedrnav_core.sim.world import World
from cedrnav_core.support.compiled import Array, kernel


def clearance_grid(world: World, low_m: Array, high_m: Array, cell_m: float, cap_m: float) -> Grid:
    """The distance from each cell in a box to the nearest outline, up to `cap_m`."""
    shape = np.ceil((high_m - low_m) / cell_m).astype(int) + 1
    grid = Grid(np.full(shape, cap_m, np.float32), float(low_m[0]), float(low_m[1]), cell_m)
    _lower_to_shapes(grid, world.shapes, cap_m)
    return grid


def path_lengths(
    clearance: Grid, radius_m: float, source: Point, limit_m: float = UNREACHED
) -> Grid:
    """The length of a disc's shortest path from `source` to each cell."""
    slowness = np.where(clearance.values >= radius_m, np.float32(1), np.float32(np.inf))
    return travel_times(clearance._replace(values=slowness), source, limit_m, NOWHERE)


def cell_centres(grid: Grid, chosen: Array) -> Array:
    """The positions, (N, 2), of the cells where `chosen` is true."""
    return np.argwhere(chosen) * grid.cell_m + (grid.x0_m, grid.y0_m)


@kernel
def _lower_to_shapes(grid: Grid, shapes: Array, cap_m: float) -> None:
    values, cell_m = grid.values, grid.cell_m
    for k in range(len(shapes)):
        ax, ay = shapes[k, 0] - grid.x0_m, shapes[k, 1] - grid.y0_m
        bx, by = shapes[k, 2] - grid.x0_m, shapes[k, 3] - grid.y0_m
        radius_m = shapes[k, 4]
        i_from, i_to = _cells_near(ax, bx, radius_m + cap_m, cell_m, values.shape[0])
        j_from, j_to = _cells_near(ay, by, radius_m + cap_m, cell_m, values.shape[1])
        for i in range(i_from, i_to):
            row = values[i, j_from:j_to]
            for j in range(len(row)):
                x, y = i * cell_m, (j_from + j) * cell_m
                distance_m = math.sqrt(squared_distance_to_segment(x, y, ax, ay, bx, by))
                row[j] = min(row[j], np.float32(distance_m - radius_m))


@kernel
def _cells_near(a: float, b: float, reach_m: float, cell_m: float, count: int) -> tuple[int, int]:
    first, last = (min(a, b) - reach_m) / cell_m, (max(a, b) + reach_m) / cell_m
    return max(math.ceil(first), 0), max(min(math.floor(last) + 1, count), 0)
