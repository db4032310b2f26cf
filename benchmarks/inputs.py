"""CPU time and memory of reading each kind of input, at a usual size and at ten times that."""

import math
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tyro
from PIL import Image

from cedrnav_core import Navigator, load_robot
from cedrnav_core.geometry.footprint import unit_vectors
from cedrnav_core.incidents.account import Account
from cedrnav_core.incidents.bag_replay import replay_bag
from cedrnav_core.recordings.importing import import_drives
from cedrnav_core.recordings.recording import Choices
from cedrnav_core.sim.floor_plan import read_floor_plan

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from recorded import Bag, record_drives

Job = Callable[[], object]


def robot(folder: Path, corners: int) -> Job:
    polygon = unit_vectors(np.arange(corners) * math.tau / corners).round(4).tolist()
    (folder / "r.yaml").write_text(f"footprint: {polygon}\nlimits: {{v_max: 1, w_max: 1}}")
    return lambda: load_robot(folder / "r.yaml")


def floor_plan(folder: Path, area_m2: int) -> Job:
    """At 5 cm a cell, with a 25 cm post in each square metre or so."""
    posts = np.random.default_rng(0).random((round(4 * area_m2**0.5),) * 2) < 1 / 16
    Image.fromarray(np.kron(~posts, np.full((5, 5), 254, np.uint8))).save(folder / "m.pgm")
    (folder / "m.yaml").write_text(
        "{image: m.pgm, resolution: 0.05, origin: [0, 0, 0], negate: 0, "
        "occupied_thresh: 0.65, free_thresh: 0.196}"
    )
    return lambda: read_floor_plan(folder / "m.yaml")


def bag(folder: Path, drives: int) -> Path:
    if not (path := folder / f"bag{drives}").exists():
        with Bag(path) as writer:
            record_drives(writer, drives)
    return path


def bag_import(folder: Path, drives: int) -> Job:
    path = bag(folder, drives)
    return lambda: import_drives([path], load_robot("source"), Choices())[0].episodes()


def bag_replay(folder: Path, drives: int) -> Job:
    path, navigator = bag(folder, drives), Navigator.load("source")
    return lambda: (navigator.reset(), replay_bag(path, navigator, Choices(), Account(None)))


def measure(job: Job) -> str:
    start_s = time.process_time()
    job()
    cpu_s = time.process_time() - start_s
    tracemalloc.start()
    job()
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return f"{1000 * cpu_s:,.0f} ms, {peak_mb:.1f} MB"


def main() -> None:
    """Each runs once beforehand, so start-up is left out. Memory is Python's and numpy's peak."""
    print("| Input | Usual | Ten times that |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for what, prepare, size in (
            ("Robot YAML of {} corners", robot, 25),
            ("Map of {:,} m²", floor_plan, 2500),
            ("Importing a bag of {} drives", bag_import, 10),
            ("Replaying a bag of {} drives", bag_replay, 10),
        ):
            (usual := prepare(Path(folder), size))()
            figures = measure(usual), measure(prepare(Path(folder), 10 * size))
            print(f"| {what.format(size)} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
