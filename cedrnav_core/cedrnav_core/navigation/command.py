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


class Command(NamedTuple):
    v: float  # m/s, forwards
    w: float  # rad/s, to the left
    status: Status
    reason: str = ""
