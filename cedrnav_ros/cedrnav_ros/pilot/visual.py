"""What the node needs for a visual model: its navigator, and colour beside the depth."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from cedrnav_core import InputError, Navigator, Robot
from cedrnav_core.sensing.messages import seconds
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.body import camera_of
from cedrnav_core.visual.extra import needs_extra
from cedrnav_core.visual.model.format import is_visual_model
from cedrnav_ros.pilot.settings import Settings
from cedrnav_ros.wiring import Inbox


def is_visual(settings: Settings) -> bool:
    return is_visual_model(Path(settings.policy).expanduser())


def visual_navigator(settings: Settings) -> Navigator:
    if not settings.robot:
        raise InputError("parameter robot: is missing; a visual model serves any body, so name one")
    with needs_extra():
        import torch

        from cedrnav_core.visual.driving.navigator import VisualNavigator
    torch.set_num_threads(1)  # quick enough, and more crawl when the machine is busy
    return VisualNavigator.open(settings.policy, settings.robot)


class ColourFeed:
    """Images that come between two uses are never read."""

    def __init__(self, node: Node, settings: Settings, robot: Robot) -> None:
        with needs_extra():
            from cedrnav_core.visual.images import colour_of
        self._decode, self._camera = colour_of, camera_of(robot)[0]
        kind = CompressedImage if settings.colour_topic.endswith("/compressed") else Image
        self._inbox = Inbox(node, kind, settings.colour_topic)
        self._timeout_s = settings.input_timeout
        self._pixels: Array | None = None

    def add_to(self, readings: dict[str, Any], t: float) -> None:
        if self._inbox.refresh():
            self._pixels = None
        try:
            if (message := self._inbox.newest) is None:
                raise Untrusted("no message yet")
            if (age_s := abs(t - seconds(message.header.stamp))) > self._timeout_s:
                raise Untrusted(f"the last message is stamped {age_s:,.1f} s from now")
            if self._pixels is None:
                self._pixels = self._decode(message)
        except Untrusted as error:
            raise Untrusted(f"{self._inbox.topic}: {error}") from error
        readings[self._camera] = replace(readings[self._camera], colour=self._pixels)
