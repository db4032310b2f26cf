"""Whole suites, shared among workers. The results do not depend on how they are shared."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cedrnav_core.evaluation.episode import Episode, drive
from cedrnav_core.evaluation.suites import Suite
from cedrnav_core.navigation.navigator import Navigator
from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.support.progress import progress
from cedrnav_core.support.workers import Cores, Workers

_EPISODES_PER_BATCH = 10
_FEWEST_WORTH_WORKERS = 50  # starting worker processes takes a second


class Run(NamedTuple):
    navigator: Navigator
    suite: Suite
    flat_scans: bool = False
    drive: Callable[..., Episode] = drive


def run_suite(
    navigator: Navigator, suite: Suite, flat_scans: bool = False, jobs: int = -1
) -> list[Episode]:
    """`jobs` is the number of processes."""
    ((_, episodes),) = run_suites([Run(navigator, suite, flat_scans)], Cores(jobs))
    return episodes


def run_suites(runs: Sequence[Run], workers: Workers) -> Iterator[tuple[int, list[Episode]]]:
    """Each run's index and episodes, as it finishes."""
    total = sum(run.suite.episodes for run in runs)
    if total < _FEWEST_WORTH_WORKERS and isinstance(workers, Cores):
        workers = Cores(1)
    batches = [
        (index, range(run.suite.episodes)[first : first + _EPISODES_PER_BATCH])
        for index, run in enumerate(runs)
        for first in range(0, run.suite.episodes, _EPISODES_PER_BATCH)
    ]
    jobs = (
        partial(_drive_batch, runs[i] if workers.share_disk else _off_disk(runs[i], tasks), tasks)
        for i, tasks in batches
    )
    driven = (
        (batches[batch][0], task, episode)
        for batch, episodes in workers.run(jobs)
        for task, episode in zip(batches[batch][1], episodes, strict=True)
    )
    unfinished: dict[int, dict[int, Episode]] = defaultdict(dict)
    for index, task, episode in progress(driven, "driving", total):
        unfinished[index][task] = episode
        if len(unfinished[index]) == runs[index].suite.episodes:
            yield index, [episode for _, episode in sorted(unfinished.pop(index).items())]


def _drive_batch(run: Run, tasks: range) -> list[Episode]:
    navigator, suite, episodes = run.navigator, run.suite, []
    for index in tasks:
        if reset := getattr(navigator.policy, "reset", None):
            reset()
        rng = generator(Purpose.NOISE, suite.seed, index)
        episodes.append(
            run.drive(navigator, suite.task(index), suite.realistic, rng, run.flat_scans)
        )
    return episodes


def _off_disk(run: Run, tasks: range) -> Run:
    """BARN alone reads a file for each task."""
    if run.suite.name != "BARN":
        return run
    read = {index: run.suite.task(index) for index in tasks}
    return run._replace(suite=replace(run.suite, task=read.__getitem__))
