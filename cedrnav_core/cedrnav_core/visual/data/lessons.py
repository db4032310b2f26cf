"""Lessons: examples ready to train on, with cached tokens and risk labels, and their file."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.tensor_file import TensorFormat
from cedrnav_core.visual.history import COLOUR_FRAMES
from cedrnav_core.visual.model.backbones import COLOUR_GRID, DEPTH_GRID
from cedrnav_core.visual.model.recipe import Eyes
from cedrnav_core.visual.space.outline import SECTORS
from cedrnav_core.visual.space.risk import ROTATIONS_RAD, SCALES
from cedrnav_core.visual.space.unseen import SIDE
from cedrnav_core.visual.trajectory import ACTIONS

FORMAT = TensorFormat("visual lessons", 1, "cedrnav visual collect")
NO_TOKENS = np.empty((0, 0, 0), np.float16)


class Lessons(NamedTuple):
    """N examples, from F frames. Without pictures, `colour` and `depth` are empty."""

    colour: Array  # (F, 16, channels)
    depth: Array  # (F, 64, channels)
    history: Array  # (F, COLOUR_FRAMES): rows of `colour`, oldest first
    average_outlines: Array  # (F, 2, SECTORS): for the average body
    unseen: Array  # (F, SIDE, SIDE / 8), as packed bits
    frames: Array  # (N,), in order
    bulks: Array  # (N, 4)
    goals: Array  # (N, 2)
    actions: Array  # (N, ACTIONS, 2)
    outlines: Array  # (N, 2, SECTORS)
    pools_cm: Array  # (N, SCALES, ROTATIONS, ACTIONS): clearances

    @property
    def is_pictured(self) -> bool:
        return len(self.colour) > 0

    def pictures(self, frames: Array) -> tuple[Array, Array]:
        """The tokens of each frame's colour history, and of its depth."""
        colour = self.colour[self.history[frames]]
        return colour.reshape(len(frames), -1, colour.shape[-1]), self.depth[frames]

    def unseen_cells(self, frames: Array | int) -> Array:
        return np.unpackbits(self.unseen[frames], axis=-1).view(bool)

    def save(self, path: Path, eyes: Eyes | None) -> None:
        FORMAT.write(path, self._asdict(), {"eyes": eyes and eyes.model_dump()})


def joined(parts: Sequence[Lessons]) -> Lessons:
    starts = np.cumsum([0, *(len(part.history) for part in parts)])
    shifted = [
        part._replace(history=part.history + start, frames=part.frames + start)
        for part, start in zip(parts, starts, strict=False)
    ]
    return Lessons(*map(np.concatenate, zip(*shifted, strict=True)))


def read_lessons(path: Path, eyes: Eyes) -> Lessons:
    with FORMAT.open(path) as (file, header):
        if header["eyes"] is not None and Eyes(**header["eyes"]) != eyes:
            raise InputError(
                f"{path}: was made with other backbones, {header['eyes']}; "
                "give the same --preset and backbones, or make it again"
            )
        tensors = {name: file.get_tensor(name) for name in file.offset_keys()}
        if "unseen" not in tensors:  # as in earlier files, whose labels take it all for seen
            tensors["unseen"] = np.zeros((len(tensors["history"]), SIDE, SIDE // 8), np.uint8)
        lessons = Lessons(**tensors)
        _check(lessons, header["eyes"] is not None)
        return lessons


def _check(lessons: Lessons, is_pictured: bool) -> None:
    frames, examples = len(lessons.history), len(lessons.frames)
    colour = depth = NO_TOKENS.shape
    if is_pictured:
        colour = frames, COLOUR_GRID**2, lessons.colour.shape[-1]
        depth = frames, DEPTH_GRID**2, lessons.depth.shape[-1]
    layouts = {
        "colour": ("f2", colour),
        "depth": ("f2", depth),
        "history": ("i8", (frames, COLOUR_FRAMES)),
        "average_outlines": ("f2", (frames, 2, SECTORS)),
        "unseen": ("u1", (frames, SIDE, SIDE // 8)),
        "frames": ("i8", (examples,)),
        "bulks": ("f4", (examples, 4)),
        "goals": ("f4", (examples, 2)),
        "actions": ("f4", (examples, ACTIONS, 2)),
        "outlines": ("f2", (examples, 2, SECTORS)),
        "pools_cm": ("i1", (examples, len(SCALES), len(ROTATIONS_RAD), ACTIONS)),
    }
    for name, values in lessons._asdict().items():
        if (values.dtype, values.shape) != layouts[name] or not np.isfinite(values).all():
            raise ValueError(f"{name} has the wrong shape or type, or is not finite")
    rows = np.append(lessons.history, lessons.frames)
    if not (examples and 0 <= rows.min() <= rows.max() < frames):
        raise ValueError("it has no examples, or names frames that it does not hold")
    if (np.diff(lessons.frames) < 0).any():
        raise ValueError("its examples are out of order")
