"""Worlds from ROS map_server files. Unknown cells, and all beyond the image, are walls."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from PIL import Image
from pydantic import BeforeValidator, model_validator

from cedrnav_core.embodiment.quantities import between
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.planar import Pose, to_outer
from cedrnav_core.sim.free_space import clearance_grid
from cedrnav_core.sim.tasks import SPARE_M, Task, task_from
from cedrnav_core.sim.world import World, build_world
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.yaml_file import Number, Section, fold_case, read_yaml

MAX_PIXELS = 64_000_000
MAX_WALL_SEGMENTS = 2_000_000
_LONGEST_PATH_M = 25.0
_TIME_LIMIT_S = 400.0  # with no map, the way may lead through several wrong rooms
_ATTEMPTS = 300

Share = Annotated[Number, between(0, 1, "", "write 65% as 0.65")]


class MapFile(Section):
    allows_unknown_keys = True  # as map_server does

    image: str
    resolution: Annotated[Number, between(0.001, 2, "m a cell", "write 5 cm as 0.05")]
    origin: tuple[Number, Number, Number]
    negate: bool
    occupied_thresh: Share
    free_thresh: Share
    mode: Annotated[Literal["trinary", "scale", "raw"], BeforeValidator(fold_case)] = "trinary"

    @model_validator(mode="after")
    def _check_thresholds(self) -> "MapFile":
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh: is above occupied_thresh; swap them")
        return self


class FloorPlan(NamedTuple):
    path: Path
    world: World
    free: Array  # (columns along x, rows along y)
    cell_m: float
    origin: Pose  # of the lower left corner


def read_floor_plan(path: Path) -> FloorPlan:
    spec = read_yaml(path, MapFile)
    free = np.ascontiguousarray(_free_pixels(path, spec)[::-1].T)
    if not free.any():
        raise InputError(f"{path}: no cell is free; check `negate` and `free_thresh`")
    edges = np.concatenate([_edges_along_y(free), _edges_along_y(free.T)[:, [1, 0, 3, 2]]])
    if len(edges) > MAX_WALL_SEGMENTS:
        raise InputError(f"{path}: over {MAX_WALL_SEGMENTS:,} wall edges; crop or clean the image")
    x, y, yaw = spec.origin
    rotation = np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])
    ends_m = (edges.reshape(-1, 2) * spec.resolution @ rotation + (x, y)).reshape(-1, 4)
    world = build_world(np.column_stack([ends_m, np.zeros(len(ends_m))]))
    return FloorPlan(path, world, free, spec.resolution, spec.origin)


def floor_plan_task(rng: np.random.Generator, robot: Robot, plan: FloorPlan) -> Task:
    """A random trip: at most 25 m long, to a goal 3 m away or more; in a cramped map, 1 m."""
    radius_m = robot.footprint.shape().turning_radius_m + SPARE_M
    free_by_column = plan.free.sum(axis=1)
    for attempt in range(_ATTEMPTS):
        column = rng.choice(len(plan.free), p=free_by_column / free_by_column.sum())
        row = rng.choice(np.flatnonzero(plan.free[column]))
        start = np.array(
            to_outer(plan.origin, (column + 0.5) * plan.cell_m, (row + 0.5) * plan.cell_m)
        )
        if clearance_grid(plan.world, start, start, 1.0, 2 * radius_m).values[0, 0] < radius_m:
            continue
        box = (start - _LONGEST_PATH_M, start + _LONGEST_PATH_M)
        clearance = clearance_grid(plan.world, *box, 0.05, radius_m + 0.01)
        task = task_from(
            rng,
            plan.world,
            clearance,
            radius_m,
            start,
            3.0 if attempt < _ATTEMPTS / 2 else 1.0,
            _LONGEST_PATH_M,
        )
        if task is not None:
            return replace(task, time_limit_s=_TIME_LIMIT_S)
    raise InputError(
        f"{plan.path}: found no trip of 1 m for a body that needs {2 * radius_m:.2f} m to turn; "
        "check `resolution` and `negate`, or use a smaller robot"
    )


def _free_pixels(path: Path, spec: MapFile) -> Array:
    image_path = path.parent / Path(spec.image).expanduser()
    try:
        with Image.open(image_path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(f"it has over {MAX_PIXELS:,} pixels")
            if image.mode.startswith("I"):  # 16 bits, which `convert` would clip
                rgba = np.asarray(
                    Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGBA")
                )
            else:
                rgba = np.asarray(image.convert("RGBA"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{path}: image: cannot read {image_path} ({error}); "
            "name a PGM, PNG or BMP file of moderate size, relative to the YAML"
        ) from error
    shades = np.arange(3 * 255 + 1) / 3
    if spec.mode == "raw":
        occupancy = shades / 100
    else:
        occupancy = shades / 255 if spec.negate else 1 - shades / 255
    is_free = occupancy <= spec.free_thresh
    return is_free[rgba[..., :3].sum(axis=2, dtype=np.uint16)] & (rgba[..., 3] == 255)


def _edges_along_y(free: Array) -> Array:
    """Borders between free and blocked cells that run along the second axis, merged, in cells."""
    padded = np.pad(free, 1)
    changes = np.diff((padded[1:] != padded[:-1]).view(np.int8), axis=1)
    return np.column_stack([np.argwhere(changes == 1), np.argwhere(changes == -1)])
