"""Running a node so that it always gets to stop the robot."""

import importlib
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Protocol

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from cedrnav_core.support.errors import InputError

_DELIVERY_S = 0.3


class Program(Protocol):
    node: Node

    def halt(self, reason: str) -> None: ...


def run(build: Callable[[], Program]) -> int:
    # Rclpy's own handlers shut the context down first, after which no stop can be published.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: signals.append(received))
    try:
        program = build()
    except InputError as error:
        print(f"cedrnav: {error}", file=sys.stderr)
        return 2
    executor = SingleThreadedExecutor()
    executor.add_node(program.node)

    def spin() -> None:
        try:
            executor.spin_once(timeout_sec=0.1)
        except Exception as error:
            program.node.get_logger().error(traceback.format_exc(), throttle_duration_sec=1.0)
            program.halt(f"internal error: {error!r}")

    while not signals:
        spin()
    program.halt(f"shutting down on {signal.Signals(signals[0]).name}")
    deadline_s = time.monotonic() + _DELIVERY_S
    while time.monotonic() < deadline_s:  # lets the stop and the action results go out
        spin()
    rclpy.shutdown()
    return 0


def home() -> Path:
    return Path(os.environ.get("ROS_HOME") or Path.home() / ".ros") / "cedrnav"


def optional(module: str) -> ModuleType | None:
    try:
        return importlib.import_module(module)
    except ImportError:
        return None


def vendor(module: str) -> ModuleType:
    if (found := optional(module)) is None:
        package = module.split(".")[0]
        raise InputError(
            f"the message package {package} is missing; build and source the vendor's, or for "
            f"simulation only, `colcon build --base-paths tests/ros/fixtures/{package}`"
        )
    return found
