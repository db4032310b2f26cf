"""A whole suite, on all cores."""

from itertools import chain

from joblib import Parallel, delayed

from cedrnav_core.evaluation.episode import Episode, drive
from cedrnav_core.evaluation.suites import Suite
from cedrnav_core.navigation.navigator import Navigator
from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.support.progress import progress

_EPISODES_PER_BATCH = 10
_FEWEST_WORTH_WORKERS = 50  # starting worker processes takes a second


def run_suite(
    navigator: Navigator, suite: Suite, flat_scans: bool = False, jobs: int = -1
) -> list[Episode]:
    """The results do not depend on `jobs`, the number of processes."""

    def run_batch(first: int) -> list[Episode]:
        return [
            drive(
                navigator,
                suite.task(i),
                suite.realistic,
                generator(Purpose.NOISE, suite.seed, i),
                flat_scans,
            )
            for i in range(first, min(first + _EPISODES_PER_BATCH, suite.episodes))
        ]

    jobs = jobs if suite.episodes >= _FEWEST_WORTH_WORKERS else 1
    parallel = Parallel(jobs, return_as="generator", max_nbytes=None)
    batches = parallel(map(delayed(run_batch), range(0, suite.episodes, _EPISODES_PER_BATCH)))
    return list(progress(chain.from_iterable(batches), "driving", suite.episodes))
