"""Velocity topics, as Twist or TwistStamped."""

from collections.abc import Callable

from geometry_msgs import msg
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from cedrnav_ros.wiring import subscribe

Twist = tuple[float, float]  # as in the core, whose module would bring numba into the bridges
STOP = (0.0, 0.0)


class VelocityOut:
    def __init__(self, node: Node, topic: str, stamped: bool, frame: str = "") -> None:
        self._publisher = node.create_publisher(_kind(stamped), topic, 10)
        self._clock, self._stamped, self._frame = node.get_clock(), stamped, frame

    def send(self, twist: Twist) -> bool:
        """False if nothing listens."""
        message = msg.TwistStamped()
        message.header.stamp, message.header.frame_id = self._clock.now().to_msg(), self._frame
        message.twist.linear.x, message.twist.angular.z = map(float, twist)
        self._publisher.publish(message if self._stamped else message.twist)
        return bool(self._publisher.get_subscription_count())


def subscribe_to_velocity(
    node: Node, topic: str, stamped: bool, receive: Callable[[Twist], None]
) -> None:
    def unpack(message: msg.Twist | msg.TwistStamped) -> None:
        twist = message.twist if stamped else message
        receive((twist.linear.x, twist.angular.z))

    subscribe(node, _kind(stamped), topic, unpack, qos_profile_sensor_data)


def _kind(stamped: bool) -> type:
    return msg.TwistStamped if stamped else msg.Twist
