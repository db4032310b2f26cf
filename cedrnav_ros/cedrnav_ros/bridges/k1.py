"""Booster K1's RPC service, and its odometer as ROS odometry."""

import json
from collections import deque
from typing import Any

from pydantic import Field
from rclpy.node import Node

from cedrnav_ros.bridges.bridge import Bridge, BridgeSettings
from cedrnav_ros.odometry_out import OdometryOut
from cedrnav_ros.packages import required
from cedrnav_ros.parameters import declare
from cedrnav_ros.poses import flat_pose
from cedrnav_ros.running import run, steady_timer
from cedrnav_ros.velocity import Twist
from cedrnav_ros.wiring import Inbox

SERVICE, ODOMETER_TOPIC = "booster_rpc_service", "odometer_state"
MOVE = 2001
ODOMETER_SCALE = 0.8
_ODOMETRY_PERIOD_S = 0.025
_PASSING_ERRORS = (100, 429, 500)  # timed out, too frequent, internal


class K1Settings(BridgeSettings):
    odometer_scale: float = Field(ODOMETER_SCALE, ge=0.1, le=10)
    """True distance per unit of the odometer's, as in the vendor's demo."""


class K1Bridge(Bridge):
    """It never changes the robot's mode: damping would drop it."""

    def __init__(self) -> None:
        node = Node("k1_bridge")
        settings = declare(node, K1Settings)
        super().__init__(node, settings)
        self._scale = settings.odometer_scale
        self._service = required("booster_interface.srv").RpcService
        self._client, self._calls = node.create_client(self._service, SERVICE), deque[Any]()
        self._odometer = Inbox(node, required("booster_interface.msg").Odometer, ODOMETER_TOPIC)
        self._odometry = OdometryOut(node, "odom", "odom", "base_footprint")
        steady_timer(node, _ODOMETRY_PERIOD_S, self._relay)

    def send(self, twist: Twist) -> bool:
        if not self._client.service_is_ready():
            self.node.get_logger().warning(f"{SERVICE} is not available", throttle_duration_sec=5.0)
            return False
        request = self._service.Request()
        request.msg.api_id = MOVE
        request.msg.body = json.dumps({"vx": twist[0], "vy": 0.0, "vyaw": twist[1]})
        self._calls.append(self._client.call_async(request))
        self._calls[-1].add_done_callback(self._answered)
        if len(self._calls) > 20:  # calls that are never answered would pile up
            self._client.remove_pending_request(self._calls.popleft())
        return True

    def _answered(self, call: Any) -> None:
        if status := call.result().msg.status:
            message = f"{SERVICE} refused to move, with status {status}"
            if status in _PASSING_ERRORS:
                self.repeat_stop()
            else:
                message += "; is it in walking mode?"
            self.node.get_logger().error(message, throttle_duration_sec=5.0)

    def _relay(self) -> None:
        if self._odometer.refresh():
            odometer, now = self._odometer.newest, self.node.get_clock().now()
            pose = flat_pose(self._scale * odometer.x, self._scale * odometer.y, odometer.theta)
            self._odometry.publish(pose, now.to_msg())


def main() -> int:
    return run(K1Bridge)
