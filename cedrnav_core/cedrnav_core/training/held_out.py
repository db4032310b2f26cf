"""Training on a user's own demonstrations: how they are mixed in, and how well they are learnt."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cedrnav_core.demos.recast import Recasting
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.training.dataset import Lesson, build_dataset
from cedrnav_core.training.recipe import Recipe

_HELD_OUT_SHARE = 0.1
_MOST_PAIRS_JUDGED = 5000


def split_lessons(own: Sequence[Recasting], weight: float) -> tuple[list[Lesson], list[Lesson]]:
    """Those to learn from, which share `weight` by their sizes; and each file's end, held out."""
    parts = [recasting.split(1 - _HELD_OUT_SHARE) for recasting in own]
    return _by_size([first for first, _ in parts], weight), _by_size(
        [last for _, last in parts], 1.0
    )


def prediction_errors(
    policy: MixturePolicy, held_out: Sequence[Lesson], recipe: Recipe
) -> dict[str, Any] | None:
    """Mean absolute errors of (v, w), beside those of always guessing the median."""
    if not held_out:
        return None
    dataset = build_dataset(held_out, recipe, _MOST_PAIRS_JUDGED)
    actions = dataset.actions * dataset.action_scale
    predicted = np.array([policy.command(features) for features in dataset.features])
    return {
        "pairs": len(actions),
        "error": np.abs(predicted - actions).mean(axis=0).tolist(),
        "constant_error": np.abs(np.median(actions, axis=0) - actions).mean(axis=0).tolist(),
    }


def _by_size(recastings: Sequence[Recasting], weight: float) -> list[Lesson]:
    total = sum(recasting.pair_count for recasting in recastings)
    return [
        Lesson(each, weight * each.pair_count / total) for each in recastings if each.pair_count
    ]
