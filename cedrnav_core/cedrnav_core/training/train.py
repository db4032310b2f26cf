"""The main job: demonstrations and a robot in, a policy out. The robot never meets a world."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.training.dataset import Lesson, build_dataset
from cedrnav_core.training.recipe import Recipe


def train(lessons: Sequence[Lesson], recipe: Recipe, device: str = "cpu") -> MixturePolicy:
    # By default torch's idle threads spin for milliseconds, which is 15 times slower on a busy
    # machine; not spinning at all is twice as slow on an idle one.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    with ThreadPoolExecutor(1) as background:
        pending = background.submit(build_dataset, lessons, recipe, recipe.max_pairs)
        from cedrnav_core.training.fit import fit  # importing torch takes as long as the data

        dataset = pending.result()
    layers, point_layers = fit(dataset, recipe, device).export()
    return MixturePolicy(
        lessons[0].recasting.target, asdict(recipe), layers, point_layers, dataset.action_scale
    )
