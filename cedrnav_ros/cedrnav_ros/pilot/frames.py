"""Odometry and TF: where the robot, its sensors and its goals are."""

from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time

from cedrnav_core import Mount
from cedrnav_core.geometry.planar import Pose, Twist
from cedrnav_core.navigation.odometry import planar_pose
from cedrnav_core.sensing.messages import matrix_of, seconds
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.support.compiled import Array
from cedrnav_ros.pilot.settings import Settings
from cedrnav_ros.running import optional
from cedrnav_ros.spatial import matrix_of_mount, matrix_of_pose, transform_message

LEVEL_FRAME = "odom_level"


class Frames:
    """The core works in the level frame: the odometry's own, unless that tracks a sensor."""

    def __init__(self, node: Node, settings: Settings, tracked: Mount | None) -> None:
        self._node, self._settings, self._tracked = node, settings, tracked
        self._level_from_odometry = matrix_of_mount(tracked or Mount())
        self.odometry: Odometry | None = None
        self.topic = node.create_subscription(
            Odometry, settings.odom_topic, self._receive, qos_profile_sensor_data
        ).topic_name
        self._tf2 = optional("tf2_ros")
        self._announcer: Any = None
        if self._tf2:
            self._buffer = self._tf2.Buffer()
            self._listener = self._tf2.TransformListener(self._buffer, node)

    @property
    def level(self) -> str:
        return LEVEL_FRAME if self._tracked else self._latest().header.frame_id.lstrip("/")

    @property
    def base(self) -> str:
        if self._settings.base_frame or self._tracked or self.odometry is None:
            return self._settings.base_frame or "base_footprint"
        return self.odometry.child_frame_id.lstrip("/")

    def state(self) -> tuple[Pose, Twist | None, float]:
        """The pose in the level frame, the velocity if it can be used, and their time."""
        message = self._latest()
        p, q, twist = message.pose.pose.position, message.pose.pose.orientation, message.twist.twist
        try:
            pose = planar_pose((p.x, p.y, p.z, q.x, q.y, q.z, q.w), self._tracked)
        except Untrusted as error:
            raise Untrusted(f"{self.topic}: {error}") from error
        # Some bases give their twist in the wrong frame, which shows as sideways motion.
        is_usable = not self._tracked and abs(twist.linear.y) < 0.1
        return (
            pose,
            (twist.linear.x, twist.angular.z) if is_usable else None,
            seconds(message.header.stamp),
        )

    def level_from(self, frame: str) -> Array:
        odometry_frame = self._latest().header.frame_id.lstrip("/")
        if frame == self.level:
            return np.eye(4)
        if frame == odometry_frame:
            return self._level_from_odometry
        if frame == self.base:
            return matrix_of_pose(*self.state()[0])
        return self._level_from_odometry @ self.lookup(
            odometry_frame, frame, self._settings.map_timeout
        )

    def lookup(self, target: str, source: str, timeout_s: float) -> Array:
        missing = f"no transform from frame '{source}' to '{target}'"
        if not self._tf2:
            raise Untrusted(f"{missing}: tf2_ros is not installed")
        try:
            found = self._buffer.lookup_transform(target, source, Time())
        except self._tf2.TransformException as error:
            raise Untrusted(missing) from error
        stamp_s = seconds(found.header.stamp)  # zero for a static transform
        age_s = self._node.get_clock().now().nanoseconds * 1e-9 - stamp_s
        if stamp_s and age_s > timeout_s:
            raise Untrusted(f"{missing} for {age_s:.1f} s")
        return matrix_of(found.transform.translation, found.transform.rotation)

    def forget(self) -> None:
        """After the clock jumps back, TF would refuse everything new as too old."""
        self.odometry = None
        if self._tf2:
            self._buffer.clear()

    def _latest(self) -> Odometry:
        if self.odometry is None:
            raise Untrusted(f"{self.topic}: no odometry yet")
        return self.odometry

    def _receive(self, message: Odometry) -> None:
        self.odometry = message
        if self._tracked and self._tf2 and not self._announcer:
            inverse, header = np.linalg.inv(self._level_from_odometry), message.header
            links = ((header.frame_id, self.level), (message.child_frame_id, self.base))
            self._announcer = self._tf2.StaticTransformBroadcaster(self._node)
            self._announcer.sendTransform(
                [transform_message(inverse, header.stamp, *link) for link in links]
            )
