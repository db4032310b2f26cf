"""Unitree Go2's sport requests."""

import json

from rclpy.node import Node

from cedrnav_ros.bridges.bridge import Bridge, BridgeSettings
from cedrnav_ros.packages import required
from cedrnav_ros.parameters import declare
from cedrnav_ros.running import run
from cedrnav_ros.velocity import STOP, Twist

REQUEST_TOPIC = "api/sport/request"
MOVE, STOP_MOVE = 1008, 1003


class Go2Bridge(Bridge):
    def __init__(self) -> None:
        node = Node("go2_bridge")
        super().__init__(node, declare(node, BridgeSettings))
        self._request = required("unitree_api.msg").Request
        self._publisher = node.create_publisher(self._request, REQUEST_TOPIC, 10)

    def send(self, twist: Twist) -> bool:
        request = self._request()
        request.header.identity.api_id = STOP_MOVE if twist == STOP else MOVE
        if twist != STOP:
            request.parameter = json.dumps({"x": twist[0], "y": 0.0, "z": twist[1]})
        self._publisher.publish(request)
        return bool(self._publisher.get_subscription_count())


def main() -> int:
    return run(Go2Bridge)
