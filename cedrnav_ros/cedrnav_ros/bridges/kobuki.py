"""TurtleBot2's Kobuki base, and its bumpers."""

from typing import Any

from rclpy.node import Node
from std_msgs.msg import Bool

from cedrnav_core.geometry.planar import Twist
from cedrnav_ros.bridges.bridge import Bridge, BridgeSettings
from cedrnav_ros.parameters import declare
from cedrnav_ros.pilot.holds import LATCHED
from cedrnav_ros.running import optional, run
from cedrnav_ros.velocity import velocity_publisher

COMMAND_TOPIC = "commands/velocity"


class KobukiBridge(Bridge):
    def __init__(self) -> None:
        node = Node("kobuki_bridge")
        super().__init__(node, declare(node, BridgeSettings))
        self._publish = velocity_publisher(node, COMMAND_TOPIC, stamped=False)
        self._bumper, self._pressed = (
            node.create_publisher(Bool, "bumper", LATCHED),
            dict[int, bool](),
        )
        if kobuki := optional("kobuki_ros_interfaces.msg"):
            node.create_subscription(kobuki.BumperEvent, "events/bumper", self._bump, 10)
        else:
            node.get_logger().warning("kobuki_ros_interfaces is missing, so the bumpers are unused")

    def send(self, twist: Twist) -> bool:
        self._publish(twist)
        return True

    def _bump(self, event: Any) -> None:
        self._pressed[event.bumper] = event.state == event.PRESSED
        self._bumper.publish(Bool(data=any(self._pressed.values())))


def main() -> int:
    return run(KobukiBridge)
