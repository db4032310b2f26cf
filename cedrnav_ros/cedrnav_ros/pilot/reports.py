"""What the node says of itself: its status, its log and its diagnostics."""

import re

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

from cedrnav_msgs.msg import Status
from cedrnav_ros.pilot.errand import Errand
from cedrnav_ros.pilot.frames import Frames
from cedrnav_ros.pilot.loads import Loads
from cedrnav_ros.pilot.restrictions import SpeedLimit
from cedrnav_ros.wiring import LATCHED, publisher

_DIAGNOSE_EVERY, _REMIND_EVERY = 5, 50
_SHADOW = "shadow mode: nothing is sent to the base"
_LEVELS = {
    Status.FAULT: DiagnosticStatus.ERROR,
    Status.BLOCKED: DiagnosticStatus.WARN,
    Status.PAUSED: DiagnosticStatus.WARN,
}


class Reports:
    def __init__(
        self, node: Node, loads: Loads, frames: Frames, speed_limit: SpeedLimit, is_shadow: bool
    ) -> None:
        self._node, self._loads, self._navigator = node, loads, loads.navigator
        self._frames, self._speed_limit, self._mode = frames, speed_limit, _SHADOW * is_shadow
        self._count, self._last_state, self._cautioned = 0, "", dict[str, int]()
        self._status = publisher(node, Status, "~/status", LATCHED)
        self._diagnostics = publisher(node, DiagnosticArray, "/diagnostics")
        if is_shadow:
            node.get_logger().warning(_SHADOW)

    def header(self) -> Header:
        return Header(stamp=self._node.get_clock().now().to_msg(), frame_id=self._frames.base)

    def publish(self, state: str, reason: str, errand: Errand | None) -> None:
        name = self._loads.policy.robot.name if self._loads.policy else ""
        status = Status(header=self.header(), state=state, reason=reason, policy=name)
        if errand:
            errand.report(status, self._frames, self._navigator.goal_index)
        self._status.publish(status)
        changed, self._last_state = status.state != self._last_state, status.state
        self._count += 1
        text = f"{status.state}: {status.reason}" if status.reason else status.state
        if status.state in _LEVELS and (changed or self._count % _REMIND_EVERY == 0):
            self._node.get_logger().warning(text)
        elif changed:
            self._node.get_logger().info(text)
        if changed or self._count % _DIAGNOSE_EVERY == 0:
            self._log_new_cautions()
            self._diagnose(status, text)

    def _log_new_cautions(self) -> None:
        for caution in self._navigator.cautions:
            kind = re.sub(r"[\d.]", "", caution)  # its figures wander
            if self._count - self._cautioned.get(kind, -_REMIND_EVERY) >= _REMIND_EVERY:
                self._node.get_logger().warning(f"slowed, as {caution}")
            self._cautioned[kind] = self._count

    def _diagnose(self, status: Status, text: str) -> None:
        warning, speed_limit = self._loads.warning or self._mode, self._speed_limit.m_per_s
        cautions, measured = self._navigator.cautions, self._navigator.response._asdict()
        usual = DiagnosticStatus.WARN if warning or cautions else DiagnosticStatus.OK
        values = {"policy": status.policy, "warning": warning, "cautions": "; ".join(cautions)}
        values["speed_limit"] = "" if speed_limit is None else f"{speed_limit:.3g}"
        values |= {name: f"{value:.3g}" for name, value in measured.items()}
        entry = DiagnosticStatus(
            level=_LEVELS.get(status.state, usual),
            name=self._node.get_fully_qualified_name(),
            message=text,
            hardware_id="cedrnav",
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        self._diagnostics.publish(DiagnosticArray(header=status.header, status=[entry]))
