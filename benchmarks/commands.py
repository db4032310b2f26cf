"""Each command as a whole process: on first use, then at its usual size and at ten times that."""

import json
import math
import sys
import tempfile
from pathlib import Path

from process import CEDRNAV, Cost, measure

FIVE = "jackal k1 go2 turtlebot2 turtlebot2_c1"
COMMANDS = (
    "",
    "train",
    "eval",
    "show",
    "collect",
    "recast",
    "recast-bag",
    "calibrate",
    "replay",
    "reproduce",
    "visual",
)
LOAD = (sys.executable, "-c", "from cedrnav_core import Navigator; Navigator.load('turtlebot2')")
FIRST = {
    "First `train`: compiling, collecting, training": "train go2",
    "First `eval`, 100 episodes: compiling": "eval jackal",
}
LATER = {
    "`train`, 25 corners and 720 beams": "train plain.yaml -o plain",
    "`train`, 250 corners": "train cornered.yaml -o cornered",
    "`train`, 7,200 beams": "train keen.yaml -o keen",
    "`train --updates 100`, a fleet of 2": "train --updates 100 r0.yaml r1.yaml",
    "`train --updates 100`, a fleet of 20": "train --updates 100 "
    + " ".join(f"r{index}.yaml" for index in range(20)),
    "`collect`, 1,200 episodes": "collect --episodes 1200 -o few",
    "`collect`, 12,000 episodes": "collect -o many",
    "`recast`, 1,200 episodes": "recast go2 --demos few",
    "`recast`, 12,000 episodes": "recast go2 --demos many",
    "`eval jackal`, 1 episode": "eval jackal --episodes 1",
    "`eval jackal`, 100 episodes": "eval jackal",
    "`eval jackal`, 1,000 episodes": "eval jackal --episodes 1000",
    "`eval`, 100 episodes, 25 corners and 720 beams": "eval plain",
    "`eval`, 100 episodes, 250 corners": "eval cornered",
    "`eval`, 100 episodes, 7,200 beams": "eval keen",
    "`eval`, a sweep of five, one with a lidar and one with a depth camera": f"eval {FIVE}",
    "`show`, 25 corners": "show plain.yaml",
    "`show`, 250 corners": "show cornered.yaml",
}


def oval_robot(corners: int = 25, beams: int = 720) -> dict:
    angles = [math.tau * index / corners for index in range(corners)]
    return {
        "footprint": {"polygon": [[0.35 * math.cos(a), 0.22 * math.sin(a)] for a in angles]},
        "limits": {"v_max": 1.0, "w_max": 1.5},
        "sensors": [{"beams": beams}],
    }


def report(what: str, cost: Cost) -> None:
    print(f"| {what} | {cost.wall_s:.2f} | {cost.cpu_s:.2f} | {cost.peak_mb:,.0f} |", flush=True)


def main() -> None:
    print("| Command | Time (s) | CPU time (s) | Peak memory (MB) |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        report("First `Navigator.load`: compiling", measure(folder, *LOAD))
        report("`Navigator.load`, with Python's start", measure(folder, *LOAD))
    with tempfile.TemporaryDirectory() as folder:
        robots = {"plain": oval_robot(), "cornered": oval_robot(250), "keen": oval_robot(25, 7200)}
        for name, robot in (robots | {f"r{index}": oval_robot() for index in range(20)}).items():
            Path(folder, f"{name}.yaml").write_text(json.dumps(robot))
        for what, arguments in FIRST.items():
            report(what, measure(folder, CEDRNAV, *arguments.split()))
        for arguments in ("eval k1 go2 --episodes 1", "show go2"):  # they too have caches to fill
            measure(folder, CEDRNAV, *arguments.split())
        for what, arguments in LATER.items():
            report(what, measure(folder, CEDRNAV, *arguments.split()))
        helps = [measure(folder, CEDRNAV, *name.split(), "--help") for name in COMMANDS]
        report("`--help`, the slowest of any command", max(helps))


if __name__ == "__main__":
    main()
