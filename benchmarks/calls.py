"""The Python calls other than `step`, at their usual size and at ten times that."""

import json
import math
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
from commands import oval_robot

from cedrnav_core import KeepOutMask, Navigator, load_robot
from cedrnav_core.policy.mixture import MixturePolicy


def cost(call: Callable[[], object]) -> str:
    """The least CPU time of five, and the peak of what Python and numpy allocate."""
    times_s = []
    for _ in range(5):
        start = time.process_time()
        call()
        times_s.append(time.process_time() - start)
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{1000 * min(times_s):.2f} ms, {peak / 1e6:.1f} MB"


def calls(times: int, folder: Path) -> dict[str, Callable[[], object]]:
    body, policy = oval_robot(25 * times, 720 * times), MixturePolicy.load("turtlebot2")
    (folder / "robot.yaml").write_text(json.dumps(body))
    policy.robot = load_robot(folder / "robot.yaml")
    policy.save(folder / "policy")
    navigator = Navigator.load(folder / "policy")
    zones = [[(x, 0), (x + 0.5, 0), (x + 0.5, 1), (x, 1)] for x in range(250 * times)]
    side = round(50 * math.sqrt(times))
    cells = np.kron(np.random.default_rng(0).random((side, side)) < 0.2, np.ones((20, 20), bool))
    return {
        "`load_robot`, 25 corners": lambda: load_robot(folder / "robot.yaml"),
        "`Navigator.load`, 25 corners and 720 beams": lambda: Navigator.load(folder / "policy"),
        "`reset`, likewise": navigator.reset,
        "`set_footprint`, 25 corners": lambda: navigator.set_footprint(body["footprint"]),
        "`set_keep_out`, 250 zones": lambda: navigator.set_keep_out(zones),
        "`set_keep_out`, a million cells": lambda: navigator.set_keep_out(
            KeepOutMask(cells.view(), 0.05)
        ),
    }


def main() -> None:
    print("| Call | As stated | Ten times that |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        usual, tenfold = calls(1, Path(small)), calls(10, Path(large))
        for what in usual:
            print(f"| {what} | {cost(usual[what])} | {cost(tenfold[what])} |", flush=True)


if __name__ == "__main__":
    main()
