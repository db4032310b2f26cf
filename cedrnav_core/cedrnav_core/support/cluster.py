"""Jobs on a Ray cluster. Inputs and results travel with each job, so no disk need be shared."""

import logging
import os
import socket
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import ray
from ray import cloudpickle
from ray.exceptions import RayError, RayTaskError

from cedrnav_core.support.digest import code_digest
from cedrnav_core.support.errors import InputError

Result = TypeVar("Result")
_RETRIES = 5  # after the loss of a job's process or node
_QUEUED_PER_CORE = 4
_CONNECT_S = 5.0
_ALL_CODE = "*/**/*.py"


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    _check_reachable(address)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    with redirect_stdout(sys.stderr):  # Ray prints news of its nodes, which would spoil any JSON
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, RuntimeError) as error:
            detail = " ".join(str(error).split()).split(". ")[0].rstrip(".")
            raise InputError(
                f"--ray: cannot join {address}: {detail}; run this on one of its nodes, with its "
                "token and its versions of Python and Ray"
            ) from error
        try:
            yield Cluster()
        finally:
            ray.shutdown()


class Cluster:
    share_disk = False

    @property
    def size(self) -> int:
        return max(int(ray.cluster_resources().get("CPU", 1)), 1)

    def run(
        self, jobs: Iterable[Callable[..., Result]], files: Sequence[Path] = (), gpu: bool = False
    ) -> Iterator[tuple[int, Result]]:
        if gpu and not ray.cluster_resources().get("GPU"):
            raise InputError("--device: the cluster has no GPU; add a node with one, or use cpu")
        options = {"num_cpus": 1, "num_gpus": int(gpu), "max_retries": _RETRIES}
        remote = ray.remote(_run).options(**options)
        names, contents = [f.name for f in files], [ray.put(f.read_bytes()) for f in files]
        waiting, running = enumerate(jobs), dict[Any, int]()
        while True:
            room = _QUEUED_PER_CORE * self.size - len(running)
            for index, job in islice(waiting, max(room, 0)):
                packed = cloudpickle.dumps(job)
                running[remote.remote(code_digest(_ALL_CODE), packed, names, *contents)] = index
            if not running:
                return
            (done,), _ = ray.wait(list(running))
            yield running.pop(done), _result(done)


def _run(digest: int, job: bytes, names: list[str], *contents: bytes) -> bytes:
    """Jobs and results cross as bytes: Ray would make their arrays read-only."""
    if digest != code_digest(_ALL_CODE):
        raise InputError(
            f"--ray: {socket.gethostname()} has another version of cedrnav, which would give "
            "other results; install the same one on every node"
        )
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}-{name}") for index, name in enumerate(names)]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        return cloudpickle.dumps(cloudpickle.loads(job)(*paths))


def _result(reference: Any) -> Any:
    try:
        return cloudpickle.loads(ray.get(reference))
    except RayTaskError as error:
        if isinstance(error.cause, InputError):
            raise error.cause from None
        if "No module named 'cedrnav_core" in str(error):
            raise InputError("--ray: a node lacks cedrnav; install it on every node") from error
        raise
    except RayError as error:
        raise InputError(
            f"--ray: the cluster lost a job for good ({type(error).__name__}); "
            "check its nodes and their memory, then run again"
        ) from error


def _check_reachable(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port and parts.netloc == address):
            raise ValueError("not HOST:PORT")
        socket.create_connection((parts.hostname, parts.port), _CONNECT_S).close()
    except (OSError, ValueError) as error:
        raise InputError(
            f"--ray: no cluster at '{address}' ({error}); give the HOST:PORT that "
            "`ray start --head` printed, or auto"
        ) from error
