import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from cedrnav_core import load_robot
from cedrnav_core.demos.builtin import builtin_demonstrations
from cedrnav_core.demos.collect import collect
from cedrnav_core.demos.store import Demonstrations, write_demonstrations

settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
# Some tests import torch before `train` can set this, and would crawl on a busy machine.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    shared = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(shared / "cache"))
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("CEDRNAV_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "maps").is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"no real data in {folder}; set CEDRNAV_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def barn_checkout(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("barn")
    with tarfile.open(real_data / "barn" / "worlds.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def demonstrations(private_cache):
    return builtin_demonstrations()


@pytest.fixture(scope="session")
def few_demonstrations(tmp_path_factory):
    path, source = tmp_path_factory.mktemp("demos") / "few.safetensors", load_robot("source")
    write_demonstrations(path, source, collect(source, episodes=150, seed=3))
    return Demonstrations.open(path)
