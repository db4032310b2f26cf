"""Actions, and the waypoints that they integrate to."""

import numpy as np

from cedrnav_core.geometry.motion import Drive
from cedrnav_core.support.compiled import Array

ACTIONS = 8
ACTION_S = 0.4
# The vector m says nothing of speed, so every body's actions are at this one pace.
PACE = Drive(
    v_max=0.6,
    v_reverse=0.2,
    w_max=1.2,
    accel=1.5,
    decel=1.5,
    angular_accel=4.0,
    v_deadband=0.0,
    w_deadband=0.0,
)
YAW_BINS_RAD = np.radians(np.arange(-45, 46, 5))


def integrate(actions: Array) -> Array:
    """Speeds and turning rates (..., ACTIONS, 2) as poses (..., ACTIONS, 3)."""
    turns = actions[..., 1] * ACTION_S
    yaws = np.cumsum(turns, axis=-1)
    chords_m = actions[..., 0] * ACTION_S * np.sinc(turns / (2 * np.pi))
    places = np.cumsum(chords_m * np.exp(1j * (yaws - turns / 2)), axis=-1)
    return np.stack([places.real, places.imag, yaws], axis=-1)


def varied(waypoints: Array, scale: Array | float, yaw_rad: Array | float) -> Array:
    """Waypoints (..., ACTIONS, 3), scaled and rotated about the robot."""
    places = (waypoints[..., 0] + 1j * waypoints[..., 1]) * scale * np.exp(1j * np.asarray(yaw_rad))
    return np.stack(np.broadcast_arrays(places.real, places.imag, waypoints[..., 2] + yaw_rad), -1)
