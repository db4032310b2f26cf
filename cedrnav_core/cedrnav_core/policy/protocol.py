"""The seam between `Navigator` and whatever does the driving."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from cedrnav_core.geometry.planar import Point, Pose, Twist
from cedrnav_core.sensing.readings import Reading
from cedrnav_core.support.compiled import Array


class Sight(NamedTuple):
    """A reading as it came, for a policy that looks for itself."""

    reading: Reading
    pose: Pose  # of the robot when it was taken, in the odometry frame
    taken_s: float


class Observation(NamedTuple):
    """The world in the drive-centre frame, at the moment the command will take effect."""

    points_m: Array  # (N, 2)
    goal_m: Point
    velocity: Twist
    pose: Pose = (0.0, 0.0, 0.0)  # of this frame, in the odometry frame
    sights: Mapping[str, Sight] | None = None  # the latest of each sensor


class Policy(Protocol):
    def act(self, observation: Observation) -> Twist:
        """The wanted forward speed and turning rate."""
        ...


class StandStill:
    """Holds a policy's place."""

    def act(self, observation: Observation) -> Twist:
        return 0.0, 0.0
