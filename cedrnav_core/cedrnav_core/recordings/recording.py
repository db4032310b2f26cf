"""What is kept of a recording, whatever its format."""

from dataclasses import dataclass, field

import numpy as np

from cedrnav_core.recordings.scan_log import ScanLog
from cedrnav_core.support.compiled import Array

COMMAND_LASTS_S = 0.5  # after that, some bases stop and others carry on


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
    twists: Array | None = None  # v and w for each row of odometry, as reported; NaN if unusable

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
