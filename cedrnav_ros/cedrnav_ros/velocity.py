"""Velocity topics, as Twist or TwistStamped."""

from collections.abc import Callable

from geometry_msgs.msg import Twist as TwistMessage
from geometry_msgs.msg import TwistStamped
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from cedrnav_core.geometry.planar import Twist

STOP = (0.0, 0.0)


def velocity_publisher(
    node: Node, topic: str, stamped: bool, frame: str = ""
) -> Callable[[Twist], None]:
    publisher = node.create_publisher(TwistStamped if stamped else TwistMessage, topic, 10)

    def publish(twist: Twist) -> None:
        message = TwistStamped()
        message.header.stamp, message.header.frame_id = node.get_clock().now().to_msg(), frame
        message.twist.linear.x, message.twist.angular.z = float(twist[0]), float(twist[1])
        publisher.publish(message if stamped else message.twist)

    return publish


def subscribe_to_velocity(
    node: Node, topic: str, stamped: bool, receive: Callable[[Twist], None]
) -> None:
    def unpack(message: TwistMessage | TwistStamped) -> None:
        twist = message.twist if stamped else message
        receive((twist.linear.x, twist.angular.z))

    node.create_subscription(
        TwistStamped if stamped else TwistMessage, topic, unpack, qos_profile_sensor_data
    )
