"""What is kept of a recording, whatever its format."""

from dataclasses import dataclass, field

import numpy as np

from cedrnav_core.demos.store import to_millimetres
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.geometry.polar import BINS, polar_scan
from cedrnav_core.sensing.readings import Reading, Untrusted
from cedrnav_core.sensing.sensors import Sensors
from cedrnav_core.support.compiled import Array


class ScanLog:
    """One sensor's readings as polar scans, through the same sensing code as driving."""

    def __init__(self, robot: Robot, name: str, topic: str, mount: Mount, mount_from: str) -> None:
        self.topic, self.mount, self.mount_from = topic, mount, mount_from
        self.count, self.problem = 0, ""  # of all messages; and why the last bad one was
        self.times: list[tuple[float, float]] = []  # when each good one was logged, and its stamp
        self.poses: list[tuple[float, float, float]] = []  # where the format gives them
        self._name, self._sensors, self._footprint = name, Sensors(robot), robot.footprint.shape()
        self._ranges_mm = bytearray()

    def add(self, reading: Reading, logged_s: float, stamp_s: float) -> bool:
        self.count += 1
        try:
            sweep = self._sensors.sweep(self._name, reading, self._footprint)
        except Untrusted as error:
            self.problem = str(error).partition(": ")[2]
            return False
        self._ranges_mm += to_millimetres(polar_scan(sweep.points_m)).data
        self.times.append((logged_s, stamp_s))
        return True

    @property
    def ranges_mm(self) -> Array:
        return np.frombuffer(self._ranges_mm, np.uint16).reshape(-1, BINS)


@dataclass
class Recording:
    """Rows begin with the time at which they were logged."""

    name: str
    scans: list[ScanLog]
    odometry: Array  # logged, stamp, x, y, yaw
    commands: Array = field(default_factory=lambda: np.empty((0, 3)))  # logged, v, w
    goals: Array = field(default_factory=lambda: np.empty((0, 3)))  # logged, x, y
    topics: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def distance_m(self) -> float:
        return float(np.hypot(*np.diff(self.odometry[:, 2:4], axis=0).T).sum())


@dataclass(frozen=True)
class Choices:
    """What the user chose, in place of what would be found."""

    scan_topic: str | None = None
    odom_topic: str | None = None
    command_topic: str | None = None
    goal_topic: str | None = None
    yaml_mount: bool = False
