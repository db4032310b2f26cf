"""Inputs that keep the robot still until they are released."""

from collections.abc import Callable
from functools import partial

from rclpy.node import Node
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from cedrnav_ros.wiring import EVERY_PROFILE, subscribe


class Holds:
    """False releases `e_stop` and `pause`. A bumper springs back, so it needs `release`."""

    def __init__(self, node: Node, on_hold: Callable[[str], None]) -> None:
        self.held: set[str] = set()
        self._on_hold, self._bumper_pressed = on_hold, False
        for name in ("e_stop", "bumper", "pause"):
            for profile in EVERY_PROFILE:
                subscribe(node, Bool, name, partial(self._receive, name), profile)
        node.create_service(Trigger, "~/release", self._release)

    def reason(self) -> str:
        return f"held by {' and '.join(sorted(self.held))}" if self.held else ""

    def _receive(self, name: str, message: Bool) -> None:
        if name == "bumper":
            self._bumper_pressed = message.data
        if message.data and name not in self.held:
            self.held.add(name)
            self._on_hold(name)
        elif not message.data and name != "bumper":
            self.held.discard(name)

    def _release(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.held &= {"e_stop", "bumper"} if self._bumper_pressed else {"e_stop"}
        response.success, response.message = not self.held, self.reason()
        return response
