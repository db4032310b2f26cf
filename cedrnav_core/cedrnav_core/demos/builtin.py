"""The built-in demonstrations: collected on first use, then cached."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock
from platformdirs import user_cache_path

from cedrnav_core.demos import DEFAULT_EPISODES
from cedrnav_core.demos.store import Demonstrations, write_demonstrations
from cedrnav_core.embodiment.robot import SHIPPED_ROBOTS, load_robot
from cedrnav_core.support.digest import code_digest
from cedrnav_core.support.errors import InputError

_MADE_BY = (
    "robots/source.yaml",
    "demos/collect.py",
    "demos/expert.py",
    "demos/rollout.py",
    "sim/rooms.py",
)
SourceName = Literal["default", "paper"]
# The paper has 2.1 million pairs from a 10 m room. Our episodes are half as long as its 12,047.
_EPISODES_AND_ROOM_M = {"default": (DEFAULT_EPISODES, None), "paper": (24_000, 10.0)}


def builtin_demonstrations(name: SourceName = "default") -> Demonstrations:
    folder = user_cache_path("cedrnav") / f"{name}-demonstrations"
    episodes, room_m = _EPISODES_AND_ROOM_M[name]
    path = folder / f"{episodes}-{room_m or 'mixed'}-{code_digest(*_MADE_BY):016x}.safetensors"
    with suppress(InputError):
        return Demonstrations.open(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            with suppress(InputError):  # another process may have made it meanwhile
                return Demonstrations.open(path)
            _fill(path, episodes, room_m)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot hold the cache: {error.strerror}; "
            "set XDG_CACHE_HOME to a writable folder, or pass --demos"
        ) from error
    return Demonstrations.open(path)


def _fill(path: Path, episodes: int, room_m: float | None) -> None:
    from cedrnav_core.demos.collect import collect  # a cached run need not load the simulator

    logging.getLogger(__name__).info("First use: collecting demonstrations into %s", path.parent)
    for outdated in path.parent.glob("*.safetensors"):
        outdated.unlink()
    source = load_robot(SHIPPED_ROBOTS / "source.yaml")
    write_demonstrations(path, source, collect(source, episodes, room_m=room_m))
