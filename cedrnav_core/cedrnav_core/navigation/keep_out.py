"""Places that the robot must not enter. Their borders count as walls that are always in view."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cedrnav_core.geometry.footprint import Footprint, gap_to_point, polygon
from cedrnav_core.geometry.planar import (
    Point,
    Pose,
    length,
    points_to_outer,
    squared_distance_to_segment,
    to_local,
)
from cedrnav_core.geometry.points import NO_POINTS
from cedrnav_core.support.compiled import Array, floats, kernel
from cedrnav_core.support.errors import InputError

MAX_CORNERS = 100_000
MAX_CELLS = 100_000_000
_SPACING_M = 0.025
_KNOWN_WITHIN_M = 25.0
_REFRESH_AFTER_M = 1.0
_FINE_WITHIN_M = 6.0  # farther off, only routes meet a border, and they need fewer points


class KeepOutMask(NamedTuple):
    """A grid, as in `nav_msgs/OccupancyGrid`. Give a new array when the cells change."""

    cells: Array  # (rows along y, columns along x): true where the robot must not be
    cell_m: float
    origin: Pose = (0.0, 0.0, 0.0)  # of the first cell's outer corner, in the odometry frame


Zones = Sequence[ArrayLike] | KeepOutMask | None


class KeepOut:
    def __init__(self) -> None:
        self._mask: KeepOutMask | None = None
        self._polygons: list[Footprint] = []
        self._origin: Pose = (0.0, 0.0, 0.0)
        self._edges_m, self._points_m = np.empty((0, 4)), NO_POINTS
        self._sampled_at: Point = (math.inf, math.inf)

    def set(self, zones: Zones) -> None:
        """Bad zones are refused, and the last good ones stay."""
        if isinstance(zones, KeepOutMask):
            mask = _checked_mask(zones)
            if not self._mask or mask.cells is not self._mask.cells or mask[1] != self._mask[1]:
                self._use(_borders_of(mask.cells) * mask.cell_m)
            self._mask, self._polygons, self._origin = mask, [], mask.origin
        else:
            polygons = _checked_polygons([] if zones is None else zones)
            edges = [np.hstack([corners, np.roll(corners, 1, axis=0)]) for corners in polygons]
            self._use(np.concatenate([np.empty((0, 4)), *edges]))
            self._mask, self._origin = None, (0.0, 0.0, 0.0)
            self._polygons = [polygon(corners) for corners in polygons]

    def borders_m(self, pose: Pose) -> Array:
        """Points on the borders round the robot, in the odometry frame."""
        if len(self._edges_m) == 0:
            return NO_POINTS
        place = to_local(self._origin, *pose[:2])
        if math.dist(place, self._sampled_at) > _REFRESH_AFTER_M:
            self._sampled_at, self._points_m = place, points_on(self._edges_m, place)
        return points_to_outer(self._origin, self._points_m)

    def holds(self, x: float, y: float) -> bool:
        if self._mask is None:
            return any(gap_to_point(zone, x, y) < 0 for zone in self._polygons)
        column, row = (math.floor(at / self._mask.cell_m) for at in to_local(self._origin, x, y))
        rows, columns = self._mask.cells.shape
        return 0 <= row < rows and 0 <= column < columns and bool(self._mask.cells[row, column])

    def _use(self, edges_m: Array) -> None:
        self._edges_m, self._sampled_at = floats(edges_m), (math.inf, math.inf)


def _checked_mask(mask: KeepOutMask) -> KeepOutMask:
    cells, (x, y, yaw) = np.asarray(mask.cells), map(float, mask.origin)
    if cells.ndim != 2 or cells.dtype != np.bool_ or cells.size > MAX_CELLS:
        raise InputError(f"keep-out mask: give rows of booleans, {MAX_CELLS:,} cells at most")
    if not (0.001 <= mask.cell_m <= 100 and abs(x) + abs(y) + abs(yaw) < 1e8):
        raise InputError("keep-out mask: give a cell size of 0.001 to 100 m and a finite origin")
    return KeepOutMask(cells, float(mask.cell_m), (x, y, yaw))


def _checked_polygons(zones: Sequence[ArrayLike]) -> list[Array]:
    advice = "keep-out zones: give a list of polygons, each three or more finite (x, y) corners"
    try:
        polygons = [np.array(zone, np.float64, order="C") for zone in zones]
    except (TypeError, ValueError) as error:
        raise InputError(advice) from error
    if not all(p.shape[1:] == (2,) and len(p) >= 3 and np.abs(p).max() < 1e8 for p in polygons):
        raise InputError(advice)
    if sum(map(len, polygons)) > MAX_CORNERS:
        raise InputError(f"keep-out zones: over {MAX_CORNERS:,} corners; give a KeepOutMask")
    return polygons


def _borders_of(cells: Array) -> Array:
    """Rows of x0, y0, x1, y1 in cells: each straight run between marked and free ones."""
    padded = np.pad(cells, 1)
    differs = padded[1:] != padded[:-1]
    is_corner = differs[:, 1:] != differs[:, :-1]
    y, x = np.divmod(np.flatnonzero(is_corner), is_corner.shape[1])
    corners = np.column_stack([x, y])  # in pairs along rows, and again along columns
    return np.concatenate([corners, corners[np.argsort(x, kind="stable")]]).reshape(-1, 4)


@kernel
def points_on(edges_m: Array, place: Point) -> Array:
    points = [(0.0, 0.0) for _ in range(0)]
    for x0, y0, x1, y1 in edges_m:
        if squared_distance_to_segment(place[0], place[1], x0, y0, x1, y1) > _KNOWN_WITHIN_M**2:
            continue
        edge_m = length(x1 - x0, y1 - y0) + 1e-12
        dx, dy = (x1 - x0) / edge_m, (y1 - y0) / edge_m
        abreast_m = (place[0] - x0) * dx + (place[1] - y0) * dy
        along_m = max(abreast_m - _KNOWN_WITHIN_M, 0.0)
        end_m = min(abreast_m + _KNOWN_WITHIN_M, edge_m)
        while along_m < end_m:
            x, y = x0 + along_m * dx, y0 + along_m * dy
            points.append((x, y))
            is_near = length(x - place[0], y - place[1]) < _FINE_WITHIN_M
            along_m += _SPACING_M if is_near else 3 * _SPACING_M
        points.append((x0 + end_m * dx, y0 + end_m * dy))
    points_m = np.empty((len(points), 2))
    for i, point in enumerate(points):
        points_m[i, 0], points_m[i, 1] = point
    return points_m
