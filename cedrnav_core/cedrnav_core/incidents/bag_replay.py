"""A bag played to a navigator with its own timing. Whatever is decided, it moves as it did."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from cedrnav_core.geometry.motion import CONTROL_PERIOD_S
from cedrnav_core.geometry.planar import Point, Twist, to_outer
from cedrnav_core.incidents.account import Account
from cedrnav_core.navigation.navigator import Navigator
from cedrnav_core.recordings.bags import read_sources
from cedrnav_core.recordings.opening import OpenBag, open_bag
from cedrnav_core.recordings.recording import COMMAND_LASTS_S, Choices, Recording
from cedrnav_core.recordings.sources import Sources, find_sources
from cedrnav_core.recordings.transforms import Links
from cedrnav_core.sensing.readings import Reading, Untrusted
from cedrnav_core.support.progress import progress

_OTHER_CLOCK_S = 2.0
_LONGEST_SILENCE_S = 5.0
_GOALS_APART_M = 2.0


def replay_bag(
    path: Path, navigator: Navigator, choices: Choices, account: Account, goal: Point | None = None
) -> None:
    """As the ROS node does, it steps five times a second and checks each reading between."""
    with open_bag(path) as bag:
        links: Links = {}
        sources = find_sources(bag, navigator.robot, choices, links, needs_odometry=False)
        recording = read_sources("", bag, navigator.robot, sources._replace(sensors=[]), links)
        track, latest, start_s = _Track(recording, bag), dict[str, Reading](), math.nan
        for logged_s, name, reading in _with_steps(_readings(bag, sources, track)):
            start_s = logged_s if math.isnan(start_s) else start_s
            latest |= {name: reading} if reading else {}
            inputs = track.inputs(logged_s)
            if inputs is None or (not account.steps and len(latest) < len(sources.sensors)):
                continue
            (t, pose, velocity, stamp), aim = inputs, None if name else goal or track.goal(logged_s)
            command = (
                navigator.check(t, latest, pose, velocity, stamp)
                if name
                else navigator.step(t, latest, pose, velocity, aim, stamp)
            )
            if command:
                account.add(
                    logged_s - start_s, navigator, "check" if name else "step", command, aim
                )
                navigator.overridden(track.command(logged_s, navigator))
    account.warnings += bag.warnings
    scans = ", ".join(sensor.topic for sensor in sources.sensors)
    account.facts |= {"kind": "bag", "topics": {"scans": scans, **sources.names()}}


class _Track:
    """What the bag says of the robot itself, by the time logged."""

    def __init__(self, recording: Recording, bag: OpenBag) -> None:
        self._recording, self._rows = recording, recording.odometry
        self._logged_s = np.maximum.accumulate(self._rows[:, 0])
        self._offsets_s = self._rows[:, 1] - self._logged_s
        steps_m = np.hypot(*np.diff(self._rows[:, 2:4], axis=0).T)
        self._along_m = np.append(0.0, np.cumsum(steps_m))
        self._clocks_differ = len(self._rows) and abs(np.median(self._offsets_s)) > 0.5
        if len(self._rows) == 0:
            bag.warn("it has no odometry, so the robot is taken to stand still")
        elif self._clocks_differ:
            bag.warn("its odometry is not on the recorder's clock; the odometry's is used")

    def time(self, logged_s: float) -> float:
        return logged_s + (self._offsets_s[self._row(logged_s)] if self._clocks_differ else 0.0)

    def inputs(self, logged_s: float) -> tuple[float, list[float], Twist | None, float] | None:
        """The time, and the latest pose, velocity and stamp. None before the first."""
        if len(self._rows) == 0:
            return logged_s, [0.0, 0.0, 0.0], None, logged_s
        if logged_s < self._logged_s[0]:
            return None
        row, twists = self._row(logged_s), self._recording.twists
        v, w = (math.nan, math.nan) if twists is None else twists[row].tolist()
        _, stamp_s, *pose = self._rows[row].tolist()
        return self.time(logged_s), pose, None if math.isnan(v) else (v, w), stamp_s

    def command(self, logged_s: float, navigator: Navigator) -> Twist | None:
        commands, drive = self._recording.commands, navigator.robot.limits.drive()
        if (row := np.searchsorted(commands[:, 0], logged_s, "right") - 1) < 0:
            return None
        sent_s, v, w = commands[row].tolist()
        if logged_s - sent_s > COMMAND_LASTS_S or not math.isfinite(v + w):
            return None
        return min(max(v, -drive.v_max), drive.v_max), min(max(w, -drive.w_max), drive.w_max)

    def goal(self, logged_s: float) -> Point:
        """The recorded one, or else a place that the robot drove to, 2 to 4 m on."""
        goals = self._recording.goals
        row = np.searchsorted(goals[:, 0], logged_s, "right") - 1
        if row >= 0 and np.isfinite(goals[row]).all():
            return goals[row, 1], goals[row, 2]
        if self._along_m[-1] < 0.1:
            x, y, yaw = self._rows[0, 2:] if len(self._rows) else (0.0, 0.0, 0.0)
            return to_outer((x, y, yaw), _GOALS_APART_M, 0.0)
        far_m = (self._along_m[self._row(logged_s)] // _GOALS_APART_M + 2) * _GOALS_APART_M
        far = min(int(np.searchsorted(self._along_m, far_m)), len(self._rows) - 1)
        return self._rows[far, 2], self._rows[far, 3]

    def _row(self, logged_s: float) -> int:
        return max(int(np.searchsorted(self._logged_s, logged_s, "right")) - 1, 0)


Event = tuple[float, str, Reading | None]  # a step has no sensor's name, and no reading


def _readings(bag: OpenBag, sources: Sources, track: _Track) -> Iterator[Event]:
    topics = {sensor.topic for sensor in sources.sensors}
    # Odometry keeps the steps going after a sensor has died.
    topics |= {sources.odometry.topic}
    for record in progress(bag.records(topics), "replaying", bag.count(topics)):
        logged_s, topic = record[1] * 1e-9, record[0].topic
        if topic == sources.odometry.topic:
            yield logged_s, "", None
        for sensor in (sensor for sensor in sources.sensors if sensor.topic == topic):
            try:
                reading, t = sensor.reading(record), track.time(logged_s)
            except Untrusted as error:
                bag.warn(f"{topic}: {error}")
                continue
            if not abs(t - (reading.stamp or math.inf)) < _OTHER_CLOCK_S:
                bag.warn(f"{topic} has stamps on another clock, on which a robot would not drive")
                reading = replace(reading, stamp=t)
            yield logged_s, sensor.name, reading


def _with_steps(events: Iterator[Event]) -> Iterator[Event]:
    due_s = math.inf
    for logged_s, name, reading in events:
        last_s = min(logged_s, due_s + _LONGEST_SILENCE_S)
        while due_s < last_s:
            yield due_s, "", None
            due_s += CONTROL_PERIOD_S
        if not logged_s <= due_s < math.inf:
            due_s = logged_s + CONTROL_PERIOD_S / 2
        if reading:
            yield logged_s, name, reading
