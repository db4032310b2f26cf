"""One subscription for each sensor in the robot's YAML."""

import struct
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from geometry_msgs.msg import Pose
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2

from cedrnav_core import Mount
from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.sensing import messages
from cedrnav_core.sensing.messages import matrix_of, mount_of
from cedrnav_core.sensing.readings import Reading, Untrusted
from cedrnav_ros import topics
from cedrnav_ros.pilot.frames import Frames
from cedrnav_ros.running import optional

# Best effort hears every publisher, and only the newest message is of any use.
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_LIVOX_TYPE = "livox_ros_driver2/msg/CustomMsg"
_MOUNT_TIMEOUT_S = 0.5


class Feed:
    """`frames` is None if the mount always comes from the YAML."""

    def __init__(
        self,
        node: Node,
        sensor: Sensor,
        frames: Frames | None,
        head_topic: str,
        on_reading: Callable[[], None],
    ) -> None:
        self._node, self._sensor, self._frames, self._on_reading = node, sensor, frames, on_reading
        self.topic = node.resolve_topic_name(topics.topic_of(sensor))
        self.reading: Reading | None = None
        self.problem = "no message yet"
        self.uses_tf = False
        self._info: CameraInfo | None = None
        self._head: Mount | None = None
        self._subscription: Any = None
        self._type = ""
        if sensor.type == "laser":
            self._subscribe(LaserScan, messages.scan_of)
        elif sensor.type == "depth":
            self._subscribe(Image, self._depth_of)
            for topic in topics.camera_info_topics(self.topic):
                node.create_subscription(CameraInfo, topic, self._keep_info, _NEWEST)
        if head_topic:
            node.create_subscription(Pose, head_topic, self._keep_head, _NEWEST)

    def find_cloud(self) -> None:
        """Livox publishes either of two types on one topic, so look at what is there."""
        publishers = (
            self._node.get_publishers_info_by_topic(self.topic)
            if self._sensor.type == "cloud"
            else []
        )
        if not publishers or any(each.topic_type == self._type for each in publishers):
            return
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._type, self._subscription = publishers[0].topic_type, None
        if self._type != _LIVOX_TYPE:
            self._subscribe(PointCloud2, messages.cloud_of)
        elif livox := optional("livox_ros_driver2.msg"):
            self._subscribe(livox.CustomMsg, messages.livox_cloud_of, raw=True)
        else:
            self.problem = f"it carries {_LIVOX_TYPE}; source the workspace that has that package"

    def _subscribe(
        self, message_type: type, convert: Callable[[Any], Reading], raw: bool = False
    ) -> None:
        def receive(message: Any) -> None:
            try:
                frame = self._sensor.frame if raw else message.header.frame_id
                self.reading, self.problem = replace(convert(message), mount=self._mount(frame)), ""
            except (Untrusted, ValueError, struct.error) as error:
                self.problem = str(error)
            self._on_reading()

        self._subscription = self._node.create_subscription(
            message_type, self.topic, receive, _NEWEST, raw=raw
        )

    def _mount(self, frame: str | None) -> Mount | None:
        if self._frames is None or not frame:
            return self._head
        try:
            matrix = self._frames.lookup(self._frames.base, frame.lstrip("/"), _MOUNT_TIMEOUT_S)
        except Untrusted:
            if self.uses_tf:
                raise
            return self._head
        self.uses_tf = True
        return messages.sensor_mount(matrix, self._frames.base, self._sensor.type, self._sensor.z)

    def _depth_of(self, image: Image) -> Reading:
        if self._info is None:
            raise Untrusted(
                f"no CameraInfo on {' or '.join(topics.camera_info_topics(self.topic))}"
            )
        return messages.depth_of(image, self._info)

    def _keep_info(self, info: CameraInfo) -> None:
        self._info = info

    def _keep_head(self, pose: Pose) -> None:
        self._head = Mount(
            *self._sensor.mount[:3], *mount_of(matrix_of(pose.position, pose.orientation))[3:]
        )
