"""`cedrnav recast-bag`: its speed and memory, and the policies that come of it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tyro
from process import timed

from cedrnav_core import load_robot
from cedrnav_core.demos.store import write_demonstrations

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from recorded import Bag, header, message, record_drives

TARGET = Path(__file__).parent / "robots" / "body_120x060.yaml"
DECODE = """
import pathlib, sys, time
from rosbags.highlevel import AnyReader

start = time.perf_counter()
with AnyReader([pathlib.Path(sys.argv[1])]) as reader:
    used = [c for c in reader.connections if c.topic != "/camera"]
    for connection, _, raw in reader.messages(used):
        reader.deserialize(raw, connection.msgtype)
print(time.perf_counter() - start)
"""


def cedrnav(*arguments: object) -> dict:
    command = [sys.executable, "-m", "cedrnav_core.cli", *map(str, arguments), "--json"]
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def judge(what: str, folder: Path, *options: object) -> None:
    errors = cedrnav("train", TARGET, "-o", folder / "p", "--demos", *options)["held_out"]
    result = cedrnav("eval", folder / "p", "--bare", "--episodes", 300)
    ours, constant = ("{:.2f}, {:.2f}".format(*errors[key]) for key in ("error", "constant_error"))
    rates = f"{result['success_rate']:.1%} | {result['collision_rate']:.1%}"
    print(f"| {what} | {rates} | {ours} | {constant} |", flush=True)


def time_import(what: str, bag: Path) -> None:
    """Both are whole processes, and each has the best of three runs. The first one compiles."""
    command = ("recast-bag", str(bag), "--source", "source", "-o", "d", "--force")
    imports, decodings = [], []
    for _ in range(3):
        cpu_s = children_cpu_s()
        imports.append((*timed(str(bag.parent), *command), children_cpu_s() - cpu_s))
        start = time.perf_counter()
        loop_s = float(subprocess.check_output([sys.executable, "-c", DECODE, bag]))
        decodings.append((time.perf_counter() - start, loop_s))
    (seconds, megabytes, cpu_s), (decode_s, loop_s) = min(imports), min(decodings)
    times = f"{seconds:.2f} s | {cpu_s:.2f} s | {decode_s:.2f} s | {loop_s:.2f} s"
    print(f"| {what} | {times} | {megabytes:.0f} MB |", flush=True)


def children_cpu_s() -> float:
    return os.times().children_user + os.times().children_system


class FilmedBag(Bag):
    def tick(self, *arguments: object) -> None:
        pixels = np.zeros(720 * 1280 * 3, np.uint8)
        self.write(
            "/camera",
            message(
                "sensor_msgs/Image", header(self.t, "camera"), 720, 1280, "rgb8", 0, 3840, pixels
            ),
        )
        super().tick(*arguments)


def speed() -> None:
    """Time the import against decoding alone. It needs 6 GB of scratch space."""
    print("| Bag | `recast-bag` | Its CPU time | Decoding alone | Less start-up | Peak memory |")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for what, kind, drives in (("drives", Bag, 2000), ("filmed drives", FilmedBag, 41)):
            with kind(folder / what) as bag:
                record_drives(bag, drives)
            size_gb = sum(file.stat().st_size for file in (folder / what).iterdir()) / 1e9
            time_import(f"{drives:,} {what}, {size_gb:.1f} GB", folder / what)


def policies(intel_log: Path) -> None:
    """Train on recorded drives, and drive."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Bag(folder / "drives") as bag:
            write_demonstrations(folder / "direct", load_robot("source"), record_drives(bag, 2000))
        cedrnav("recast-bag", folder / "drives", "--source", "source", "-o", folder / "d")
        judge("2,000 simulated drives, directly", folder, folder / "direct")
        judge("The same, through a bag", folder, folder / "d")
        cedrnav("recast-bag", intel_log, "--source", "pioneer", "-o", folder / "intel")
        judge("The Intel log alone", folder, folder / "intel", "--allow-few")
        judge("The Intel log at weight 0.2", folder, folder / "intel", "--demos-weight", 0.2)


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({"speed": speed, "policies": policies})
