"""The latest sweep of each sensor, with the pose that it was taken from."""

import math
from typing import NamedTuple

from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.planar import Pose, relative
from cedrnav_core.navigation.odometry import Odometry
from cedrnav_core.navigation.repeats import Repeats
from cedrnav_core.policy.protocol import Sight
from cedrnav_core.sensing.laser import sweep_duration_s
from cedrnav_core.sensing.readings import Reading, Scan, Untrusted
from cedrnav_core.sensing.sensors import Readings, Sensors
from cedrnav_core.sensing.sweep import Sweep

STALE_AFTER_S = 0.5
_AGE_FORGOTTEN_IN_S = 15.0


class View(NamedTuple):
    sensor: str
    sweep: Sweep
    pose: Pose  # of the robot, in the odometry frame
    taken_s: float  # on the navigator's clock


class Views:
    def __init__(self, sensors: Sensors) -> None:
        self.latest: dict[str, View] = {}
        self.sights: dict[str, Sight] = {}
        self.worst_age_s = 0.0  # of late: it rises at once and falls slowly
        self._sensors, self._updated_s = sensors, 0.0
        self._stamps: dict[str, float | None] = {}
        self._repeats = {name: Repeats(name) for name in sensors.by_name}

    def update(
        self, now_s: float, readings: Readings, odometry: Odometry, footprint: Footprint
    ) -> list[View]:
        """Take in readings and return those not met before. Every sensor must have a recent one."""
        fresh, stamps = [], {}
        for name, reading in self._sensors.named(readings).items():
            stamps[name] = stamp = getattr(reading, "stamp", None)
            age_s = age_of(name, odometry.t, stamp)
            if stamp is None or stamp != self._stamps.get(name) or name not in self.latest:
                before = self.latest.pop(name, None)  # if this one is bad, that is no stand-in
                view = self._view(name, reading, now_s, age_s, odometry, footprint)
                if self._repeats[name].is_news(reading, view.sweep, view.pose, view.taken_s):
                    fresh.append(view)
                    self.sights[name] = Sight(reading, view.pose, view.taken_s)
                elif before:
                    self.latest[name] = before
        self._stamps.update(stamps)
        self.latest.update((view.sensor, view) for view in fresh)
        self.worst_age_s *= math.exp((self._updated_s - now_s) / _AGE_FORGOTTEN_IN_S)
        self._updated_s = now_s
        for name in self._sensors.by_name:
            if name not in self.latest:
                raise Untrusted(f"{name}: no reading yet")
            age_s = now_s - self.latest[name].taken_s
            self.worst_age_s = max(self.worst_age_s, min(age_s, STALE_AFTER_S))
            if age_s > STALE_AFTER_S:
                raise Untrusted(f"{name}: no new reading for {age_s:.1f} s")
        return fresh

    def _view(
        self,
        name: str,
        reading: Reading,
        now_s: float,
        age_s: float,
        odometry: Odometry,
        footprint: Footprint,
    ) -> View:
        sweep = self._sensors.sweep(name, reading, footprint)
        if not (isinstance(reading, Scan) and (sweep_s := sweep_duration_s(reading))):
            return View(name, sweep, odometry.pose_before(age_s), now_s - age_s)
        age_s = max(age_s - sweep_s, 0.0)  # of the last beam
        pose = odometry.pose_before(age_s)
        began = relative(pose, odometry.pose_before(age_s + sweep_s))
        return View(name, self._sensors.deskewed(name, reading, sweep, began), pose, now_s - age_s)


def age_of(name: str, t: float, stamp: float | None) -> float:
    if stamp is None:
        return 0.0
    try:
        age_s = t - float(stamp)
    except (TypeError, ValueError, OverflowError) as error:
        raise Untrusted(f"{name}: its stamp is not a time in seconds") from error
    if not abs(age_s) <= STALE_AFTER_S:
        when = "past" if age_s > 0 else "future"
        raise Untrusted(
            f"{name}: stamped {abs(age_s):,.1f} s in the {when}; check the sensor and its clock"
        )
    return max(age_s, 0.0)
