"""From clips to lessons: what was seen by each frame, its tokens, and its risk labels."""

from collections.abc import Iterable
from pathlib import Path
from typing import cast

import numpy as np

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.sensing.readings import Depth
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError
from cedrnav_core.visual.body import AVERAGE
from cedrnav_core.visual.data.clip import Clip
from cedrnav_core.visual.data.lessons import NO_TOKENS, Lessons, joined
from cedrnav_core.visual.history import COLOUR_FRAMES, FUSED_FRAMES
from cedrnav_core.visual.model.backbones import Backbones, backbones
from cedrnav_core.visual.model.recipe import Eyes
from cedrnav_core.visual.space.outline import outline_of
from cedrnav_core.visual.space.relief import fuse, relief_of
from cedrnav_core.visual.space.risk import clearance_pool
from cedrnav_core.visual.trajectory import integrate

_FORGETFUL_SHARE = 0.25  # of frames, which get a short history, as at the start of a drive
_BATCH = 8


def write_lessons(
    path: Path, clips: Iterable[Clip], eyes: Eyes | None, device: str = "cpu"
) -> Lessons:
    parts = [prepare(clip, eyes, device) for clip in clips if clip.examples]
    if not parts:
        raise InputError(f"{path}: nothing to learn from; give a drive that moves for 4 s or more")
    lessons = joined(parts)
    lessons.save(path, eyes)
    return lessons


def prepare(clip: Clip, eyes: Eyes | None, device: str = "cpu") -> Lessons:
    rng = np.random.default_rng(len(clip.examples))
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
        # Labels use what was only seen afterwards, so the heads learn what unseen space may hold.
        span = slice(max(index - FUSED_FRAMES, 0), index + 1 + FUSED_FRAMES)
        known.append(fuse(reliefs[span], frame.pose))
        history.append(np.maximum(np.arange(index - COLOUR_FRAMES, index) + 1, first))
    pools_m = [
        clearance_pool(known[frame].obstacles_m(bulk), bulk, integrate(actions))
        for frame, bulk, _, actions in clip.examples
    ]
    colour, depth = _tokens(depths, backbones(eyes, device)) if eyes else (NO_TOKENS, NO_TOKENS)
    frames, bulks, goals_m, actions = zip(*clip.examples, strict=True)
    return Lessons(
        colour,
        depth,
        np.array(history),
        np.array([outline_of(relief.obstacles_m(AVERAGE)) for relief in seen], np.float16),
        np.packbits([relief.unseen() for relief in seen], axis=-1),
        np.array(frames),
        np.array(bulks, np.float32),
        np.array(goals_m, np.float32),
        np.array(actions, np.float32),
        np.array([outline_of(seen[e.frame].obstacles_m(e.bulk)) for e in clip.examples], "f2"),
        (100 * np.array(pools_m)).round().clip(-100).astype(np.int8),
    )


def _tokens(depths: list[Depth], frozen: Backbones) -> tuple[Array, Array]:
    batches = [depths[first : first + _BATCH] for first in range(0, len(depths), _BATCH)]
    images = [[np.asarray(each.colour) for each in batch] for batch in batches]
    return (
        np.concatenate([frozen.colour_tokens(batch).numpy() for batch in images]),
        np.concatenate([frozen.depth_tokens(batch).numpy() for batch in batches]),
    )
