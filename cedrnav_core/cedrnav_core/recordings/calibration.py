"""A base's delay, lag and accelerations from a recording, by the estimator that driving uses."""

from typing import Any

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.motion import Drive
from cedrnav_core.navigation.response.estimate import Estimator
from cedrnav_core.recordings.recording import COMMAND_LASTS_S, Recording
from cedrnav_core.support.errors import InputError

# Stands in when no robot is named. A recording has no use for the footprint.
UNKNOWN_ROBOT = {"footprint": {"radius": 0.3}, "limits": {"v_max": 10, "w_max": 15}, "latency": 0.3}
_SHARES = 1.2 ** np.arange(14, -13, -1)  # a recording may also show a base to be better than stated
_FEWEST_SAMPLES = 15
_TRUSTED_MISS = 0.2


def calibrate(recording: Recording, robot: Robot | None) -> dict[str, Any]:
    if len(recording.commands) == 0:
        raise InputError(
            f"{recording.name}: has no velocity commands; record cmd_vel, or give --command-topic"
        )
    stated = robot or Robot.model_validate(UNKNOWN_ROBOT)
    drive = stated.limits.drive() if robot else _as_fast_as_seen(stated.limits.drive(), recording)
    estimator = Estimator(drive, stated.latency, _SHARES, forgetting=0.0)
    _play(recording, estimator)
    estimator.choose()
    if estimator.samples < _FEWEST_SAMPLES:
        raise InputError(
            f"{recording.name}: the robot follows too few changes of speed; "
            "record half a minute of sharp starts, stops and turns"
        )
    response, warnings = estimator.response, list(recording.warnings)
    if estimator.misfits > _TRUSTED_MISS * estimator.samples:
        warnings.append("the robot often did not follow its commands, so these figures are rough")
    limits = {name: getattr(response, name) for name in ("accel", "decel", "angular_accel")}
    return {
        "latency": round(response.delay_s + response.lag_s, 2),
        "delay_s": round(response.delay_s, 2),
        "lag_s": response.lag_s,
        "limits": {name: float(f"{value:.2g}") for name, value in limits.items()},
        "unchanged": [name for name, value in limits.items() if value == getattr(drive, name)],
        "samples": round(estimator.samples),
        "topics": recording.topics,
        "warnings": warnings,
    }


def _play(recording: Recording, estimator: Estimator) -> None:
    """By the times of logging, since commands have no others."""
    odometry, commands = recording.odometry.tolist(), recording.commands.tolist()
    rows = sorted(odometry + commands, key=lambda row: row[0])
    command, sent_s = (0.0, 0.0), -np.inf
    for logged_s, *values in rows:
        now_s = logged_s - rows[0][0]
        if now_s - sent_s > COMMAND_LASTS_S and any(command):
            estimator.restart(now_s, command)
        if len(values) == 2:
            command, sent_s = (values[0], values[1]), now_s
            estimator.sent(now_s, command)
        else:
            estimator.measured(now_s, 0.0, (values[1], values[2], values[3]), command)


def _as_fast_as_seen(drive: Drive, recording: Recording) -> Drive:
    """Commands beyond a base's top speed must not pass for weak acceleration."""
    logged_s, _, x, y, yaw = recording.odometry.T
    rows = np.unique(np.floor(logged_s / 0.4), return_index=True)[1]
    spans_s = np.maximum(np.diff(logged_s[rows]), 0.3)
    if len(spans_s) == 0:
        return drive
    v = np.percentile(np.hypot(np.diff(x[rows]), np.diff(y[rows])) / spans_s, 99)
    w = np.percentile(np.abs(np.diff(np.unwrap(yaw)[rows])) / spans_s, 99)
    v_max = float(1.05 * v + 0.01)
    return drive._replace(v_max=v_max, v_reverse=v_max, w_max=float(1.3 * w + 0.01))
