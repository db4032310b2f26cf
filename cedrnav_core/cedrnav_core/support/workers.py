"""Independent jobs, on this machine's cores or on a Ray cluster."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from joblib import Parallel, delayed, effective_n_jobs

from cedrnav_core.support.errors import InputError
from cedrnav_core.support.limits import check_count

Result = TypeVar("Result")
MAX_CORES = 1024
_CORE_LIMIT = "LOKY_MAX_CPU_COUNT"  # joblib counts no more cores than this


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
        return int(effective_n_jobs(self.count))

    def run(
        self, jobs: Iterable[Callable[..., Result]], files: Sequence[Path] = (), gpu: bool = False
    ) -> Iterator[tuple[int, Result]]:
        if gpu or self.count == 1:
            yield from enumerate(job(*files) for job in jobs)
            return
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
        check_count("--cores", cores, MAX_CORES)
        with _held_to(cores) if cores else nullcontext():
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


@contextmanager
def _held_to(cores: int) -> Iterator[None]:
    """The threads of all jobs together keep to `cores` too."""
    before = os.environ.get(_CORE_LIMIT)
    os.environ[_CORE_LIMIT] = str(cores)
    try:
        yield
    finally:
        del os.environ[_CORE_LIMIT]
        if before is not None:
            os.environ[_CORE_LIMIT] = before


def _numbered(index: int, job: Callable[..., Result], files: Sequence[Path]) -> tuple[int, Result]:
    return index, job(*files)
