"""Policies for many robots, shared among workers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cedrnav_core.demos.store import Demonstrations
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.progress import progress
from cedrnav_core.support.workers import Workers
from cedrnav_core.training.held_out import prediction_errors
from cedrnav_core.training.lessons import Syllabus, plan_lessons
from cedrnav_core.training.recipe import Recipe
from cedrnav_core.training.train import Pupil, train_together

TOGETHER_ON_A_GPU = 16  # one small network leaves most of a GPU idle


@dataclass(frozen=True)
class Course:
    """What every robot of a fleet is put through."""

    recipe: Recipe
    demos: tuple[Path, ...] = ()
    demos_weight: float = 1.0
    allow_few: bool = False
    device: str = "cpu"


class Trained(NamedTuple):
    policy: MixturePolicy
    sources: list[dict[str, Any]]
    held_out: dict[str, Any] | None


def train_fleet(
    robots: Sequence[Robot], course: Course, workers: Workers
) -> Iterator[tuple[int, Trained | InputError]]:
    """Each robot's index and result, as it finishes. One that is refused holds up no other."""
    for path in course.demos:
        Demonstrations.open(path)
    gpu = course.device != "cpu"
    size = TOGETHER_ON_A_GPU if gpu else 1
    jobs = (
        partial(_train_group, robots[first : first + size], course)
        for first in range(0, len(robots), size)
    )
    finished = workers.run(jobs, course.demos, gpu)
    groups = math.ceil(len(robots) / size)
    for group, results in progress(finished, "fleet", groups) if groups > 1 else finished:
        yield from enumerate(results, group * size)


def _train_group(
    robots: Sequence[Robot], course: Course, *demos: Path
) -> list[Trained | InputError]:
    def plan(robot: Robot) -> Syllabus | InputError:
        try:
            return plan_lessons(
                robot, course.recipe.recasting, demos, course.demos_weight, course.allow_few
            )
        except InputError as refusal:
            return refusal

    def assess(policy: MixturePolicy, syllabus: Syllabus) -> Trained:
        errors = prediction_errors(policy, syllabus.held_out, course.recipe)
        return Trained(policy, [source.summary() for source in syllabus.sources], errors)

    plans = list(map(plan, robots))
    pupils = [Pupil(each.lessons, course.recipe) for each in plans if isinstance(each, Syllabus)]
    policies = iter(train_together(pupils, course.device) if pupils else [])
    return [assess(next(policies), each) if isinstance(each, Syllabus) else each for each in plans]
