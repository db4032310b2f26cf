"""Values on a regular grid, and travel times across one by fast marching."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.planar import Point, clamp, length
from cedrnav_core.support.compiled import Array, kernel

UNREACHED = 1e6
NOWHERE = (-1e9, -1e9)
_BUCKETS = 1024


class Grid(NamedTuple):
    values: Array  # (columns along x, rows along y), float32
    x0_m: float  # where values[0, 0] lies
    y0_m: float
    cell_m: float


@kernel
def sample(grid: Grid, x: float, y: float) -> float:
    """Bilinear interpolation; beyond the grid, the value at its edge."""
    values = grid.values
    u = clamp((x - grid.x0_m) / grid.cell_m, 0.0, values.shape[0] - 1.001)
    v = clamp((y - grid.y0_m) / grid.cell_m, 0.0, values.shape[1] - 1.001)
    i, j = int(u), int(v)
    low = values[i, j] + (v - j) * (values[i, j + 1] - values[i, j])
    high = values[i + 1, j] + (v - j) * (values[i + 1, j + 1] - values[i + 1, j])
    return low + (u - i) * (high - low)


@kernel
def cell_at(grid: Grid, x: float, y: float) -> tuple[int, int]:
    """The nearest cell; beyond the grid, one at its edge."""
    u = clamp((x - grid.x0_m) / grid.cell_m + 0.5, 0.0, grid.values.shape[0] - 1.0)
    return int(u), int(clamp((y - grid.y0_m) / grid.cell_m + 0.5, 0.0, grid.values.shape[1] - 1.0))


@kernel
def distance_grid(
    points_m: Array, low_m: Point, high_m: Point, cell_m: float, cap_m: float
) -> Grid:
    """The distance from each cell in a box to the nearest point, up to `cap_m`."""
    columns, rows = (
        int((high_m[0] - low_m[0]) / cell_m) + 2,
        int((high_m[1] - low_m[1]) / cell_m) + 2,
    )
    reach = math.ceil(cap_m / cell_m)
    squared = np.full((columns, rows), (cap_m / cell_m) ** 2, np.float32)
    across = np.empty(2 * reach + 1, np.float32)
    for k in range(len(points_m)):
        u, v = (points_m[k, 0] - low_m[0]) / cell_m, (points_m[k, 1] - low_m[1]) / cell_m
        first, count = max(round(v) - reach, 0), min(round(v) + reach + 1, rows)
        count -= first
        if count <= 0:
            continue
        for j in range(count):
            across[j] = (first + j - v) ** 2
        for i in range(max(round(u) - reach, 0), min(round(u) + reach + 1, columns)):
            along, row = np.float32((i - u) ** 2), squared[i, first : first + count]
            for j in range(count):
                row[j] = min(row[j], along + across[j])
    return Grid(np.sqrt(squared) * np.float32(cell_m), low_m[0], low_m[1], cell_m)


@kernel
def travel_times(slowness: Grid, source: Point, limit: float, until: Point) -> Grid:
    """The least integral of `slowness` from `source` to each cell.

    It ends at about `limit`, or just past the place `until`, which may be `NOWHERE`.
    Slowness is at least 1, or inf where there is no way. The outermost cells count as blocked.
    """
    columns, rows = slowness.values.shape
    cell_m, cost = slowness.cell_m, slowness.values.ravel()
    times = np.full(columns * rows, UNREACHED, np.float32)
    closed = np.ones(columns * rows, np.bool_)
    for i in range(1, columns - 1):
        for cell in range(i * rows + 1, (i + 1) * rows - 1):
            closed[cell] = cost[cell] == math.inf

    # A ring of buckets half a cell wide stands in for a heap, which is several times slower.
    heads = np.full(_BUCKETS, -1, np.int32)
    entries = np.empty((4 * columns * rows + 4, 2), np.int32)  # a cell, and the next entry
    used = 0
    u, v = (source[0] - slowness.x0_m) / cell_m, (source[1] - slowness.y0_m) / cell_m
    for i in range(max(int(u), 0), min(int(u) + 2, columns)):
        for j in range(max(int(v), 0), min(int(v) + 2, rows)):
            if not closed[i * rows + j]:
                times[i * rows + j] = length(i - u, j - v) * cell_m
                entries[used, 0], entries[used, 1], heads[0] = i * rows + j, heads[0], used
                used += 1

    last_i, last_j = cell_at(slowness, until[0], until[1])
    waiting, bucket = used, 0
    while waiting > 0 and bucket * cell_m / 2 < limit:
        entry = heads[bucket % _BUCKETS]
        if entry < 0:
            bucket += 1
            continue
        cell, heads[bucket % _BUCKETS] = entries[entry, 0], entries[entry, 1]
        waiting -= 1
        if closed[cell]:
            continue
        closed[cell] = True
        if cell == last_i * rows + last_j:
            limit = min(limit, times[cell] + 3 * cell_m)
        for near in (cell - rows, cell + rows, cell - 1, cell + 1):
            if closed[near]:
                continue
            along_x = min(times[near - rows], times[near + rows])
            along_y = min(times[near - 1], times[near + 1])
            time = _eikonal(along_x, along_y, cost[near] * cell_m)
            if time < times[near]:
                times[near] = time
                slot = min(max(int(2 * time / cell_m), bucket), bucket + _BUCKETS - 1) % _BUCKETS
                entries[used, 0], entries[used, 1], heads[slot] = near, heads[slot], used
                used += 1
                waiting += 1
    return Grid(times.reshape(columns, rows), slowness.x0_m, slowness.y0_m, cell_m)


@kernel
def _eikonal(along_x: float, along_y: float, crossing: float) -> float:
    difference = along_x - along_y
    if abs(difference) >= crossing:
        return min(along_x, along_y) + crossing
    return 0.5 * (along_x + along_y + math.sqrt(2 * crossing**2 - difference**2))
