"""Where the robot may go and how fast: Nav2's keep-out mask and speed limit."""

import math
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from cedrnav_core import InputError, KeepOutMask, Navigator
from cedrnav_core.sensing.messages import matrix_of, mount_of
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_ros.packages import optional
from cedrnav_ros.pilot.frames import Frames
from cedrnav_ros.pilot.settings import Settings
from cedrnav_ros.wiring import LATCHED, subscribe

_PROFILES = (LATCHED, 10)  # the first does not hear a volatile publisher
_INFO_TOPICS = ("keepout_costmap_filter_info", "costmap_filter_info")  # Nav2's two defaults
_KEEPOUT_FILTER = 0
_LETHAL = 100  # to Nav2, anything less is a cost and not a ban


class KeepOut:
    def __init__(self, node: Node, settings: Settings, navigator: Navigator) -> None:
        self._node, self._navigator, self._is_required = node, navigator, settings.require_keep_out
        self._grid: OccupancyGrid | None = None
        self._cells: np.ndarray[Any, Any] | None = None  # None if nothing is banned
        self._subscriptions: list[Any] = []
        self._subscribe(settings.keep_out_topic)
        if nav2 := optional("nav2_msgs.msg"):
            for topic in _INFO_TOPICS:
                subscribe(node, nav2.CostmapFilterInfo, topic, self._announced, LATCHED)

    def place(self, frames: Frames) -> None:
        """Move the mask to where localisation now has it. Raises `Untrusted` if that is unknown."""
        if self._grid is None:
            if self._is_required or self._node.count_publishers(self._topic):
                raise Untrusted(f"{self._topic}: no keep-out mask yet; is its server active?")
            return
        info, frame = self._grid.info, self._grid.header.frame_id.lstrip("/")
        try:
            if len(self._grid.data) != info.width * info.height:
                raise InputError(f"it has {len(self._grid.data):,} cells, not width × height")
            if self._cells is not None:
                corner = matrix_of(info.origin.position, info.origin.orientation)
                x, y, *_, yaw = mount_of(frames.level_from(frame) @ corner)
                self._navigator.set_keep_out(KeepOutMask(self._cells, info.resolution, (x, y, yaw)))
        except (InputError, Untrusted) as error:
            raise Untrusted(f"{self._topic}: the mask cannot be placed: {error}") from error

    def _announced(self, info: Any) -> None:
        if info.type == _KEEPOUT_FILTER:
            self._is_required = True
            if self._node.resolve_topic_name(info.filter_mask_topic) != self._topic:
                self._subscribe(info.filter_mask_topic)

    def _subscribe(self, topic: str) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        self._topic, self._grid = self._node.resolve_topic_name(topic), None
        self._subscriptions = [
            subscribe(self._node, OccupancyGrid, topic, self._receive, profile)
            for profile in _PROFILES
        ]

    def _receive(self, grid: OccupancyGrid) -> None:
        self._grid, shape = grid, (grid.info.height, grid.info.width)
        if len(grid.data) != math.prod(shape):
            return
        cells = np.asarray(grid.data).reshape(shape) >= _LETHAL
        if not (banned := np.count_nonzero(cells)):
            self._cells = None
            self._navigator.set_keep_out(None)
        elif self._cells is None or not np.array_equal(cells, self._cells):
            self._cells = cells
            self._node.get_logger().info(f"keeping out of {banned:,} cells of {self._topic}")


class SpeedLimit:
    def __init__(self, node: Node, settings: Settings, navigator: Navigator) -> None:
        self._node, self._navigator = node, navigator
        self._topic, self._problem = node.resolve_topic_name(settings.speed_limit_topic), ""
        self.m_per_s: float | None = None
        self._nav2 = optional("nav2_msgs.msg")
        if self._nav2:
            for profile in _PROFILES:
                subscribe(node, self._nav2.SpeedLimit, self._topic, self._receive, profile)

    def check(self) -> None:
        if not self._nav2 and self._node.count_publishers(self._topic):
            raise Untrusted(f"{self._topic}: cannot be read; install nav2_msgs")
        if self._problem:
            raise Untrusted(f"{self._topic}: {self._problem}")

    def _receive(self, message: Any) -> None:
        limit = message.speed_limit
        self._problem = "" if limit >= 0 else f"is {limit:g}; give a limit above 0, or 0 for none"
        if not self._problem:
            unit = self._navigator.robot.limits.v_max / 100 if message.percentage else 1.0
            self.m_per_s = limit * unit or None
            self._navigator.set_speed_limit(self.m_per_s)
