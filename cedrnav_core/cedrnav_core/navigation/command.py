"""What a control step returns."""

from enum import Enum
from typing import NamedTuple


class Status(str, Enum):
    """Each compares equal to its name in lower case."""

    DRIVING = "driving"
    ARRIVED = "arrived"
    BLOCKED = "blocked"
    FAULT = "fault"

    def __str__(self) -> str:
        return self.value


class Source(Enum):
    """What had the last word on a command."""

    POLICY = "the policy, unchanged"
    RAMP = "the policy, held to the acceleration limits"
    SHIELD = "the shield"
    MANOEUVRE = "a planned manoeuvre"
    APPROACH = "the final approach"
    WAIT = "a wait for a way to open"


class Command(NamedTuple):
    v: float  # m/s, forwards
    w: float  # rad/s, to the left
    status: Status
    reason: str = ""
    source: Source | None = None  # set while driving
