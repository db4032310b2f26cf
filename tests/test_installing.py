import os
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from hatchling.build import build_sdist, build_wheel
from numba.core import config

from cedrnav_core.support.compiled import kernel
from cedrnav_core.support.version import __version__

ROOT = Path(__file__).parents[1]
TO_DRIVE = re.findall(
    r'"([\w.]+)>=', re.search(r"# To drive([^#]*)", (ROOT / "pyproject.toml").read_text())[1]
)
ON_A_ROBOT = """
import re, sys
from importlib import metadata

def with_needs(name):
    needs = [need for need in metadata.requires(name) or [] if ";" not in need]
    return {metadata.metadata(name)["Name"]}.union(
        *(with_needs(re.match(r"[\\w.-]+", need)[0]) for need in needs)
    )

installed = {"cedrnav"}.union(*map(with_needs, sys.argv[1:]))
for module, names in metadata.packages_distributions().items():
    if module not in sys.modules and not installed.intersection(names):
        sys.modules[module] = None

from cedrnav_core import *
from cedrnav_core.cli.main import main

scan = Scan([4.0] * 360, -3.14, 0.01745)
assert Navigator.load("turtlebot2").step(0, scan, (0, 0, 0), (0, 0), (3, 0)).v > 0
assert (main(["--version"]), main(["train", "go2"])) == (0, 2)
"""


def test_a_wheel_built_from_the_sdist_has_every_file(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with tarfile.open(tmp_path / build_sdist(str(tmp_path))) as sdist:
        sdist.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path / f"cedrnav-{__version__}")
    with zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info" not in name}
    assert packed == {
        os.path.relpath(Path(folder, name), ROOT / "cedrnav_core")
        for folder, _, names in os.walk(ROOT / "cedrnav_core/cedrnav_core", followlinks=True)
        for name in names
        if "__pycache__" not in folder
    }


def test_the_ros_packages_have_the_same_version():
    manifests = [file.read_text() for file in ROOT.glob("cedrnav_*/package.xml")]
    assert [re.search("<version>(.*)<", text)[1] for text in manifests] == [__version__] * 3


def test_the_documented_packages_are_enough_to_drive_and_commands_ask_for_the_rest():
    assert f"pip install {' '.join(TO_DRIVE)}" in re.sub(
        r"'|>=[\d.]+", "", (ROOT / "docs/install.md").read_text()
    )
    done = subprocess.run(
        [sys.executable, "-c", ON_A_ROBOT, *TO_DRIVE], capture_output=True, text=True, check=False
    )
    assert done.stderr == "cedrnav: tyro is not installed; run `pip install .` in a clone\n"
    assert (done.returncode, done.stdout) == (0, f"cedrnav {__version__}\n")


def test_the_ros_page_installs_every_package():
    listed = re.search(r"\ndependencies = \[(.*?)\n]", (ROOT / "pyproject.toml").read_text(), re.S)
    wanted = set(re.findall(r'"([\w.]+>=[\d.]+)', listed[1]))
    page = (ROOT / "docs/ros-install.md").read_text()
    for_colcon = {"packaging>=24.2"}
    assert set(re.findall(r"'([\w.]+>=[\d.]+)", page)) == wanted | for_colcon


@pytest.fixture
def restart(tmp_path, monkeypatch):
    """Makes a kernel as a new process would, with its cache under `tmp_path`."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))

    def double():
        def double(x):
            return 2 * x

        return kernel(double)

    return double


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("content", [b"", bytes(500)])
def test_a_cache_that_a_power_cut_damaged_is_made_again(restart, tmp_path, pattern, content):
    restart()(1)
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(content)
    compiled, loaded = restart(), restart()
    assert compiled(2) == loaded(2) == 4
    assert not compiled.stats.cache_hits and loaded.stats.cache_hits


def test_code_that_was_filed_under_other_types_is_not_run(restart, tmp_path):
    restart()(1.5), restart()(1)
    for_floats, for_integers = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert restart()(1.25) == 2.5


def test_kernels_run_where_no_cache_can_be_written(restart, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    lost_later = restart()
    monkeypatch.setattr(os, "makedirs", refuse)  # root may write anywhere
    assert lost_later(2) == restart()(2) == 4
    assert not list(tmp_path.rglob("*.nb?"))
