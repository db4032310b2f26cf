"""`cedrnav recast-bag`: its speed and memory, and the policies that come of it."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tyro
from rosbags.highlevel import AnyReader
from training import timed

from cedrnav_core import load_robot
from cedrnav_core.demos.store import write_demonstrations

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from recorded import Bag, header, message, record_drives

TARGET = Path(__file__).parent / "robots" / "body_120x060.yaml"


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
    start = time.perf_counter()
    with AnyReader([bag]) as reader:
        used = [c for c in reader.connections if c.topic != "/camera"]
        for connection, _, raw in reader.messages(used):
            reader.deserialize(raw, connection.msgtype)
    decode_s, arguments = (
        time.perf_counter() - start,
        ("recast-bag", str(bag), "--source", "source", "-o", "d", "--force"),
    )
    seconds, megabytes = min(
        timed(str(bag.parent), *arguments) for _ in range(2)
    )  # the first compiles
    print(f"| {what} | {seconds:.1f} s | {decode_s:.1f} s | {megabytes:.0f} MB |", flush=True)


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


def main(intel_log: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Bag(folder / "drives") as bag:
            write_demonstrations(folder / "direct", load_robot("source"), record_drives(bag, 2000))
        time_import("2,000 simulated drives", folder / "drives")
        judge("2,000 simulated drives, directly", folder, folder / "direct")
        judge("The same, through a bag", folder, folder / "d")
        cedrnav("recast-bag", intel_log, "--source", "pioneer", "-o", folder / "intel")
        judge("The Intel log alone", folder, folder / "intel", "--allow-few")
        judge("The Intel log at weight 0.2", folder, folder / "intel", "--demos-weight", 0.2)
        with FilmedBag(folder / "filmed") as bag:
            record_drives(bag, 32)
        size_gb = sum(file.stat().st_size for file in (folder / "filmed").iterdir()) / 1e9
        time_import(f"{size_gb:.1f} GB with camera images", folder / "filmed")


if __name__ == "__main__":
    tyro.cli(main)
