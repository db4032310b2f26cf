"""What a caller can ask the robot to do. Positions are in the odometry frame."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

DEFAULT_TOLERANCE_M = 0.2
DEFAULT_HEADING_TOLERANCE_RAD = 0.1


@dataclass(frozen=True)
class Goal:
    """A place to stop. With an `id`, it stays the same goal however far localisation moves it."""

    x: float
    y: float
    heading: float | None = None
    tolerance: float = DEFAULT_TOLERANCE_M
    heading_tolerance: float = DEFAULT_HEADING_TOLERANCE_RAD
    id: Hashable = None


@dataclass(frozen=True, eq=False)
class Path:
    """Points (N, 2) to keep near, in order. The last is the goal that the other fields describe."""

    points: ArrayLike
    heading: float | None = None
    tolerance: float = DEFAULT_TOLERANCE_M
    heading_tolerance: float = DEFAULT_HEADING_TOLERANCE_RAD
    id: Hashable = None


Place = Goal | Sequence[float]  # (x, y), or (x, y, heading)
Mission = Place | Sequence[Place] | Path
