"""Section V-D: how long the updates take. As there, making the data is left out."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.experiments import published
from cedrnav_core.experiments.lab import Lab
from cedrnav_core.experiments.layout import Settings, Table, five_bodies
from cedrnav_core.experiments.variants import DEFAULT, PAPER, Variant
from cedrnav_core.training.dataset import build_dataset
from cedrnav_core.training.train import calm_idle_threads

_TIMED_UPDATES = 5000
_WARM_UP_UPDATES = 5


def training_time(lab: Lab, settings: Settings) -> Table:
    """Nothing is kept: a time belongs to the machine as it is now."""
    bodies, most = five_bodies(), settings.updates or _TIMED_UPDATES
    rows, data = [], []
    for variant in (PAPER, DEFAULT):
        recipe = variant.recipe
        timed = min(most, recipe.updates)
        job = partial(_seconds, variant, bodies, timed, lab.device)
        ((_, times_s),) = lab.workers.run([job], gpu=lab.device != "cpu")
        for count, time_s in times_s.items():
            whole_s = time_s * recipe.updates / timed
            theirs = f"{published.TRAINING_S[count]:g}" if variant is PAPER else ""
            counts = (f"{number:,}" for number in (count, recipe.updates, timed))
            rows.append([f"`{recipe.name}`", *counts, f"{whole_s:.1f}", theirs])
            data.append({"recipe": recipe.name, "bodies": count, "timed": timed, "time_s": whole_s})
    return Table(
        f"Training time, on {lab.device}",
        "Where fewer updates were timed, the time is scaled up to all of them.",
        ["Recipe", "Bodies at once", "Updates", "Timed", "Time (s)", "Published, RTX 4090 (s)"],
        rows,
        1,
        data,
    )


def _seconds(
    variant: Variant, bodies: Sequence[Robot], updates: int, device: str
) -> dict[int, float]:
    calm_idle_threads()
    from cedrnav_core.training.fit import fit

    recipe, times_s = variant.recipe, {}
    datasets = [build_dataset([variant.lesson(body)], recipe, recipe.max_pairs) for body in bodies]
    for count in published.TRAINING_S:
        run = partial(fit, datasets[:count], range(count), device_name=device)
        run(replace(recipe, updates=_WARM_UP_UPDATES))
        start = time.perf_counter()
        run(replace(recipe, updates=updates)).export(0)  # which waits for the device
        times_s[count] = time.perf_counter() - start
    return times_s
