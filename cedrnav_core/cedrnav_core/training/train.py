"""The main job: demonstrations and a robot in, a policy out. The robot never meets a world."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from typing import NamedTuple

from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.training.dataset import Lesson, build_dataset
from cedrnav_core.training.recipe import Recipe


class Pupil(NamedTuple):
    """One policy to be made."""

    lessons: Sequence[Lesson]
    recipe: Recipe


def train(lessons: Sequence[Lesson], recipe: Recipe, device: str = "cpu") -> MixturePolicy:
    return train_together([Pupil(lessons, recipe)], device)[0]


def train_together(pupils: Sequence[Pupil], device: str = "cpu") -> list[MixturePolicy]:
    """Several policies in one loop. Their recipes may differ in seed and recasting only."""
    shared = pupils[0].recipe
    if any(replace(r, seed=shared.seed, recasting=shared.recasting) != shared for _, r in pupils):
        raise ValueError("policies that train together need the same network and schedule")
    calm_idle_threads()
    with ThreadPoolExecutor(1) as background:
        pending = background.map(
            lambda p: build_dataset(p.lessons, p.recipe, shared.max_pairs), pupils
        )
        from cedrnav_core.training.fit import fit  # importing torch takes as long as the data

        datasets = list(pending)
    networks = fit(datasets, [recipe.seed for _, recipe in pupils], shared, device)
    return [
        MixturePolicy(
            lessons[0].recasting.target, asdict(recipe), *networks.export(i), data.action_scale
        )
        for i, ((lessons, recipe), data) in enumerate(zip(pupils, datasets, strict=True))
    ]


def check_device(name: str) -> None:
    """Refuse a device before the demonstrations are made, without waiting for torch on a CPU."""
    if name != "cpu":
        calm_idle_threads()
        from cedrnav_core.training.devices import find_device

        find_device(name)


def calm_idle_threads() -> None:
    """Call this before torch is imported."""
    # By default torch's idle threads spin for milliseconds, which is 15 times slower on a busy
    # machine; not spinning at all is twice as slow on an idle one.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
