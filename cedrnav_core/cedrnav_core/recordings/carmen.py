"""CARMEN text logs, plain or compressed."""

import bz2
import gzip
import math
from pathlib import Path
from typing import Any

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.recordings.recording import Recording
from cedrnav_core.recordings.scan_log import ScanLog
from cedrnav_core.sensing.readings import Scan
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError

_OPENERS: dict[str, Any] = {".bz2": bz2.open, ".gz": gzip.open}
_LONGEST_LINE = 100_000
_NO_RETURN_M = 80.0
_STAMPS_AVERAGED = 15


def is_carmen(path: Path) -> bool:
    return bool({".clf", ".log"} & {suffix.lower() for suffix in path.suffixes})


def read_carmen(path: Path, robot: Robot) -> Recording:
    name, sensor = next(iter(robot.sensors_by_name.items()))
    log, odometry, damaged = ScanLog(robot, name, "FLASER", sensor.mount, "the YAML"), [], 0
    warnings = []
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            for line in iter(lambda: file.readline(_LONGEST_LINE), b""):
                words = line.removeprefix(b"\xef\xbb\xbf").split()
                try:
                    if words[:1] == [b"ODOM"]:
                        odometry.append([float(words[index]) for index in (7, 7, 1, 2, 3)])
                    elif words[:1] == [b"FLASER"]:
                        _add_scan(log, words, min(sensor.range_max, _NO_RETURN_M))
                except (ValueError, IndexError, ZeroDivisionError):
                    damaged += 1
    except (OSError, EOFError) as error:
        warnings.append(f"{path}: only its first part could be read ({error})")
    if damaged:
        warnings.append(f"{path}: {damaged} damaged lines were skipped")
    if len(odometry) < 2 or not len(log.times):
        raise InputError(
            f"{path}: has no ODOM or no FLASER lines that can be read; give a whole CARMEN log"
        )
    rows = np.array(odometry)
    rows[:, :2] = _evened(rows[:, 0])[:, None]
    log.times[:] = _evened(log.times[:, 0])[:, None]
    return Recording(str(path), [log], rows, topics={"odometry": "ODOM"}, warnings=warnings)


def _add_scan(log: ScanLog, words: list[bytes], range_max_m: float) -> None:
    count = int(words[1])
    x, y, yaw, stamp_s = map(float, words[count + 5 : count + 9])
    ranges_m = np.array(list(map(float, words[2 : count + 2])))
    log.count += 1
    # The format states no angles. These lasers sweep 180°, and an odd count includes both ends.
    if log.add(
        Scan(ranges_m, -math.pi / 2, math.pi / (count - count % 2), 0.0, range_max_m),
        stamp_s,
        stamp_s,
    ):
        log.poses.append((x, y, yaw))


def _evened(stamps_s: Array) -> Array:
    """Lines are in order, but were stamped in bursts. Real gaps stay."""
    half = _STAMPS_AVERAGED // 2
    pieces = np.split(np.sort(stamps_s), np.flatnonzero(np.diff(np.sort(stamps_s)) > 3) + 1)
    padded = (np.pad(piece, half, "reflect", reflect_type="odd") for piece in pieces)
    return np.concatenate(
        [np.lib.stride_tricks.sliding_window_view(p, _STAMPS_AVERAGED).mean(axis=1) for p in padded]
    )
