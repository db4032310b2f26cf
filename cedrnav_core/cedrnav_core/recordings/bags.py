"""A bag as a `Recording`. Only the chosen topics are read, a batch at a time."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.recordings.columns import DAMAGE, Alike, parsed_runs
from cedrnav_core.recordings.goals import read_goals
from cedrnav_core.recordings.odometry import odometry_rows
from cedrnav_core.recordings.opening import OpenBag, Record, open_bag
from cedrnav_core.recordings.recording import Choices, Recording
from cedrnav_core.recordings.scan_log import ScanLog
from cedrnav_core.recordings.sensors import SensorSource
from cedrnav_core.recordings.sources import Sources, find_sources
from cedrnav_core.recordings.transforms import Links
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.progress import progress

_BATCH_BYTES = 4_000_000
_BATCHES_WAITING = 4


def read_bag(
    path: Path, robot: Robot, choices: Choices, links: Links, with_scans: bool = True
) -> Recording:
    """`links` carries the mounts from one bag to the next, as a split one has them only once."""
    with open_bag(path) as bag:
        sources = find_sources(bag, robot, choices, links, with_scans)
        return read_sources(str(path), bag, robot, sources, links)


def read_sources(
    name: str, bag: OpenBag, robot: Robot, sources: Sources, links: Links
) -> Recording:
    odometry, commands, logs = [np.empty((0, 7))], [np.empty((0, 3))], []
    with ThreadPoolExecutor(1) as sensing:  # its kernels run while this thread reads on
        waiting: deque[Future[None]] = deque()
        senses: list[tuple[str, Callable[[list[Record]], None]]] = []
        for sensor in sources.sensors:
            mount = sensor.mount or robot.sensors_by_name[sensor.name].mount
            mount_from = "TF" if sensor.mount else "the YAML"
            logs.append(ScanLog(robot, sensor.name, sensor.topic, mount, mount_from))
            senses.append((sensor.topic, partial(_sense, bag, sensor, logs[-1])))
        topics = {sources.odometry.topic, sources.commands or "", *dict(senses)}
        for topic, records in _batches(bag, topics):
            if topic == sources.odometry.topic:
                odometry += odometry_rows(bag, records, sources.odometry)
            elif topic == sources.commands:
                commands += _commands(bag, records)
            waiting += [sensing.submit(sense, records) for own, sense in senses if own == topic]
            while len(waiting) > _BATCHES_WAITING:
                waiting.popleft().result()
        for batch in waiting:
            batch.result()
    rows, goals = np.concatenate(odometry), read_goals(bag, sources, links)
    return Recording(
        name,
        logs,
        rows[:, :5],
        np.concatenate(commands),
        goals,
        sources.names(),
        bag.warnings,
        rows[:, 5:],
    )


def _batches(bag: OpenBag, topics: Collection[str]) -> Iterator[tuple[str, list[Record]]]:
    held: dict[str, list[Record]] = {topic: [] for topic in topics}
    size = 0
    for record in progress(bag.records(topics), "reading", bag.count(topics)):
        held[record[0].topic].append(record)
        size += len(record[2]) + 100
        if size > _BATCH_BYTES:
            yield from ((topic, records) for topic, records in held.items() if records)
            held, size = {topic: [] for topic in topics}, 0
    yield from ((topic, records) for topic, records in held.items() if records)


def _sense(bag: OpenBag, sensor: SensorSource, log: ScanLog, records: list[Record]) -> None:
    if bag.types[sensor.topic] != "LaserScan":
        for record in records:
            try:
                times = Alike([record[2][:12]], bag.is_ros2).times(np.array([record[1] * 1e-9]))
                if log.needed(times[:, 1])[0]:
                    log.add(sensor.reading(record), *times[0])
            except (Untrusted, *DAMAGE) as error:
                log.refuse(str(error))
        return
    runs = parsed_runs(bag, records, lambda run, logged_s: (run.times(logged_s), [*run.scans()]))
    for times, scans in runs:
        for rows, scan, ranges_m in scans:
            if (needed := log.needed(times[rows, 1])).any():
                like = replace(scan, mount=sensor.mount)
                log.add_scans(like, ranges_m[needed], times[rows][needed])


def _commands(bag: OpenBag, records: list[Record]) -> Iterator[Array]:
    is_stamped = bag.types[records[0][0].topic] == "TwistStamped"
    return parsed_runs(
        bag, records, lambda run, logged_s: np.c_[logged_s, run.twists(is_stamped)], is_stamped
    )
