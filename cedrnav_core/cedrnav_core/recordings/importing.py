"""From files to episodes, with an account of what was found."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cedrnav_core.demos.store import Steps
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.recordings import episodes
from cedrnav_core.recordings.carmen import is_carmen, read_carmen
from cedrnav_core.recordings.cleaning import better_mount, clean
from cedrnav_core.recordings.recording import Choices, Recording
from cedrnav_core.recordings.resampling import Ticks, resample
from cedrnav_core.support.errors import InputError

if TYPE_CHECKING:
    from cedrnav_core.recordings.transforms import Links


@dataclass(frozen=True)
class Drive:
    recording: Recording
    ticks: Ticks
    cuts: list[episodes.Cut]

    def episodes(self) -> list[Steps]:
        return [episodes.steps_of(self.ticks, cut) for cut in self.cuts if not cut.dropped_for]


def import_drives(paths: Sequence[Path], robot: Robot, choices: Choices) -> list[Drive]:
    links: Links = {}
    drives, still = [], []
    for path in paths:
        recording = _read(path, robot, choices, links)
        if drive := _cut_up(recording, robot):
            drives.append(drive)
        else:  # as in the last part of a split bag
            still.append(f"{recording.name}: the robot never moves while it has scans")
    if not drives:
        raise InputError(f"{still[0]}; record a drive, or check --odom-topic")
    drives[0].recording.warnings += still
    return drives


def summarise(drives: Sequence[Drive]) -> dict[str, Any]:
    recordings = [drive.recording for drive in drives]
    cuts = [cut for drive in drives for cut in drive.cuts]
    first, kept = recordings[0].scans[0], [cut for cut in cuts if not cut.dropped_for]
    return {
        "topics": {
            "scans": ", ".join(log.topic for log in recordings[0].scans),
            **recordings[0].topics,
        },
        "mount": first.mount._asdict(),
        "mount_from": first.mount_from,
        "sensor_yaw_deg": 180 - (180 - round(math.degrees(first.mount.yaw), 2)) % 360,
        "scans": sum(log.count for recording in recordings for log in recording.scans),
        "distance_m": sum(recording.distance_m for recording in recordings),
        "episodes": len(kept),
        "pairs": sum(cut.end - cut.first for cut in kept),
        "dropped": dict(Counter(cut.dropped_for for cut in cuts if cut.dropped_for)),
        "warnings": list(
            dict.fromkeys(text for recording in recordings for text in recording.warnings)
        ),
    }


def _read(path: Path, robot: Robot, choices: Choices, links: "Links") -> Recording:
    if not os.path.exists(path):
        raise InputError(f"{path}: no such file or folder; give a bag or a CARMEN log")
    if is_carmen(path):
        return read_carmen(path, robot)
    from cedrnav_core.recordings.bags import read_bag  # rosbags is slow to import

    return read_bag(path, robot, choices, links)


def _cut_up(recording: Recording, robot: Robot) -> Drive | None:
    for log in recording.scans:
        if not len(log.times):
            cause = log.problem or "; ".join(recording.warnings)
            raise InputError(
                f"{recording.name}: no message on {log.topic} is usable ({cause}); "
                "check --scan-topic and the robot"
            )
        if log.unusable:
            recording.warnings.append(
                f"{log.unusable} unusable messages on {log.topic} ({log.problem})"
            )
    if len(recording.odometry) < 2:
        raise InputError(f"{recording.name}: has too little odometry; check --odom-topic")
    footprint, ticks = robot.footprint.shape(), resample(recording, robot.limits.drive())
    is_moving = episodes.is_moving(ticks)
    if not is_moving.any():
        return None
    if how := better_mount(ticks, is_moving):
        raise InputError(
            f"{recording.name}: with the mount from {recording.scans[0].mount_from}, the world "
            f"moves with the robot, and the sensor seems to {how}; "
            "correct the YAML, and pass --yaml-mount"
        )
    touched = clean(ticks, footprint, is_moving)
    return Drive(recording, ticks, episodes.cut(ticks, touched, footprint.turning_radius_m))
