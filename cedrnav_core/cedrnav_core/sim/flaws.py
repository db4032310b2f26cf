"""Ways in which a simulated robot is worse than its YAML says."""

from dataclasses import dataclass, replace

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.sensing.readings import Scan

_BURST_SHARE_OF_SWEEP = (0.01, 0.1)


@dataclass(frozen=True)
class Flaws:
    accel_share: float = 1.0
    extra_delay_s: float = 0.0
    lag_s: float = 0.0  # the time constant with which the base takes up a command
    centre_ahead_m: float = 0.0  # where the base really turns about
    odometry_at_centre: bool = False  # as wheels give it; or else at the stated origin
    sweep_s: float = 0.0  # from a scan's first beam to its last
    times_beams: bool = True  # whether scans say so
    missing_share: float = 0.0  # of beams, in bursts that move from scan to scan
    missing_reads: float = 0.0  # what those read, and beams that end in the blind ring
    blind_m: float = 0.0
    admits_blindness: bool = True  # in each scan's range_min
    range_noise_m: float = 0.0
    beams: int | None = None
    scan_freezes_m: float = np.inf  # after this much travel
    odometry_freezes_m: float = np.inf

    @property
    def freezes(self) -> bool:
        return min(self.scan_freezes_m, self.odometry_freezes_m) < np.inf

    def actual(self, stated: Robot) -> Robot:
        """The robot as it would be if its YAML were right, as far as a YAML can say."""
        drive = stated.limits.drive()
        weaker = {
            name: self.accel_share * getattr(drive, name)
            for name in ("accel", "decel", "angular_accel")
        }
        changes = {
            "limits": stated.limits.model_copy(update=weaker),
            "latency": stated.latency + self.extra_delay_s,
            "sensors": tuple(
                sensor.model_copy(update={"beams": self.beams or sensor.beams})
                for sensor in stated.sensors
            ),
        }
        return stated.model_copy(update=changes)

    def spoilt(self, scan: Scan, rng: np.random.Generator) -> Scan:
        ranges_m = np.array(scan.ranges)
        count = len(ranges_m)
        missing = np.zeros(count, np.bool_)
        while missing.sum() < self.missing_share * count:
            width = round(count * rng.uniform(*_BURST_SHARE_OF_SWEEP))
            missing[(rng.integers(count) + np.arange(width + 1)) % count] = True
        if self.range_noise_m:
            ranges_m += (ranges_m > 0) * rng.normal(0, self.range_noise_m, count)
        ranges_m[missing | (ranges_m < self.blind_m)] = self.missing_reads
        range_min = max(scan.range_min, self.blind_m * self.admits_blindness)
        return replace(scan, ranges=ranges_m, range_min=range_min)


NO_FLAWS = Flaws()
