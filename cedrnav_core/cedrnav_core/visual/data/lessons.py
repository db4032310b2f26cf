"""Lessons: clips made ready to train on, with cached tokens and risk labels."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.sensing.readings import Depth
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.tensor_file import TensorFormat
from cedrnav_core.visual.body import AVERAGE
from cedrnav_core.visual.data.clip import Clip
from cedrnav_core.visual.history import COLOUR_FRAMES, FUSED_FRAMES
from cedrnav_core.visual.model.backbones import backbones
from cedrnav_core.visual.model.recipe import Eyes
from cedrnav_core.visual.space.outline import outline_of
from cedrnav_core.visual.space.relief import fuse, relief_of
from cedrnav_core.visual.space.risk import clearance_pool
from cedrnav_core.visual.trajectory import integrate

FORMAT = TensorFormat("visual lessons", 1, "cedrnav visual collect")
_FUTURE_FRAMES = 4  # labels may use what was only seen afterwards
_FORGETFUL_SHARE = 0.25  # of frames, which get a short history, as at the start of a drive
_BATCH = 8


class Lessons(NamedTuple):
    """N examples, from F frames. Without pictures, `colour` and `depth` are empty."""

    colour: Array  # (F, 16, channels)
    depth: Array  # (F, 64, channels)
    history: Array  # (F, COLOUR_FRAMES): rows of `colour`, oldest first
    average_outlines: Array  # (F, 2, SECTORS): for the average body
    frames: Array  # (N,), in order
    bulks: Array  # (N, 4)
    goals: Array  # (N, 2)
    actions: Array  # (N, ACTIONS, 2)
    outlines: Array  # (N, 2, SECTORS)
    pools_cm: Array  # (N, SCALES, ROTATIONS, ACTIONS): clearances


def prepare(clip: Clip, eyes: Eyes | None, device: str = "cpu") -> Lessons:
    rng, count = np.random.default_rng(len(clip.examples)), len(clip.frames)
    depths = [cast(Depth, frame.reading) for frame in clip.frames]
    reliefs = [
        relief_of(depth, depth.mount or Mount(), frame.pose)
        for depth, frame in zip(depths, clip.frames, strict=True)
    ]
    seen, known, history = [], [], []
    for index, frame in enumerate(clip.frames):
        forgets = rng.random() < _FORGETFUL_SHARE
        first = max(index - (int(rng.integers(6)) if forgets else FUSED_FRAMES), 0)
        seen.append(fuse(reliefs[first : index + 1], frame.pose))
        span = slice(max(index - FUSED_FRAMES, 0), index + 1 + _FUTURE_FRAMES)
        known.append(fuse(reliefs[span], frame.pose))
        history.append(np.maximum(np.arange(index - COLOUR_FRAMES, index) + 1, first))
    pools_m = [
        clearance_pool(known[frame].obstacles_m(bulk), bulk, integrate(actions))
        for frame, bulk, _, actions in clip.examples
    ]
    colour = depth = np.empty((0, 0, 0), np.float16)
    if eyes is not None:
        frozen = backbones(eyes, device)
        batches = [depths[first : first + _BATCH] for first in range(0, count, _BATCH)]
        images = [[np.asarray(each.colour) for each in batch] for batch in batches]
        colour = np.concatenate([frozen.colour_tokens(batch).numpy() for batch in images])
        depth = np.concatenate([frozen.depth_tokens(batch).numpy() for batch in batches])
    frames, bulks, goals_m, actions = zip(*clip.examples, strict=True)
    return Lessons(
        colour,
        depth,
        np.array(history),
        np.array([outline_of(relief.obstacles_m(AVERAGE)) for relief in seen], np.float16),
        np.array(frames),
        np.array(bulks, np.float32),
        np.array(goals_m, np.float32),
        np.array(actions, np.float32),
        np.array([outline_of(seen[e.frame].obstacles_m(e.bulk)) for e in clip.examples], "f2"),
        (100 * np.array(pools_m)).round().clip(-100).astype(np.int8),
    )


def joined(parts: Sequence[Lessons]) -> Lessons:
    starts = np.cumsum([0, *(len(part.history) for part in parts)])
    shifted = [
        part._replace(history=part.history + start, frames=part.frames + start)
        for part, start in zip(parts, starts, strict=False)
    ]
    return Lessons(*map(np.concatenate, zip(*shifted, strict=True)))


def write_lessons(
    path: Path, clips: Iterable[Clip], eyes: Eyes | None, device: str = "cpu"
) -> Lessons:
    parts = [prepare(clip, eyes, device) for clip in clips if clip.examples]
    if not parts:
        raise InputError(f"{path}: nothing to learn from; give a drive that moves for 4 s or more")
    lessons = joined(parts)
    FORMAT.write(path, lessons._asdict(), {"eyes": eyes and eyes.model_dump()})
    return lessons


def read_lessons(path: Path, eyes: Eyes) -> Lessons:
    with FORMAT.open(path) as (file, header):
        if header["eyes"] is not None and Eyes(**header["eyes"]) != eyes:
            raise InputError(
                f"{path}: was made with other backbones, {header['eyes']}; "
                "give the same --preset and backbones, or make it again"
            )
        return Lessons(*map(file.get_tensor, Lessons._fields))
