"""The way out to the base, which teleoperation can take over and shadow mode cuts."""

import math
import time
from collections.abc import Callable

from rclpy.node import Node

from cedrnav_core.geometry.motion import Drive
from cedrnav_ros.pilot.settings import Settings
from cedrnav_ros.velocity import STOP, Twist, VelocityOut

_TELEOP_HOLDS_S = 0.5


class Wheel:
    def __init__(self, node: Node, settings: Settings, drive: Drive) -> None:
        topic = "~/shadow_cmd_vel" if settings.shadow else "cmd_vel"
        self._out = VelocityOut(node, topic, settings.stamped_cmd_vel, settings.base_frame)
        self._drive, self._teleoperated_s, self.is_moving = drive, -math.inf, False

    @property
    def is_teleoperated(self) -> bool:
        return time.monotonic() - self._teleoperated_s < _TELEOP_HOLDS_S

    def send(self, twist: Twist) -> None:
        self._out.send(twist)
        self.is_moving = twist != STOP

    def teleoperate(self, twist: Twist, has_errand: bool, end_errand: Callable[[], None]) -> None:
        drive = self._drive
        if twist != STOP:  # joysticks send zeros while no one touches them
            self._teleoperated_s = time.monotonic()
            end_errand()
        if self.is_teleoperated or (self.is_moving and not has_errand):
            v = min(max(twist[0], -drive.v_reverse), drive.v_max)
            self.send((v, min(max(twist[1], -drive.w_max), drive.w_max)))
