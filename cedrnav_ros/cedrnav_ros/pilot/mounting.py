"""Where a sensor is just now: from TF, from the head that carries it, or as its YAML says."""

from collections.abc import Callable

from geometry_msgs.msg import Pose
from rclpy.node import Node

from cedrnav_core import Mount
from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.sensing.messages import matrix_of, mount_of, sensor_mount
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_ros.pilot.frames import Frames
from cedrnav_ros.wiring import Inbox

_HEAD_TIMEOUT_S = 0.3


class Mounting:
    """`frames` is None if TF is not to be asked. `on_move` is told when TF takes over."""

    def __init__(
        self,
        node: Node,
        sensor: Sensor,
        frames: Frames | None,
        head_topic: str,
        on_move: Callable[[], None],
    ) -> None:
        self._sensor, self._frames, self._on_move, self._uses_tf = sensor, frames, on_move, False
        self._head = Inbox(node, Pose, head_topic) if head_topic else None

    def mount(self, frame: str | None) -> Mount | None:
        """None stands for the YAML's."""
        if self._frames is None or not frame:
            return self._turned_by_head()
        sensor, frame = self._sensor, frame.lstrip("/")
        if frame == self._frames.base != sensor.frame and sensor.type != "laser" and sensor.z:
            raise Untrusted(
                f"it is in the base frame '{frame}', which hides where it was seen from; "
                "publish it in the sensor's own, or if this is that, give it as the YAML's frame"
            )
        try:
            matrix = self._frames.base_from(frame)
        except Untrusted:
            if self._uses_tf:
                raise
            return self._turned_by_head()
        if not self._uses_tf:
            self._uses_tf = True
            self._on_move()
        return sensor_mount(matrix, self._frames.base, sensor.type, sensor.z)

    def _turned_by_head(self) -> Mount | None:
        if self._head is None:
            return None
        self._head.refresh()
        if self._head.silence_s > _HEAD_TIMEOUT_S:
            raise Untrusted(f"nothing on {self._head.topic} says which way it faces")
        pose = self._head.newest
        angles = mount_of(matrix_of(pose.position, pose.orientation))[3:]
        return Mount(*self._sensor.mount[:3], *angles)
