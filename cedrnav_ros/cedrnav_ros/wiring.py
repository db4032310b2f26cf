"""Publishers and subscriptions that cost the executor little.

Rclpy builds its wait set anew, in Python, twice for each message, so a node's CPU time is the
number of its entities times its rate of messages. Each default QoS warning is one more entity.
"""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node, PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # hears every publisher
# No one profile hears best-effort publishers, never loses a message, and gets latched ones.
EVERY_PROFILE = (NEWEST, 10, LATCHED)


def publisher(node: Node, kind: type, topic: str, qos: Any = 10) -> Any:
    quiet = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(kind, topic, qos, event_callbacks=quiet)


def subscribe(
    node: Node, kind: type, topic: str, receive: Callable[[Any], Any], qos: Any = 10, **more: Any
) -> Any:
    quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
    return node.create_subscription(kind, topic, receive, qos, event_callbacks=quiet, **more)


class _Unwatched(CallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    """A subscription that is read when its messages are wanted, and never wakes the executor."""

    def __init__(self, node: Node, kind: type, topic: str, qos: Any = NEWEST) -> None:
        self._subscription = subscribe(
            node, kind, topic, lambda _: None, qos, callback_group=_Unwatched()
        )
        self.topic: str = self._subscription.topic_name
        self.newest: Any = None
        self._read_s = -math.inf

    def unread(self) -> Iterator[Any]:
        subscription = self._subscription
        for _ in range(subscription.qos_profile.depth):  # so that a flood cannot hold up the node
            if (taken := subscription.handle.take_message(subscription.msg_type, False)) is None:
                return
            self.newest, self._read_s = taken[0], time.monotonic()
            yield self.newest

    def refresh(self) -> bool:
        """Whether `newest` has changed."""
        return bool(list(self.unread()))

    @property
    def silence_s(self) -> float:
        return time.monotonic() - self._read_s
