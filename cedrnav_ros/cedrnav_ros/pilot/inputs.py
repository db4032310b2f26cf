"""Everything that the navigator is given, and whether it can be trusted right now."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from cedrnav_core import Robot
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.support.errors import InputError, suggest
from cedrnav_ros.pilot.feeds import Feed
from cedrnav_ros.pilot.frames import Frames
from cedrnav_ros.pilot.settings import Settings
from cedrnav_ros.pilot.visual import ColourFeed, is_visual

_CLOCK_JUMP_S = 1.0


class Inputs:
    def __init__(
        self, node: Node, settings: Settings, robot: Robot, on_reading: Callable[[], None]
    ) -> None:
        sensors, tracked = robot.sensors_by_name, settings.odometry_sensor
        if tracked and tracked not in sensors:
            raise InputError(
                f"parameter odometry_sensor: no such sensor; {suggest(tracked, sensors)}"
            )
        self._node, self._timeout_s = node, settings.input_timeout
        self.frames = Frames(node, settings, sensors[tracked].mount if tracked else None)
        mounts = self.frames if settings.mounts_from_tf else None
        self.feeds = {
            name: Feed(node, sensor, mounts, "" if index else settings.head_pose_topic, on_reading)
            for index, (name, sensor) in enumerate(sensors.items())
        }
        self._colour = ColourFeed(node, settings, robot) if is_visual(settings) else None
        self._clock_s, self._ticked_s, self._searched_s = self.now_s(), time.monotonic(), 0.0

    def now_s(self) -> float:
        return float(self._node.get_clock().now().nanoseconds * 1e-9)

    def gather(self) -> dict[str, Any]:
        """The arguments of `Navigator.check`. Raises `Untrusted`, naming the topic at fault."""
        t = self._checked_clock()
        for feed in self.feeds.values():
            age_s = (
                t - feed.reading.stamp if feed.reading and feed.reading.stamp is not None else 0.0
            )
            if feed.problem or abs(age_s) > self._timeout_s:
                self._search_for_clouds()
                raise Untrusted(f"{feed.topic}: {feed.problem or _lateness(age_s)}")
        pose, velocity, stamp = self.frames.state()
        if abs(t - stamp) > self._timeout_s:
            raise Untrusted(f"{self.frames.topic}: {_lateness(t - stamp)}")
        scan = {name: feed.reading for name, feed in self.feeds.items()}
        if self._colour:
            self._colour.add_to(scan, t)
        return {"t": t, "scan": scan, "pose": pose, "velocity": velocity, "pose_stamp": stamp}

    def with_topics(self, reason: str) -> str:
        """The core names a sensor; ROS users know its topic."""
        name, _, rest = reason.partition(": ")
        topics = {"pose": self.frames.topic} | {key: feed.topic for key, feed in self.feeds.items()}
        return f"{topics[name]}: {rest}" if name in topics else reason

    def _checked_clock(self) -> float:
        t, steady_s = self.now_s(), time.monotonic()
        advanced_s, waited_s = t - self._clock_s, steady_s - self._ticked_s
        if advanced_s == 0 and waited_s > self._timeout_s:
            raise Untrusted("/clock: has stopped; check use_sim_time")
        if advanced_s:
            self._clock_s, self._ticked_s = t, steady_s
        if advanced_s < 0:
            self.frames.forget()
        if advanced_s < 0 or advanced_s > 20 * waited_s + _CLOCK_JUMP_S:
            raise Untrusted(f"the clock jumped by {advanced_s:+.1f} s")
        return t

    def _search_for_clouds(self) -> None:
        if time.monotonic() - self._searched_s > 0.25:
            self._searched_s = time.monotonic()
            for feed in self.feeds.values():
                feed.find_cloud()


def _lateness(age_s: float) -> str:
    when = "past" if age_s > 0 else "future"
    return f"the last message is stamped {abs(age_s):,.1f} s in the {when}"
