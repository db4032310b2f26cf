"""What the node says of itself: its status, its log and its diagnostics."""

import re

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from cedrnav_core import Navigator
from cedrnav_msgs.msg import Status
from cedrnav_ros.pilot.holds import LATCHED

_DIAGNOSE_EVERY, _REMIND_EVERY = 5, 50
_SHADOW = "shadow mode: nothing is sent to the base"
_LEVELS = {
    Status.FAULT: DiagnosticStatus.ERROR,
    Status.BLOCKED: DiagnosticStatus.WARN,
    Status.PAUSED: DiagnosticStatus.WARN,
}


class Reports:
    def __init__(self, node: Node, navigator: Navigator, is_shadow: bool) -> None:
        self._node, self._navigator, self._mode = node, navigator, _SHADOW * is_shadow
        self._count, self._last_state, self._cautioned = 0, "", dict[str, int]()
        self._status = node.create_publisher(Status, "~/status", LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        if is_shadow:
            node.get_logger().warning(_SHADOW)

    def publish(self, status: Status, warning: str, speed_limit: float | None) -> None:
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
            self._diagnose(status, text, warning or self._mode, speed_limit)

    def _log_new_cautions(self) -> None:
        for caution in self._navigator.cautions:
            kind = re.sub(r"[\d.]", "", caution)  # its figures wander
            if self._count - self._cautioned.get(kind, -_REMIND_EVERY) >= _REMIND_EVERY:
                self._node.get_logger().warning(f"slowed, as {caution}")
            self._cautioned[kind] = self._count

    def _diagnose(self, status: Status, text: str, warning: str, speed_limit: float | None) -> None:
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
