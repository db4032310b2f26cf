"""Everything that the navigator is given, and whether it can be trusted right now."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from cedrnav_core import Command, Navigator, Status
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.support.errors import InputError, suggest
from cedrnav_ros.pilot.feeds import Feed
from cedrnav_ros.pilot.frames import Frames
from cedrnav_ros.pilot.mounting import Mounting
from cedrnav_ros.pilot.settings import Settings
from cedrnav_ros.pilot.visual import ColourFeed, is_visual
from cedrnav_ros.running import now_s

_CLOCK_JUMP_S = 1.0


class Inputs:
    def __init__(
        self, node: Node, settings: Settings, navigator: Navigator, on_reading: Callable[[], None]
    ) -> None:
        robot = navigator.robot
        sensors, tracked = robot.sensors_by_name, settings.odometry_sensor
        if tracked and tracked not in sensors:
            raise InputError(
                f"parameter odometry_sensor: no such sensor; {suggest(tracked, sensors)}"
            )
        self._node, self._timeout_s = node, settings.input_timeout
        self.frames = Frames(node, settings, sensors[tracked].mount if tracked else None)
        self._feeds: dict[str, Feed] = {}
        for name, sensor in sensors.items():
            frames = self.frames if settings.mounts_from_tf else None
            head_topic = "" if self._feeds else settings.head_pose_topic
            # What was seen through the YAML's mount may be misplaced, once TF gives another.
            mounting = Mounting(node, sensor, frames, head_topic, navigator.forget)
            self._feeds[name] = Feed(node, sensor, mounting, on_reading)
        self._colour = ColourFeed(node, settings, robot) if is_visual(settings) else None
        self._clock_s, self._ticked_s, self._searched_s = now_s(node), time.monotonic(), 0.0

    def gather(self) -> dict[str, Any]:
        """The arguments of `Navigator.check`. Raises `Untrusted`, naming the topic at fault."""
        self.frames.refresh()
        t = self._checked_clock()
        for feed in self._feeds.values():
            age_s = (
                t - feed.reading.stamp if feed.reading and feed.reading.stamp is not None else 0.0
            )
            if feed.problem or abs(age_s) > self._timeout_s:
                self._search_for_publishers()
                raise Untrusted(f"{feed.topic}: {feed.problem or _lateness(age_s)}")
        pose, velocity, stamp = self.frames.state()
        if abs(t - stamp) > self._timeout_s:
            raise Untrusted(f"{self.frames.topic}: {_lateness(t - stamp)}")
        scan = {name: feed.reading for name, feed in self._feeds.items()}
        if self._colour:
            self._colour.add_to(scan, t)
        return {"t": t, "scan": scan, "pose": pose, "velocity": velocity, "pose_stamp": stamp}

    def raise_fault(self, command: Command | None) -> None:
        """The core names a sensor; ROS users know its topic."""
        if command and command.status == Status.FAULT:
            name, _, rest = command.reason.partition(": ")
            topics = {"pose": self.frames.topic} | {
                k: feed.topic for k, feed in self._feeds.items()
            }
            raise Untrusted(f"{topics[name]}: {rest}" if name in topics else command.reason)

    def _checked_clock(self) -> float:
        t, steady_s = now_s(self._node), time.monotonic()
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

    def _search_for_publishers(self) -> None:
        if time.monotonic() - self._searched_s > 0.25:
            self._searched_s = time.monotonic()
            for feed in self._feeds.values():
                feed.match_publisher()


def _lateness(age_s: float) -> str:
    when = "past" if age_s > 0 else "future"
    return f"the last message is stamped {abs(age_s):,.1f} s in the {when}"
