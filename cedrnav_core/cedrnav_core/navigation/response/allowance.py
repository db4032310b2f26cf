"""What the navigator counts on: the YAML, or the measurement where that is worse."""

import math
from typing import NamedTuple

from cedrnav_core.geometry.motion import CONTROL_PERIOD_S, Drive
from cedrnav_core.navigation.response.estimate import Response

_RESOLUTION_S = 0.055
_MOST_DOUBT_S = 0.3
_LEAST_PACE = 0.4
_NOTABLE_GAIN = 1.12
# Commands that change no faster than a low estimate could never show that it is too low.
_PROBING = 2.0


class Allowance(NamedTuple):
    drive: Drive
    ramp: Drive  # how fast commands may change
    delay_s: float
    lag_s: float
    doubt_s: float  # the shield leaves room for a command to stay in force this much longer
    overturn: float  # the share by which the base turns more than it is told to
    pace: float = 1.0  # the share of the speed limits that may be used
    cautions: tuple[str, ...] = ()


def allowance_for(stated: Drive, latency_s: float, measured: Response) -> Allowance:
    delay_s, lag_s, cautions = latency_s, 0.0, []
    answers_s = measured.delay_s + measured.lag_s
    if answers_s > latency_s + 0.01:
        delay_s, lag_s = measured.delay_s, measured.lag_s
        cautions.append(f"it answers after {answers_s:.2f} s, not the stated {latency_s:g}")
    weaker = {}
    for name in ("accel", "decel", "angular_accel"):
        if (value := getattr(measured, name)) < getattr(stated, name):
            weaker[name] = value
            cautions.append(f"its {name} is {value:.2g}, not the stated {getattr(stated, name):g}")
    doubt_s = answers_s + measured.doubt_s - delay_s - lag_s - _RESOLUTION_S
    doubt_s = min(max(doubt_s, 0.0), _MOST_DOUBT_S)
    overturn = measured.turn_gain - 1 if measured.turn_gain > _NOTABLE_GAIN else 0.0
    if not cautions:
        return Allowance(stated, stated, latency_s, 0.0, doubt_s, overturn)
    drive = stated._replace(**weaker)
    ramp = stated._replace(
        **{name: min(_PROBING * value, getattr(stated, name)) for name, value in weaker.items()}
    )
    pace = math.sqrt(_stopping_s(stated, latency_s) / _stopping_s(drive, delay_s + lag_s))
    return Allowance(
        drive, ramp, delay_s, lag_s, doubt_s, overturn, max(pace, _LEAST_PACE), tuple(cautions)
    )


def _stopping_s(drive: Drive, latency_s: float) -> float:
    """The distance to stop from full speed, as a time at that speed."""
    return CONTROL_PERIOD_S + latency_s + drive.v_max / (2 * drive.decel)
