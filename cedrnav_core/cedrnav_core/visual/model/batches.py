"""Batches drawn from lessons, each example with one of its augmented trajectories."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.body import AVERAGE
from cedrnav_core.visual.data.lessons import Lessons, joined, read_lessons
from cedrnav_core.visual.model.inputs import bulk_inputs, goal_inputs, risk_inputs, scene_inputs
from cedrnav_core.visual.model.recipe import Recipe
from cedrnav_core.visual.space.risk import AS_DEMONSTRATED, ROTATIONS_RAD, SCALES, feasible_bins
from cedrnav_core.visual.trajectory import PACE, YAW_BINS_RAD, integrate, varied

_EXAMPLES_PER_FRAME = 4


class Batch(NamedTuple):
    """All but the pictures are (frames, examples of each, ...)."""

    pictures: tuple[Tensor, Tensor] | None
    goal: Tensor
    bulk: Tensor
    scene: Tensor
    path: Tensor
    scene_along_path: Tensor
    actions: Tensor  # as shares of the pace
    clearances_m: Tensor
    feasible: Tensor


def read_all(paths: Sequence[Path], recipe: Recipe) -> tuple[Lessons | None, Lessons | None]:
    """The lessons with pictures, and those without."""
    parts = [read_lessons(path, recipe.eyes) for path in paths]
    pictured, outlined = ([p for p in parts if p.is_pictured == has] for has in (True, False))
    return joined(pictured) if pictured else None, joined(outlined) if outlined else None


def draw(lessons: Lessons, recipe: Recipe, rng: np.random.Generator, device: str = "cpu") -> Batch:
    pictured = lessons.is_pictured
    frames = rng.choice(lessons.frames, max(recipe.batch // _EXAMPLES_PER_FRAME, 1))
    first, end = (np.searchsorted(lessons.frames, frames, side) for side in ("left", "right"))
    shape = (len(frames), _EXAMPLES_PER_FRAME)
    rows = rng.integers(first[:, None], end[:, None], shape).ravel()
    if not pictured:  # nothing is shared, so each may as well come from another frame
        rows = rng.integers(len(lessons.frames), size=len(rows))

    bulks, outlines_m = lessons.bulks[rows], lessons.outlines[rows]
    if not recipe.geometry:
        bulks = np.full_like(bulks, AVERAGE)
        outlines_m = lessons.average_outlines[lessons.frames[rows]]
    outlines_m = outlines_m.astype(np.float32)
    unseen = lessons.unseen_cells(lessons.frames[rows])
    scales, rotations = _candidates(len(rows), recipe.augmented, rng)
    goals_m, actions = lessons.goals[rows], lessons.actions[rows]
    pools_m = lessons.pools_cm[rows, scales] / np.float32(100)
    if not pictured:  # tokens cannot be mirrored, but outlines can
        half = slice(len(rows) // 2)
        for values in (outlines_m[half, 1], goals_m[half, 1], actions[half, :, 1]):
            values *= -1
        pools_m[half], unseen[half] = pools_m[half, ::-1], unseen[half, :, ::-1]
    waypoints = varied(integrate(actions), SCALES[scales, None], ROTATIONS_RAD[rotations, None])

    def tensor(values: Array) -> Tensor:
        return torch.from_numpy(values).to(device, torch.float32).unflatten(0, shape)

    pictures = None
    if pictured:
        colour, depth = (torch.from_numpy(each).to(device) for each in lessons.pictures(frames))
        pictures = colour, depth
    fields = (
        goal_inputs(goals_m),
        bulk_inputs(bulks),
        scene_inputs(recipe, outlines_m, bulks, np.zeros(len(rows))),
        *risk_inputs(recipe, outlines_m, unseen, bulks, waypoints),
        actions / (PACE.v_max, PACE.w_max),
        pools_m[np.arange(len(rows)), rotations],
        feasible_bins(pools_m, rotations, recipe.margin_m),
    )
    return Batch(pictures, *map(tensor, fields))


def _candidates(count: int, augmented: bool, rng: np.random.Generator) -> tuple[Array, Array]:
    """Half of the rotations are small, since the model's own errors are."""
    scale, rotation = AS_DEMONSTRATED
    if not augmented:
        return np.full(count, scale), np.full(count, rotation)
    reach = rng.choice([3, len(YAW_BINS_RAD) // 2], count)
    return rng.integers(len(SCALES), size=count), rotation + rng.integers(-reach, reach + 1)
