"""Publishing odometry, with its transform where there is TF."""

from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node

from cedrnav_core.geometry.planar import Twist
from cedrnav_core.support.compiled import Array
from cedrnav_ros.running import optional
from cedrnav_ros.spatial import pose_message, transform_message


class OdometryOut:
    def __init__(self, node: Node, topic: str, frame: str, child_frame: str) -> None:
        self._publisher, self._frames = (
            node.create_publisher(Odometry, topic, 10),
            (frame, child_frame),
        )
        tf2 = optional("tf2_ros")
        self._broadcaster = tf2.TransformBroadcaster(node) if tf2 else None

    def publish(self, pose: Array, stamp: Any, velocity: Twist = (0.0, 0.0)) -> None:
        message = Odometry()
        message.header.stamp, (message.header.frame_id, message.child_frame_id) = (
            stamp,
            self._frames,
        )
        message.pose.pose = pose_message(pose)
        message.twist.twist.linear.x, message.twist.twist.angular.z = velocity
        self._publisher.publish(message)
        if self._broadcaster:
            self._broadcaster.sendTransform(transform_message(pose, stamp, *self._frames))
