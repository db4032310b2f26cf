"""What all bridges share: explicit stops, and a watchdog that outlives the policy node."""

import math
import time
from abc import ABC, abstractmethod

from pydantic import Field
from rclpy.node import Node

from cedrnav_ros.parameters import Parameters
from cedrnav_ros.running import steady_timer
from cedrnav_ros.velocity import STOP, Twist, subscribe_to_velocity

_WATCH_PERIOD_S = 0.05
_STOP_REPEATS = 3  # in case one is lost


class BridgeSettings(Parameters):
    stamped_cmd_vel: bool = False
    """Use TwistStamped."""
    command_timeout: float = Field(0.35, ge=0.1, le=2)
    """Seconds without cmd_vel before the bridge stops the robot."""
    shadow: bool = False
    """Send nothing to the base, not even stops."""


class Bridge(ABC):
    """It begins with a stop, since the base may still obey a bridge that died."""

    def __init__(self, node: Node, settings: BridgeSettings, topic: str = "cmd_vel") -> None:
        self.node, self._timeout_s = node, settings.command_timeout
        self._is_shadow = settings.shadow
        self._expires_s, self._stops_owed, self._is_closed = math.inf, _STOP_REPEATS, False
        if not self._is_shadow:
            subscribe_to_velocity(node, topic, settings.stamped_cmd_vel, self._receive)
            steady_timer(node, _WATCH_PERIOD_S, self._watch)

    @abstractmethod
    def send(self, twist: Twist) -> bool:
        """False if the base cannot be reached."""

    def halt(self, reason: str) -> None:
        if not self._is_shadow:
            self._stop()

    def close(self, reason: str) -> None:
        self._is_closed = True
        self.halt(reason)

    def repeat_stop(self) -> None:
        """For a stop that the base did not take. A move since then stands."""
        if self._expires_s == math.inf:
            self._stops_owed = max(self._stops_owed, 1)

    def _receive(self, twist: Twist) -> None:
        if twist == STOP or self._is_closed or not math.isfinite(sum(twist)):
            self._stop()
        else:
            self._expires_s, self._stops_owed = time.monotonic() + self._timeout_s, 0
            self.send(twist)

    def _stop(self) -> None:
        self._expires_s, self._stops_owed = math.inf, _STOP_REPEATS
        self._watch()

    def _watch(self) -> None:
        if time.monotonic() > self._expires_s:
            self.node.get_logger().warning(f"no cmd_vel for {self._timeout_s:g} s: stopping")
            self._stop()
        elif self._stops_owed:
            self._stops_owed -= self.send(STOP)
