"""How fast the robot may go just now, whatever is in its way."""

import math

from cedrnav_core.geometry.planar import Twist, clamp
from cedrnav_core.navigation.response.allowance import Allowance
from cedrnav_core.navigation.views import STALE_AFTER_S

_FULL_SPEED_UP_TO_S = 0.25
_PACE_WHEN_STALE = 0.35


def pace_at_age(age_s: float) -> float:
    """Slowing as readings age makes the stop for a stale one gentle."""
    late = (age_s - _FULL_SPEED_UP_TO_S) / (STALE_AFTER_S - _FULL_SPEED_UP_TO_S)
    return 1 - (1 - _PACE_WHEN_STALE) * clamp(late, 0.0, 1.0)


def paced(wish: Twist, allowance: Allowance, pace: float, limit: float = math.inf) -> Twist:
    """The same arc, within a share of the robot's own limits and within `limit`, in m/s."""
    drive = allowance.drive
    fastest = min(max(pace * drive.v_max, drive.v_deadband), limit)
    quickest = max(pace * drive.w_max, drive.w_deadband)
    share = min(fastest / max(abs(wish[0]), fastest), quickest / max(abs(wish[1]), quickest))
    return share * wish[0], share * wish[1]
