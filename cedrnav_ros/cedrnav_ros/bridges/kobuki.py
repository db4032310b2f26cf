"""TurtleBot2's Kobuki base. Its driver reports bumps, cliffs and dropped wheels, and drives on."""

from functools import partial
from typing import Any

from rclpy.node import Node
from std_msgs.msg import Bool

from cedrnav_ros.bridges.bridge import Bridge, BridgeSettings
from cedrnav_ros.packages import optional
from cedrnav_ros.parameters import declare
from cedrnav_ros.running import run
from cedrnav_ros.velocity import Twist, VelocityOut
from cedrnav_ros.wiring import LATCHED, publisher, subscribe

COMMAND_TOPIC = "commands/velocity"
# Topic: its type, and the field that says which switch. In each, state 0 is the safe one.
_EVENTS = {
    "events/bumper": ("BumperEvent", "bumper"),
    "events/cliff": ("CliffEvent", "sensor"),
    "events/wheel_drop": ("WheelDropEvent", "wheel"),
}


class KobukiBridge(Bridge):
    def __init__(self) -> None:
        node = Node("kobuki_bridge")
        super().__init__(node, declare(node, BridgeSettings))
        self._base = VelocityOut(node, COMMAND_TOPIC, stamped=False)
        self._bumper = publisher(node, Bool, "bumper", LATCHED)
        self._tripped: dict[tuple[str, int], int] = {}
        if kobuki := optional("kobuki_ros_interfaces.msg"):
            for topic, (kind, switch) in _EVENTS.items():
                subscribe(node, getattr(kobuki, kind), topic, partial(self._trip, topic, switch))
        else:
            node.get_logger().warning(
                "kobuki_ros_interfaces is missing, so bumps, cliffs and dropped wheels go unnoticed"
            )

    def send(self, twist: Twist) -> bool:
        return self._base.send(twist)

    def _trip(self, topic: str, switch: str, event: Any) -> None:
        self._tripped[topic, getattr(event, switch)] = event.state
        self._bumper.publish(Bool(data=any(self._tripped.values())))
        if event.state:
            self.node.get_logger().warning(f"{topic}: {switch} {getattr(event, switch)} tripped")


def main() -> int:
    return run(KobukiBridge)
