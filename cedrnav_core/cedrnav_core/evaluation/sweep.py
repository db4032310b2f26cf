"""Combinations of policy, robot, world and seed, of which only a few are in memory at a time."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from cedrnav_core.embodiment.robot import load_robot
from cedrnav_core.evaluation.episode import Episode
from cedrnav_core.evaluation.metrics import summarise
from cedrnav_core.evaluation.run import Run, run_suites
from cedrnav_core.evaluation.suites import open_suite
from cedrnav_core.navigation.navigator import Navigator
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.policy.outside import OutsidePolicy, names_a_factory
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.progress import progress
from cedrnav_core.support.workers import Workers

_RUNS_AT_ONCE = 100  # each holds a navigator, of 2 MB, and perhaps a map


class Combination(NamedTuple):
    policy: str
    robot: str | None  # None is the policy's own
    world: str
    seed: int


class Conditions(NamedTuple):
    episodes: int | None
    shield: bool
    memory: bool
    flat_scans: bool


class Finished(NamedTuple):
    run: Run
    episodes: list[Episode]
    summary: dict[str, Any]


def sweep(
    combinations: Sequence[Combination], conditions: Conditions, workers: Workers
) -> Iterator[tuple[int, Finished]]:
    """Each combination's index and result, as it finishes. Bad input is refused before any."""
    shield, memory = conditions.shield, conditions.memory
    navigator_for = lru_cache(1)(partial(_navigator, shield=shield, memory=memory))

    def prepare(each: Combination) -> Run:
        navigator = navigator_for(each.policy, each.robot)
        suite = open_suite(each.world, navigator.robot, conditions.episodes, each.seed)
        return Run(navigator, suite, conditions.flat_scans)

    later, firsts = combinations[_RUNS_AT_ONCE:], range(0, len(combinations), _RUNS_AT_ONCE)
    for each in progress(later, "checking", len(later)):
        prepare(each)
    for first in progress(firsts, "sweeping", len(firsts)) if later else firsts:
        group = combinations[first : first + _RUNS_AT_ONCE]
        runs = list(map(prepare, group))
        for index, episodes in run_suites(runs, workers):
            run, robot = runs[index], runs[index].navigator.robot
            names = {"policy": group[index].policy, "robot": robot.name, "world": run.suite.name}
            settings = {"seed": run.suite.seed, "shield": shield, "memory": memory}
            summary = names | settings | summarise(episodes, robot)
            yield first + index, Finished(run, episodes, summary)
        runs.clear()


def _navigator(name: str, robot: str | None, shield: bool, memory: bool) -> Navigator:

    if names_a_factory(name):
        if robot is None:
            raise InputError(f"{name}: a controller needs a robot to drive; add --robot ROBOT")
        body = load_robot(robot)
        controller = OutsidePolicy(name, body)
        controller.find_factory()
        return Navigator(body, controller, shield, memory)
    policy = MixturePolicy.load(name)
    return Navigator(load_robot(robot) if robot else policy.robot, policy, shield, memory)
