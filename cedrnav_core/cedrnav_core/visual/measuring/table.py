"""The full table of results. It keeps every finished task, and goes on from there."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from cedrnav_core.evaluation.metrics import summarise
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.files import written_whole
from cedrnav_core.support.progress import progress
from cedrnav_core.visual.data.collect import validation_file
from cedrnav_core.visual.data.lessons import read_lessons
from cedrnav_core.visual.driving.policy import Settings
from cedrnav_core.visual.measuring.recall import risk_recall
from cedrnav_core.visual.measuring.trial import Trial
from cedrnav_core.visual.model.store import Model
from cedrnav_core.visual.model.train import validation_losses
from cedrnav_core.visual.scenes.gap import GAP_M, WIDTHS_M, took_the_gap
from cedrnav_core.visual.scenes.rooms import CLUTTER
from cedrnav_core.visual.stages import ABLATIONS, MODEL_FILE, build, lessons_folder

# Each cell's trial, and the ablated model that drives it, if any.
CELLS: dict[str, tuple[Trial, str | None]] = {
    **{f"{level}, bare": (Trial(level), None) for level in CLUTTER},
    **{f"{level}, shield and memory": (Trial(level, None, True, True), None) for level in CLUTTER},
    **{f"gap, {name}": (Trial(name), None) for name in WIDTHS_M},
    **{
        f"{level}, no correction": (Trial(level, settings=Settings(correction=False)), None)
        for level in CLUTTER
    },
    "medium, no pictures": (Trial("medium", settings=Settings(pictures=False)), None),
    "medium, no geometry": (Trial("medium"), "no_geometry"),
    "medium, no augmentation": (Trial("medium"), "no_augmentation"),
}
PARTS = (*CELLS, "validation loss", "risk recall")
_ROOMS_PER_TASK = 3  # for risk: the trajectories of one room are much alike
_KEPT = TypeAdapter(dict[str, dict[str, Any]])


class Table:
    def __init__(self, folder: Path, seed: int = 0) -> None:
        self._folder, self._model, self._seed = folder, Model.load(folder / MODEL_FILE), seed
        digest = hashlib.sha256((folder / MODEL_FILE).read_bytes()).hexdigest()[:8]
        self._path = folder / f"table-{digest}-{seed}.json"
        try:
            self._kept = _KEPT.validate_json(self._path.read_bytes()) if self._path.exists() else {}
        except (OSError, ValueError) as error:
            raise InputError(f"{self._path}: is damaged; delete it to start again") from error

    def part(self, name: str, tasks: int) -> dict[str, Any]:
        if name == "validation loss":
            return self._once(name, self._validation_losses)
        if name == "risk recall":
            models = {"augmented": self._model, "not augmented": self._ablated("no_augmentation")}
            rooms = _ROOMS_PER_TASK * tasks
            return self._once(f"{name} {rooms}", partial(risk_recall, models, rooms, self._seed))
        trial, ablation = CELLS[name]
        trial = replace(trial, seed=self._seed)
        if not (trial.settings.pictures or self._model.recipe.outline):
            return {}
        model = self._ablated(ablation) if ablation else self._model
        rows = [
            self._once(f"{name} {index}", partial(_drive, trial, model, index))
            for index in progress(range(tasks), name, tasks)
        ]
        return {"tasks": tasks} | {key: sum(row[key] for row in rows) / tasks for key in rows[0]}

    def _ablated(self, ablation: str) -> Model:
        return Model.load(build(self._folder, self._model.recipe, ablation=ablation))

    def _validation_losses(self) -> dict[str, Any]:
        recipe = self._model.recipe
        lessons = read_lessons(validation_file(lessons_folder(self._folder), recipe), recipe.eyes)
        models = {"whole": self._model} | {name: self._ablated(name) for name in ABLATIONS}
        return {name: validation_losses(model, lessons) for name, model in models.items()}

    def _once(self, key: str, measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        if key not in self._kept:
            self._kept[key] = measure()
            with written_whole(self._path) as scratch:
                scratch.write_text(json.dumps(self._kept))
        return self._kept[key]


def _drive(trial: Trial, model: Model, index: int) -> dict[str, float]:
    episode = trial.run(model, index)
    summary = summarise([episode], trial.setting(index)[0])
    row = {key: summary[key] for key in ("success_rate", "collision_rate", "spl")}
    if trial.world in WIDTHS_M:
        is_right = took_the_gap(episode.poses) == (WIDTHS_M[trial.world] < GAP_M[0])
        row["right_way_rate"] = row["success_rate"] * is_right
    return row


def as_text(parts: dict[str, Any]) -> str:
    lines = []
    for name, part in parts.items():
        if name == "risk recall":
            rows = [(f"risk, {model}", row) for model, rates in part.items() for row in rates]
        else:
            rows = [(name, part)] if name in CELLS else [(f"loss, {k}", v) for k, v in part.items()]
        for label, row in rows:
            figures = (
                f"{key.removesuffix('_rate')} {round(value, 3):g}" for key, value in row.items()
            )
            lines.append(f"{label:<27}{'  '.join(figures)}")
    return "\n".join(lines)
