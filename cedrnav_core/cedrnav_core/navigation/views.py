"""The latest sweep of each sensor, with the pose that it was taken from."""

from typing import NamedTuple

from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.planar import Pose
from cedrnav_core.navigation.odometry import Odometry
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.sensing.sensors import Readings, Sensors
from cedrnav_core.sensing.sweep import Sweep

STALE_AFTER_S = 0.5


class View(NamedTuple):
    sensor: str
    sweep: Sweep
    pose: Pose  # of the robot, in the odometry frame
    taken_s: float  # on the navigator's clock


class Views:
    def __init__(self, sensors: Sensors) -> None:
        self.latest: dict[str, View] = {}
        self._sensors = sensors
        self._stamps: dict[str, float | None] = {}

    def update(
        self, t: float, now_s: float, readings: Readings, odometry: Odometry, footprint: Footprint
    ) -> list[View]:
        """Take in readings and return those not met before. Every sensor must have a recent one."""
        fresh, stamps = [], {}
        for name, reading in self._sensors.named(readings).items():
            stamps[name] = stamp = getattr(reading, "stamp", None)
            age_s = age_of(name, t, stamp)
            if stamp is None or stamp != self._stamps.get(name) or name not in self.latest:
                self.latest.pop(name, None)  # if this one is bad, the one before is no stand-in
                sweep = self._sensors.sweep(name, reading, footprint)
                fresh.append(View(name, sweep, odometry.pose_before(age_s), now_s - age_s))
        self._stamps.update(stamps)
        self.latest.update((view.sensor, view) for view in fresh)
        for name in self._sensors.by_name:
            if name not in self.latest:
                raise Untrusted(f"{name}: no reading yet")
            if (age_s := now_s - self.latest[name].taken_s) > STALE_AFTER_S:
                raise Untrusted(f"{name}: no new reading for {age_s:.1f} s")
        return fresh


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
