"""What sensors deliver, each in its own frame."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from cedrnav_core.embodiment.sensor import Mount


class Untrusted(Exception):
    """Input that the robot must not drive on. The message becomes the reason for a `fault`."""


@dataclass(frozen=True, eq=False)
class Scan:
    """A laser scan, as in `sensor_msgs/LaserScan` and REP 117."""

    ranges: ArrayLike
    angle_min: float
    angle_increment: float
    range_min: float = 0.0
    range_max: float = float("inf")
    stamp: float | None = None  # on the clock of `t`; by default, now
    mount: Mount | None = None  # by default, the one in the robot's YAML


Reading = Scan
