"""TF, where it is installed."""

from collections.abc import Iterable

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.time import Time

from cedrnav_core.sensing.messages import matrix_of, seconds
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.support.compiled import Array
from cedrnav_ros.packages import optional
from cedrnav_ros.running import now_s
from cedrnav_ros.wiring import LATCHED, Inbox

_DEPTH = 100  # as in tf2's own listener, which would wake the executor for each message
_MOST_POSTDATED_S = 5.0  # AMCL stamps its transform a second ahead


class Transforms:
    def __init__(self, node: Node) -> None:
        self._node, self._tf2, self._inboxes = node, optional("tf2_ros"), []
        if self._tf2 and (messages := optional("tf2_msgs.msg")):
            self._buffer, kind = self._tf2.Buffer(), messages.TFMessage
            lasting = QoSProfile(depth=_DEPTH, durability=LATCHED.durability)
            self._inboxes = [
                (Inbox(node, kind, "/tf", _DEPTH), self._buffer.set_transform),
                (Inbox(node, kind, "/tf_static", lasting), self._buffer.set_transform_static),
            ]

    def refresh(self) -> None:
        for inbox, keep in self._inboxes:
            for message in inbox.unread():
                for transform in message.transforms:
                    keep(transform, inbox.topic)

    def lookup(self, target: str, source: str, timeout_s: float) -> Array:
        missing = f"no transform from frame '{source}' to '{target}'"
        if not self._tf2:
            raise Untrusted(f"{missing}: tf2_ros is not installed")
        self.refresh()
        try:
            found = self._buffer.lookup_transform_core(target, source, Time())
        except self._tf2.TransformException as error:
            raise Untrusted(missing) from error
        stamp_s = seconds(found.header.stamp)
        age_s = now_s(self._node) - stamp_s if stamp_s else 0.0  # a static one has no stamp
        if age_s > timeout_s:
            raise Untrusted(f"{missing} for {age_s:.1f} s")
        if age_s < -_MOST_POSTDATED_S:
            self.forget()
            raise Untrusted(f"{missing}: the last is stamped {-age_s:,.1f} s in the future")
        return matrix_of(found.transform.translation, found.transform.rotation)

    def forget(self) -> None:
        """TF goes by the latest stamp, so one from before a jump back would hide all new ones."""
        if self._tf2:
            self.refresh()
            self._buffer.clear()

    def announce(self, transforms: Iterable[TransformStamped]) -> None:
        if self._tf2:
            self._tf2.StaticTransformBroadcaster(self._node).sendTransform(list(transforms))
