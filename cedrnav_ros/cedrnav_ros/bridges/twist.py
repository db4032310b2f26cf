"""Any base that takes a Twist: the watchdog alone, from `cmd_vel_nav` to `cmd_vel`."""

from rclpy.node import Node

from cedrnav_ros.bridges.bridge import Bridge, BridgeSettings
from cedrnav_ros.parameters import declare
from cedrnav_ros.running import run
from cedrnav_ros.velocity import Twist, VelocityOut


class TwistBridge(Bridge):
    def __init__(self) -> None:
        node = Node("twist_bridge")
        settings = declare(node, BridgeSettings)
        super().__init__(node, settings, "cmd_vel_nav")
        self._base = VelocityOut(node, "cmd_vel", settings.stamped_cmd_vel)

    def send(self, twist: Twist) -> bool:
        return self._base.send(twist)


def main() -> int:
    return run(TwistBridge)
