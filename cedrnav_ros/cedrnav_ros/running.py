"""Running a node so that it always gets to stop the robot."""

import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import NameValidationException
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from cedrnav_core.support.errors import InputError

_DELIVERY_S = 0.3
_REFUSALS = (InputError, NameValidationException, rcl.RCLError, rcl.UnknownROSArgsError)


class Program(Protocol):
    node: Node

    def halt(self, reason: str) -> None:
        """Stop the robot after an error, and carry on."""

    def close(self, reason: str) -> None:
        """Stop it for good."""


def run(build: Callable[[], Program]) -> int:
    signals: list[str] = []
    executor: Any = None

    def on_signal(number: int, _: Any) -> None:
        signals.append(signal.Signals(number).name)
        if executor is None and len(signals) == 1:  # it may be compiling, and nothing moves yet
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, on_signal)
    try:
        # Rclpy's own handlers shut the context down first, after which no stop can be published.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        program = build()
        executor = SingleThreadedExecutor()
    except _REFUSALS as error:
        print(f"cedrnav: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 0
    executor.add_node(program.node)

    def spin() -> None:
        try:
            executor.spin_once(timeout_sec=0.1)
        except Exception as error:
            program.node.get_logger().error(traceback.format_exc(), throttle_duration_sec=1.0)
            program.halt(f"internal error: {error!r}")

    while not signals:
        spin()
    program.close(f"shutting down on {signals[0]}")
    deadline_s = time.monotonic() + _DELIVERY_S
    while time.monotonic() < deadline_s:  # lets the stop and the action results go out
        spin()
    rclpy.shutdown()
    return 0


def steady_timer(node: Node, period_s: float, callback: Callable[[], None]) -> None:
    """One that goes on when ROS time stops, or when the system's clock is set back."""
    node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def now_s(node: Node) -> float:
    return float(node.get_clock().now().nanoseconds * 1e-9)


def home() -> Path:
    return Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser() / "cedrnav"
