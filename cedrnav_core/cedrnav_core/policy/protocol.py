"""The seam between `Navigator` and whatever does the driving."""

from typing import NamedTuple, Protocol

from cedrnav_core.geometry.planar import Point, Twist
from cedrnav_core.support.compiled import Array


class Observation(NamedTuple):
    """The world in the drive-centre frame, at the moment the command will take effect."""

    points_m: Array  # (N, 2)
    goal_m: Point
    velocity: Twist


class Policy(Protocol):
    def act(self, observation: Observation) -> Twist:
        """The wanted forward speed and turning rate."""
        ...


class StandStill:
    """Holds a policy's place."""

    def act(self, observation: Observation) -> Twist:
        return 0.0, 0.0
