"""Where the robot and its goals are, from odometry and TF."""

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.node import Node

from cedrnav_core import Mount
from cedrnav_core.geometry.planar import Pose, Twist
from cedrnav_core.navigation.odometry import planar_pose
from cedrnav_core.sensing.messages import matrix_of, mount_of, seconds
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.support.compiled import Array
from cedrnav_ros.pilot.settings import Settings
from cedrnav_ros.pilot.transforms import Transforms
from cedrnav_ros.poses import transform_of
from cedrnav_ros.spatial import matrix_of_mount, matrix_of_pose, pose_of_matrix
from cedrnav_ros.topics import LEVEL_FRAME
from cedrnav_ros.wiring import Inbox

_LINK_TIMEOUT_S = 0.5


class Frames:
    """The core works in the level frame: the odometry's own, unless that tracks a sensor."""

    def __init__(self, node: Node, settings: Settings, tracked: Mount | None) -> None:
        self._settings, self._tracked, self._is_announced = settings, tracked, False
        self._level_from_odometry = matrix_of_mount(tracked or Mount())
        self._odometry = Inbox(node, Odometry, settings.odom_topic)
        self._transforms, self.topic = Transforms(node), self._odometry.topic

    @property
    def level(self) -> str:
        return LEVEL_FRAME if self._tracked else self._latest().header.frame_id.lstrip("/")

    @property
    def base(self) -> str:
        odometry = None if self._tracked else self._odometry.newest
        stated = self._settings.base_frame or (odometry.child_frame_id if odometry else "")
        return stated.lstrip("/") or "base_footprint"

    def refresh(self) -> None:
        self._transforms.refresh()
        if self._odometry.refresh() and self._tracked and not self._is_announced:
            message, self._is_announced = self._latest(), True
            inverse = pose_of_matrix(np.linalg.inv(self._level_from_odometry))
            links = ((message.header.frame_id, self.level), (message.child_frame_id, self.base))
            self._transforms.announce(
                transform_of(inverse, message.header.stamp, *link) for link in links
            )

    def state(self) -> tuple[Pose, Twist | None, float]:
        """The pose in the level frame, the velocity if it can be used, and their time."""
        message = self._latest()
        p, q, twist = message.pose.pose.position, message.pose.pose.orientation, message.twist.twist
        # Some bases give their twist in the wrong frame, which shows as sideways motion.
        is_usable = not self._tracked and abs(twist.linear.y) < 0.1
        try:
            pose = planar_pose((p.x, p.y, p.z, q.x, q.y, q.z, q.w), self._tracked)
            child = message.child_frame_id.lstrip("/")
            if not self._tracked and child not in ("", self.base):
                child_from_base = np.linalg.inv(self.base_from(child))
                pose = planar_pose(mount_of(matrix_of(p, q) @ child_from_base), None)
                is_usable &= np.allclose(child_from_base[:2], np.eye(4)[:2], atol=0.01)
        except Untrusted as error:
            raise Untrusted(f"{self.topic}: {error}") from error
        velocity = (twist.linear.x, twist.angular.z) if is_usable else None
        return pose, velocity, seconds(message.header.stamp)

    def base_from(self, frame: str) -> Array:
        return self._transforms.lookup(self.base, frame, _LINK_TIMEOUT_S)

    def level_from(self, frame: str) -> Array:
        odometry_frame = self._latest().header.frame_id.lstrip("/")
        if frame == self.level:
            return np.eye(4)
        if frame == odometry_frame:
            return self._level_from_odometry
        if frame == self.base:
            return matrix_of_pose(*self.state()[0])
        timeout_s = self._settings.map_timeout
        return self._level_from_odometry @ self._transforms.lookup(odometry_frame, frame, timeout_s)

    def forget(self) -> None:
        """For when the clock has jumped back."""
        self._odometry.newest = None
        self._transforms.forget()

    def _latest(self) -> Odometry:
        if self._odometry.newest is None:
            raise Untrusted(f"{self.topic}: no odometry yet")
        return self._odometry.newest
