"""One subscription for each sensor in the robot's YAML."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2

from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.sensing import messages
from cedrnav_core.sensing.readings import Reading, Untrusted
from cedrnav_ros.packages import optional
from cedrnav_ros.pilot.mounting import Mounting
from cedrnav_ros.topics import camera_info_topics, topic_of
from cedrnav_ros.wiring import NEWEST, Inbox, subscribe

_LIVOX = "livox_ros_driver2/msg/CustomMsg"
_TYPES = {
    "laser": ["sensor_msgs/msg/LaserScan"],
    "cloud": ["sensor_msgs/msg/PointCloud2", _LIVOX],  # Livox puts either on the same topic
    "depth": ["sensor_msgs/msg/Image"],
}


class Feed:
    def __init__(
        self, node: Node, sensor: Sensor, mounting: Mounting, on_reading: Callable[[], None]
    ) -> None:
        self._node, self._sensor, self._mounting = node, sensor, mounting
        self._on_reading, self.topic = on_reading, node.resolve_topic_name(topic_of(sensor))
        self.reading: Reading | None = None
        self.problem = "no message yet"
        self._subscription: Any = None
        self._offer = ("", False)
        info_topics = camera_info_topics(self.topic) if sensor.type == "depth" else []
        self._infos = [Inbox(node, CameraInfo, topic) for topic in info_topics]

    def match_publisher(self) -> None:
        """Subscribe to what is on offer, which changes when a driver is started another way."""
        types = _TYPES[self._sensor.type]
        if not (found := self._node.get_publishers_info_by_topic(self.topic)):
            return
        if not (usable := [each for each in found if each.topic_type in types]):
            self.problem = f"it carries {found[0].topic_type}, not {' or '.join(types)}"
            return
        # Best effort loses a whole cloud or image with any one of its hundreds of packets.
        is_reliable = self._sensor.type != "laser" and all(
            each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in usable
        )
        if (offer := (min(each.topic_type for each in usable), is_reliable)) != self._offer:
            self._offer = offer
            self._subscribe(*offer)

    def _subscribe(self, type_name: str, is_reliable: bool) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
        readers: dict[str, tuple[type, Callable[[Any], Reading]]] = {
            "laser": (LaserScan, messages.scan_of),
            "cloud": (PointCloud2, messages.cloud_of),
            "depth": (Image, self._depth_of),
        }
        kind, convert = readers[self._sensor.type]
        if is_raw := type_name == _LIVOX:
            if not (livox := optional("livox_ros_driver2.msg")):
                self.problem = f"it carries {_LIVOX}; source the workspace that has that package"
                return
            kind, convert = livox.CustomMsg, messages.livox_cloud_of
        receive, qos = partial(self._receive, convert), 1 if is_reliable else NEWEST
        self._subscription = subscribe(self._node, kind, self.topic, receive, qos, raw=is_raw)

    def _receive(self, convert: Callable[[Any], Reading], message: Any) -> None:
        try:
            frame = self._sensor.frame if isinstance(message, bytes) else message.header.frame_id
            self.reading = replace(convert(message), mount=self._mounting.mount(frame))
            self.problem = ""
        except Untrusted as error:
            self.problem = str(error)
        self._on_reading()

    def _depth_of(self, image: Image) -> Reading:
        for inbox in self._infos:
            inbox.refresh()
        info = min(self._infos, key=lambda inbox: inbox.silence_s).newest
        if info is None:
            raise Untrusted(f"no CameraInfo on {' or '.join(camera_info_topics(self.topic))}")
        return messages.depth_of(image, info)
