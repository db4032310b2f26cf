"""The experiments' policies: trained once, and kept in a folder."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.experiments.variants import Variant
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.progress import progress
from cedrnav_core.support.workers import Workers
from cedrnav_core.training.fleet import TOGETHER_ON_A_GPU
from cedrnav_core.training.recipe import Recipe
from cedrnav_core.training.train import Pupil, train_together

_TOGETHER_ON_A_CORE = 5  # more gain nothing, and an interruption would lose them all


class Order(NamedTuple):
    """All that decides one policy."""

    variant: Variant
    robot: Robot
    seed: int
    updates: int | None = None  # None for the recipe's own

    @property
    def recipe(self) -> Recipe:
        own = self.variant.recipe
        return replace(own, seed=self.seed, updates=self.updates or own.updates)

    @property
    def name(self) -> str:
        return f"{self.recipe.name}-{self.recipe.updates}-{self.robot.name}-seed{self.seed}"

    def path(self, folder: Path) -> Path:
        return folder / f"{self.name}.safetensors"


def train_missing(orders: Iterable[Order], folder: Path, workers: Workers, device: str) -> None:
    def schedule(order: Order) -> tuple[str, int]:
        return order.recipe.name, order.recipe.updates

    distinct = {order.name: order for order in orders}.values()
    missing = [order for order in distinct if not _is_filled(order, folder)]
    missing.sort(key=lambda order: (-order.recipe.updates, order.recipe.name, order.seed))
    gpu, groups = device != "cpu", list[list[Order]]()
    on_a_core = min(1 + len(missing) // workers.size // 3, _TOGETHER_ON_A_CORE)
    for _, same in groupby(missing, schedule):
        alike = list(same)
        # One point encoder alone already overflows a CPU's cache.
        size = TOGETHER_ON_A_GPU if gpu else 1 if alike[0].recipe.point_encoder else on_a_core
        groups += [alike[first : first + size] for first in range(0, len(alike), size)]
    jobs = (partial(_train, group, device) for group in groups)
    for index, policies in progress(workers.run(jobs, gpu=gpu), "policies", len(groups)):
        for order, policy in zip(groups[index], policies, strict=True):
            policy.save(order.path(folder))


def _is_filled(order: Order, folder: Path) -> bool:
    with suppress(InputError):
        kept = MixturePolicy.load(order.path(folder))
        same_recipe = json.dumps(kept.recipe) == json.dumps(asdict(order.recipe))
        return same_recipe and kept.robot.model_dump() == order.robot.model_dump()
    return False


def _train(orders: Sequence[Order], device: str) -> list[MixturePolicy]:
    pupils = [Pupil([order.variant.lesson(order.robot)], order.recipe) for order in orders]
    return train_together(pupils, device)
