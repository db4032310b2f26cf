"""A relief: what stands on the ground, and at which heights. It is the same for every body."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.geometry.planar import Pose, length, points_to_local, relative
from cedrnav_core.sensing.depth import depth_cloud
from cedrnav_core.sensing.readings import Depth
from cedrnav_core.support.compiled import Array, kernel
from cedrnav_core.visual.body import Bulk
from cedrnav_core.visual.space.ground import Ground, fit_ground
from cedrnav_core.visual.space.unseen import sight_lines, unseen_cells

REACH_M = 4.0
CELL_M = 0.05
_TOP_M, _LAYERS = 3.0, 62
_HALF_LAYER_M = 0.012  # at the height of a step
_FLOOR_NOISE_M, _FLOOR_NOISE_PER_M = 0.028, 0.005
_RANGE_NOISE_M = 0.032  # which moves a point up by more, the steeper the camera looks down on it
_MAX_SWAY_RAD, _MAX_BOB_M = math.radians(6), 0.04


class Relief(NamedTuple):
    """One point for each occupied cell of the ground."""

    points_m: Array  # (N, 2), in the drive-centre frame
    layers: Array  # (N,): a bit for each layer of height that holds something
    sight_lines_m: Array  # in the same frame
    pose: Pose  # of that frame, in the odometry frame

    def obstacles_m(self, bulk: Bulk) -> Array:
        """What the body can neither step over nor pass under."""
        in_the_way = (2 << _layer(bulk.height_m)) - (1 << _layer(bulk.step_m + _HALF_LAYER_M))
        return self.points_m[self.layers & in_the_way != 0]

    def unseen(self) -> Array:
        return unseen_cells(self.sight_lines_m)


def relief_of(depth: Depth, mount: Mount, pose: Pose) -> Relief:
    """With no floor in view, the mount is taken at its word."""
    points_m = np.asarray(depth_cloud(depth).points)
    points_m = points_m[points_m[:, 0] < 2 * REACH_M] @ mount.rotation().T + mount[:3]
    ground = fit_ground(points_m, _MAX_SWAY_RAD, _MAX_BOB_M) or Ground()
    points_m, (x, y, z) = ground.level(points_m), map(float, mount[:3])
    return Relief(*_merged(*_standing(points_m, z)), sight_lines(points_m, (x, y, z)), pose)


def fuse(reliefs: Sequence[Relief], pose: Pose) -> Relief:
    """Several views as one, from `pose`. Where they share a cell, the last gives its point."""
    views = [(relative(each.pose, pose), each) for each in reliefs[::-1]]
    points_m = np.concatenate([points_to_local(at, each.points_m) for at, each in views])
    lines_m = np.concatenate([points_to_local(at, each.sight_lines_m) for at, each in views])
    layers = np.concatenate([each.layers for _, each in views])
    return Relief(*_merged(points_m, layers), lines_m, pose)


@kernel
def _layer(height_m: float) -> int:
    """Layers are thinnest near the floor, where a centimetre decides."""
    return int((_LAYERS - 1) * math.sqrt(min(height_m, _TOP_M) / _TOP_M))


@kernel
def _standing(points_m: Array, camera_z_m: float) -> tuple[Array, Array]:
    places_m, layers, count = np.empty((len(points_m), 2)), np.empty(len(points_m), np.int64), 0
    for i in range(len(points_m)):
        x, y, z = points_m[i, 0], points_m[i, 1], points_m[i, 2]
        range_m = length(x, y)
        steepness = camera_z_m / length(range_m, camera_z_m)
        if z > _FLOOR_NOISE_M + _FLOOR_NOISE_PER_M * range_m + _RANGE_NOISE_M * steepness:
            # The highest of a cell's many points counts, so noise would make a kerb too tall.
            z -= _RANGE_NOISE_M / 2 * max(camera_z_m - z, 0.0) / length(range_m, camera_z_m)
            places_m[count, 0], places_m[count, 1], layers[count] = x, y, 1 << _layer(z)
            count += 1
    return places_m[:count], layers[:count]


@kernel
def _merged(points_m: Array, layers: Array) -> tuple[Array, Array]:
    side = int(2 * REACH_M / CELL_M) + 1
    row_of_cell, count = np.full((side, side), -1, np.int32), 0
    kept_m, kept_layers = np.empty_like(points_m), np.zeros_like(layers)
    for k in range(len(points_m)):
        x, y = points_m[k, 0], points_m[k, 1]
        if x * x + y * y < REACH_M**2:
            i, j = int((x + REACH_M) / CELL_M), int((y + REACH_M) / CELL_M)
            if row_of_cell[i, j] < 0:
                row_of_cell[i, j], kept_m[count, 0], kept_m[count, 1] = count, x, y
                count += 1
            kept_layers[row_of_cell[i, j]] |= layers[k]
    return kept_m[:count].copy(), kept_layers[:count].copy()
