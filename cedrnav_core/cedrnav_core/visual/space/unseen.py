"""The ground about the robot that no view has covered. It is our addition to the paper's inputs."""

import math

import numpy as np

from cedrnav_core.geometry.planar import length
from cedrnav_core.support.compiled import Array, inlined, kernel

SIDE, CELL_M = 64, 0.1
_HALF_M = SIDE * CELL_M / 2
_RAYS = 180
_ABOVE_CAMERA_M = 0.1  # a line of sight that ends higher may have passed over something


@kernel
def sight_lines(points_m: Array, camera_m: tuple[float, float, float]) -> Array:
    """(2 * N, 2): the camera's place, then the furthest point, for each direction in view."""
    ends_m, reach_m = np.zeros((_RAYS, 2)), np.zeros(_RAYS)
    for k in range(len(points_m)):
        x, y = points_m[k, 0] - camera_m[0], points_m[k, 1] - camera_m[1]
        ray = int((math.atan2(y, x) / math.tau + 0.5) * _RAYS) % _RAYS
        if points_m[k, 2] < camera_m[2] + _ABOVE_CAMERA_M and length(x, y) > reach_m[ray]:
            reach_m[ray], ends_m[ray] = length(x, y), points_m[k, :2]
    rays = np.flatnonzero(reach_m)
    lines_m = np.empty((2 * len(rays), 2))
    lines_m[::2, 0], lines_m[::2, 1], lines_m[1::2] = camera_m[0], camera_m[1], ends_m[rays]
    return lines_m


@kernel
def unseen_cells(lines_m: Array) -> Array:
    """(SIDE, SIDE), centred on the robot: true where no line of sight has passed."""
    unseen = np.ones((SIDE, SIDE), np.bool_)
    for k in range(0, len(lines_m), 2):
        x, y = lines_m[k, 0], lines_m[k, 1]
        dx, dy = lines_m[k + 1, 0] - x, lines_m[k + 1, 1] - y
        steps = int(length(dx, dy) / CELL_M) + 1
        for step in range(steps):
            i, j = _cell(x + dx * step / steps), _cell(y + dy * step / steps)
            if 0 <= i < SIDE and 0 <= j < SIDE:
                unseen[i, j] = False
    return unseen


@inlined
def is_unseen(unseen: Array, x: float, y: float) -> bool:
    return unseen[min(max(_cell(x), 0), SIDE - 1), min(max(_cell(y), 0), SIDE - 1)]


@kernel
def _cell(along_m: float) -> int:
    return math.floor((along_m + _HALF_M) / CELL_M)
