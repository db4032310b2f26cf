"""One sensor's readings as polar scans, through the same sensing code as driving."""

import math
from array import array

import numpy as np

from cedrnav_core.demos.store import to_millimetres
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S
from cedrnav_core.geometry.polar import BINS, polar_scan
from cedrnav_core.sensing.laser import Projection, project
from cedrnav_core.sensing.readings import Reading, Scan, Untrusted
from cedrnav_core.sensing.sensors import Sensors
from cedrnav_core.sensing.sweep import Sweep, without_own_parts
from cedrnav_core.support.compiled import Array, kernel


class ScanLog:
    def __init__(self, robot: Robot, name: str, topic: str, mount: Mount, mount_from: str) -> None:
        self.topic, self.mount, self.mount_from = topic, mount, mount_from
        self.count = 0  # of all messages, sensed or not
        self.unusable, self.problem = 0, ""  # and why the last of those was
        self.poses: list[tuple[float, float, float]] = []  # where the format gives them
        self._name, self._sensors, self._footprint = name, Sensors(robot), robot.footprint.shape()
        self._ranges_mm, self._times, self._last_s = bytearray(), array("d"), -math.inf

    @property
    def times(self) -> Array:
        """Rows of when each scan was logged, and its stamp."""
        return np.frombuffer(self._times).reshape(-1, 2)

    @property
    def ranges_mm(self) -> Array:
        return np.frombuffer(self._ranges_mm, np.uint16).reshape(-1, BINS)

    def needed(self, stamps_s: Array) -> Array:
        """Count the next messages, and say which to sense: of a quick sensor's, one in a period."""
        before_s, self._last_s = np.append(self._last_s, stamps_s[:-1]), stamps_s[-1]
        self.count += len(stamps_s)
        is_new_period = np.floor(stamps_s / CONTROL_PERIOD_S) != np.floor(
            before_s / CONTROL_PERIOD_S
        )
        return is_new_period | (stamps_s - before_s > 0.6 * CONTROL_PERIOD_S)

    def add(self, reading: Reading, logged_s: float, stamp_s: float) -> bool:
        try:
            sweep = self._sensors.sweep(self._name, reading, self._footprint)
        except Untrusted as error:
            self.refuse(str(error).partition(": ")[2])
            return False
        self._keep(polar_scan(sweep.points_m), np.array([logged_s, stamp_s]))
        return True

    def add_scans(self, like: Scan, ranges_m: Array, times: Array) -> None:
        """Many scans at once, which differ from `like` only in their ranges."""
        try:
            setup = self._sensors.for_many(self._name, like)
        except Untrusted as error:
            self.refuse(str(error), len(times))
            return
        ranges_m = np.require(ranges_m, np.float32, ["C", "A", "W"])
        polar_m, is_good = _polar_scans(ranges_m, *setup, self._footprint)
        if not is_good.all():
            self.refuse("cannot see: no range is valid and outside the robot", int(sum(~is_good)))
        self._keep(polar_m[is_good], times[is_good])

    def refuse(self, problem: str, count: int = 1) -> None:
        self.unusable, self.problem = self.unusable + count, problem

    def _keep(self, ranges_m: Array, times: Array) -> None:
        self._ranges_mm += to_millimetres(ranges_m).tobytes()
        self._times.frombytes(times.tobytes())


@kernel
def _polar_scans(
    ranges_m: Array, arguments: Projection, slopes: Array, own_evidence: Array, footprint: Footprint
) -> tuple[Array, Array]:
    """`Sensors.sweep` for each row. Also says which of them it would have accepted."""
    polar_m = np.zeros((len(ranges_m), BINS), np.float32)
    is_good = np.zeros(len(ranges_m), np.bool_)
    for row in range(len(ranges_m)):
        points_m, reach_m, answered, valid = project(ranges_m[row].astype(np.float64), *arguments)
        if valid:
            sweep = Sweep(points_m, arguments[4], arguments[5][0], reach_m, answered, slopes, 0.0)
            points_m = without_own_parts(sweep, footprint, own_evidence).points_m
            polar_m[row] = polar_scan(points_m)
            is_good[row] = len(points_m) > 0 or reach_m.max() >= footprint.turning_radius_m
    return polar_m, is_good
