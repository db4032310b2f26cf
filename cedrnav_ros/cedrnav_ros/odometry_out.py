"""Publishing odometry, with its transform where there is TF."""

from typing import Any

from geometry_msgs.msg import Pose
from nav_msgs.msg import Odometry
from rclpy.node import Node

from cedrnav_ros.packages import optional
from cedrnav_ros.poses import transform_of
from cedrnav_ros.velocity import STOP, Twist
from cedrnav_ros.wiring import publisher


class OdometryOut:
    def __init__(self, node: Node, topic: str, frame: str, child_frame: str) -> None:
        self._publisher, self._frames = publisher(node, Odometry, topic), (frame, child_frame)
        tf2 = optional("tf2_ros")
        self._broadcaster = tf2.TransformBroadcaster(node) if tf2 else None

    def publish(self, pose: Pose, stamp: Any, velocity: Twist = STOP) -> None:
        message = Odometry()
        message.header.frame_id, message.child_frame_id = self._frames
        message.header.stamp, message.pose.pose = stamp, pose
        message.twist.twist.linear.x, message.twist.twist.angular.z = map(float, velocity)
        self._publisher.publish(message)
        if self._broadcaster:
            self._broadcaster.sendTransform(transform_of(pose, stamp, *self._frames))
