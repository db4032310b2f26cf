"""Every kind of file that we write, on a full disk and with its writer killed."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import shipped
from spoiling import limited

from cedrnav_core import FlightRecorder, InputError, load_robot
from cedrnav_core.demos.store import Demonstrations, write_demonstrations
from cedrnav_core.evaluation.portrait import draw_robot
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.recordings.report import write_report
from cedrnav_core.support import files

STORED = Path(__file__).parent / "stored"
# Past the limit on a file's size, the kernel kills it in the middle of safetensors' own writing.
KILLED = """
import pathlib, resource, signal, sys
import numpy as np
from cedrnav_core.support.tensor_file import TensorFormat

signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
TensorFormat("x", 1, "").write(pathlib.Path(sys.argv[1]), {"x": np.zeros(9999)}, {})
"""


def demonstrations(path):
    stored = Demonstrations.open(STORED / "demonstrations-1.safetensors")
    write_demonstrations(path, stored.robot, [steps for steps, _ in stored.pieces()])


@pytest.mark.parametrize(
    "write",
    [
        lambda path: MixturePolicy.load("neato").save(path),
        demonstrations,
        lambda path: draw_robot(load_robot("neato"), path),
        lambda path: write_report(path, ["a line"] * 100, []),
    ],
)
def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, write):
    (path := tmp_path / "f.png").write_text("old")
    path.chmod(0o600)
    write(path)
    whole = path.read_bytes()
    with pytest.raises(InputError, match="free space"), limited(resource.RLIMIT_FSIZE, 500):
        write(path)
    assert (os.listdir(tmp_path), path.read_bytes()) == (["f.png"], whole)
    assert len(whole) > 500 and path.stat().st_mode & 0o777 == 0o600


def test_a_full_disk_costs_no_earlier_incident(tmp_path):
    recorder = FlightRecorder(shipped("neato"), tmp_path, report=str)
    first = recorder.save().result()
    with pytest.raises(InputError, match="free space"), limited(resource.RLIMIT_FSIZE, 500):
        recorder.save().result()
    assert list(tmp_path.iterdir()) == [first]


def test_a_killed_writer_is_cleaned_up_after_but_a_live_one_is_left_alone(tmp_path):
    (path := tmp_path / "f").write_text("old")
    with files.written_whole(tmp_path / "other") as scratch:
        killed = subprocess.run([sys.executable, "-B", "-c", KILLED, path], check=False)
        assert (killed.returncode, path.read_text()) == (-signal.SIGXFSZ, "old")
        assert len(os.listdir(tmp_path)) == 3
        scratch.write_text("meanwhile")
    files._sweep.cache_clear()  # as in the next process
    demonstrations(path)
    assert sorted(os.listdir(tmp_path)) == ["f", "other"]


def test_odd_paths(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    for name in ("loop", "x" * 300, "a\0b", "a\nb/c"):
        with pytest.raises(InputError) as error:
            demonstrations(tmp_path / name)
        assert str(error.value).isprintable()
        with pytest.raises(InputError):
            load_robot(tmp_path / name)
    (tmp_path / "link").symlink_to("🤖" * 63)
    demonstrations(tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and Demonstrations.open(tmp_path / "link").pairs == 111
