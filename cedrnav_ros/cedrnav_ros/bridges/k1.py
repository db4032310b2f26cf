"""Booster K1's RPC service, and its odometer as ROS odometry."""

import json
from collections import deque
from typing import Any

from pydantic import Field
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from cedrnav_core.geometry.planar import Twist
from cedrnav_ros.bridges.bridge import Bridge, BridgeSettings
from cedrnav_ros.odometry_out import OdometryOut
from cedrnav_ros.parameters import declare
from cedrnav_ros.running import run, vendor
from cedrnav_ros.spatial import matrix_of_pose

SERVICE, ODOMETER_TOPIC = "booster_rpc_service", "odometer_state"
MOVE = 2001
ODOMETER_SCALE = 0.8
_MOST_ODOMETRY_HZ = 50


class K1Settings(BridgeSettings):
    odometer_scale: float = Field(ODOMETER_SCALE, ge=0.1, le=10)
    """True distance per unit of the odometer's, as in the vendor's demo."""


class K1Bridge(Bridge):
    """It never changes the robot's mode: damping would drop it."""

    def __init__(self) -> None:
        node = Node("k1_bridge")
        settings = declare(node, K1Settings)
        super().__init__(node, settings)
        self._scale, self._service = (
            settings.odometer_scale,
            vendor("booster_interface.srv").RpcService,
        )
        self._client, self._calls = node.create_client(self._service, SERVICE), deque[Any]()
        self._odometry, self._published_ns = OdometryOut(node, "odom", "odom", "base_footprint"), 0
        node.create_subscription(
            vendor("booster_interface.msg").Odometer,
            ODOMETER_TOPIC,
            self._relay,
            qos_profile_sensor_data,
        )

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
            message = f"{SERVICE} refused to move, with status {status}; is it in walking mode?"
            self.node.get_logger().error(message, throttle_duration_sec=5.0)

    def _relay(self, odometer: Any) -> None:
        now = self.node.get_clock().now()
        if abs(now.nanoseconds - self._published_ns) > 0.8e9 / _MOST_ODOMETRY_HZ:
            self._published_ns = now.nanoseconds
            pose = matrix_of_pose(
                self._scale * odometer.x, self._scale * odometer.y, odometer.theta
            )
            self._odometry.publish(pose, now.to_msg())


def main() -> int:
    return run(K1Bridge)
