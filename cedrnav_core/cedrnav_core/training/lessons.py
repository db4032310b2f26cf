"""What a robot learns from: the built-in demonstrations, the user's own, or a mix."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cedrnav_core.demos.builtin import builtin_demonstrations
from cedrnav_core.demos.recast import Recasting, RecastRules, recast, require_enough
from cedrnav_core.demos.store import Demonstrations
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.training.dataset import Lesson

_HELD_OUT_SHARE = 0.1


class Syllabus(NamedTuple):
    sources: list[Recasting]
    lessons: list[Lesson]
    held_out: list[Lesson]  # the end of each of the user's files


def plan_lessons(
    robot: Robot,
    rules: RecastRules,
    files: Sequence[Path] = (),
    weight: float = 1.0,
    allow_few: bool = False,
) -> Syllabus:
    """The files share `weight` by their sizes, and the built-in demonstrations fill the rest."""
    sources = [recast(Demonstrations.open(path), robot, rules) for path in files]
    parts = [recasting.split(1 - _HELD_OUT_SHARE) for recasting in sources]
    lessons = _by_size([first for first, _ in parts], weight)
    if sources and not lessons:
        require_enough(sources)
    if not files or weight < 1:
        sources.append(recast(builtin_demonstrations(), robot, rules))
        lessons.append(Lesson(sources[-1], 1 - weight if files else 1.0))
    if not (allow_few and lessons and lessons[0].recasting.pair_count):
        require_enough(sources)
    return Syllabus(sources, lessons, _by_size([last for _, last in parts], 1.0))


def _by_size(recastings: Sequence[Recasting], weight: float) -> list[Lesson]:
    total = sum(recasting.pair_count for recasting in recastings)
    return [
        Lesson(each, weight * each.pair_count / total) for each in recastings if each.pair_count
    ]
