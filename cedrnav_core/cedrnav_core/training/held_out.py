"""How well a user's own demonstrations were learnt."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.training.dataset import Lesson, build_dataset
from cedrnav_core.training.recipe import Recipe

_MOST_PAIRS_JUDGED = 5000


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
