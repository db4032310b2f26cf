"""Independent jobs, on this machine's cores or on a Ray cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from cedrnav_core.support.errors import InputError

Result = TypeVar("Result")
MAX_CORES = 1024


class Workers(Protocol):
    @property
    def share_disk(self) -> bool: ...

    @property
    def size(self) -> int:
        """How many jobs run at a time."""
        ...

    def run(
        self, jobs: Iterable[Callable[..., Result]], files: Sequence[Path] = (), gpu: bool = False
    ) -> Iterator[tuple[int, Result]]:
        """Each job's index and result, as it finishes.

        A job is called with a path to each of `files`. It may run twice, so it writes nothing.
        """
        ...


@dataclass(frozen=True)
class Cores:
    count: int = -1  # all of them
    share_disk = True

    @property
    def size(self) -> int:
        from joblib import effective_n_jobs

        return int(effective_n_jobs(self.count))

    def run(
        self, jobs: Iterable[Callable[..., Result]], files: Sequence[Path] = (), gpu: bool = False
    ) -> Iterator[tuple[int, Result]]:
        if gpu or self.count == 1:
            yield from enumerate(job(*files) for job in jobs)
            return
        from joblib import Parallel, delayed  # training for one robot need not wait for this

        parallel = Parallel(
            self.count, return_as="generator_unordered", max_nbytes=None, batch_size=1
        )
        try:
            yield from parallel(delayed(_numbered)(*each, files) for each in enumerate(jobs))
        except BrokenExecutor as error:
            raise InputError(
                "a worker process was killed, most likely for want of memory; use fewer --cores"
            ) from error


@contextmanager
def open_workers(ray_address: str | None = None, cores: int | None = None) -> Iterator[Workers]:
    if ray_address is None:
        if cores is not None and not 1 <= cores <= MAX_CORES:
            raise InputError(f"--cores: is {cores}; give a number from 1 to {MAX_CORES:,}")
        yield Cores(cores or -1)
        return
    if cores is not None:
        raise InputError("--cores: applies to this machine only; leave it out with --ray")
    try:
        from cedrnav_core.support.cluster import connect
    except ModuleNotFoundError as error:
        raise InputError("--ray: needs Ray; run `pip install '.[ray]'` in a clone") from error
    with connect(ray_address) as cluster:
        yield cluster


def _numbered(index: int, job: Callable[..., Result], files: Sequence[Path]) -> tuple[int, Result]:
    return index, job(*files)
