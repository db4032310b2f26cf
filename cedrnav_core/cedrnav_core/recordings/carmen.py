"""CARMEN text logs, plain or compressed."""

import bz2
import codecs
import gzip
import math
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.recordings.inflating import Opener, inflated
from cedrnav_core.recordings.recording import Recording
from cedrnav_core.recordings.scan_log import ScanLog
from cedrnav_core.sensing.readings import Scan
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError, brief

MAX_RATIO = 200
MAX_LINE_BYTES = 1_000_000
_FREE_BYTES = 8_000_000
_OPENERS: dict[str, Opener] = {".bz2": bz2.open, ".gz": gzip.open}
_NO_RETURN_M = 80.0
_STAMPS_AVERAGED = 15


def is_carmen(path: Path) -> bool:
    plain = path.with_suffix("") if path.suffix.lower() in _OPENERS else path
    return plain.suffix.lower() in (".clf", ".log") and not path.is_dir()


def read_carmen(path: Path, robot: Robot) -> Recording:
    name, sensor = next(iter(robot.sensors_by_name.items()))
    log, odometry, damaged = ScanLog(robot, name, "FLASER", sensor.mount, "the YAML"), [], 0
    warnings = []
    try:
        for words in map(bytes.split, _lines(path)):
            try:
                if words[0] == b"ODOM":
                    odometry.append(_pose_and_stamp([*words[1:4], words[7]]))
                elif words[0] == b"FLASER":
                    _add_scan(log, words, min(sensor.range_max, _NO_RETURN_M))
            except (ValueError, IndexError):
                damaged += 1
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (OSError, EOFError, zlib.error) as error:
        if not odometry:
            raise InputError(f"{path}: cannot read: {brief(error)}; copy it again") from error
        warnings.append(f"{path}: only its first part could be read ({brief(error)})")
    if damaged:
        warnings.append(f"{path}: {damaged} damaged lines were skipped")
    if len(odometry) < 2 or not len(log.times):
        raise InputError(
            f"{path}: has no ODOM or no FLASER lines that can be read; give a whole CARMEN log"
        )
    rows = np.array(odometry)
    stamps_s = _evened(rows[:, 3])
    log.times[:] = _evened(log.times[:, 0])[:, None]
    rows = np.column_stack([stamps_s, stamps_s, rows[:, :3]])
    return Recording(str(path), [log], rows, topics={"odometry": "ODOM"}, warnings=warnings)


def _lines(path: Path) -> Iterator[bytes]:
    """Those that are not blank."""
    opener, rest = _OPENERS.get(path.suffix.lower(), lambda file, _: nullcontext(file)), b""
    with path.open("rb") as file:
        for block in inflated(opener, file, _FREE_BYTES, MAX_RATIO):
            text = (rest + block).removeprefix(codecs.BOM_UTF8).replace(b"\r", b"\n")
            *lines, rest = text.split(b"\n")
            yield from filter(bytes.strip, lines)
            if len(rest) > MAX_LINE_BYTES:
                raise OSError(f"a line is over {MAX_LINE_BYTES:,} bytes long")
    yield from filter(bytes.strip, [rest])


def _pose_and_stamp(words: list[bytes]) -> tuple[float, float, float, float]:
    x, y, yaw, stamp_s = map(float, words)
    if not (abs(x) + abs(y) + abs(yaw) < 1e8 and abs(stamp_s) < 1e10):
        raise ValueError("out of range")
    return x, y, yaw, stamp_s


def _add_scan(log: ScanLog, words: list[bytes], range_max_m: float) -> None:
    if (count := int(words[1])) < 2:
        raise ValueError("too few beams")
    x, y, yaw, stamp_s = _pose_and_stamp(words[count + 5 : count + 9])
    ranges_m = np.array(list(map(float, words[2 : count + 2])))
    log.count += 1
    # The format states no angles. These lasers sweep 180°, and an odd count includes both ends.
    scan = Scan(ranges_m, -math.pi / 2, math.pi / (count - count % 2), 0.0, range_max_m)
    if log.add(scan, stamp_s, stamp_s):
        log.poses.append((x, y, yaw))


def _evened(stamps_s: Array) -> Array:
    """Lines are in order, but were stamped in bursts. Real gaps stay."""
    half = _STAMPS_AVERAGED // 2
    pieces = np.split(np.sort(stamps_s), np.flatnonzero(np.diff(np.sort(stamps_s)) > 3) + 1)
    padded = (np.pad(piece, half, "reflect", reflect_type="odd") for piece in pieces)
    return np.concatenate(
        [np.lib.stride_tricks.sliding_window_view(p, _STAMPS_AVERAGED).mean(axis=1) for p in padded]
    )
