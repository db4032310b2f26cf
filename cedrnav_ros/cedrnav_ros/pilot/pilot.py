"""The control cycle: inputs and a goal to the navigator, its command to the base."""

import math
import time
from functools import partial

from rclpy.node import Node
from std_srvs.srv import Trigger

from cedrnav_core import Command, InputError
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_msgs.msg import Status
from cedrnav_ros.pilot.displays import Displays
from cedrnav_ros.pilot.errand import CANCELLED, Errand
from cedrnav_ros.pilot.holds import Holds
from cedrnav_ros.pilot.inputs import Inputs
from cedrnav_ros.pilot.loads import Loads
from cedrnav_ros.pilot.reports import Reports
from cedrnav_ros.pilot.restrictions import KeepOut, SpeedLimit
from cedrnav_ros.pilot.settings import Settings
from cedrnav_ros.pilot.wheel import Wheel
from cedrnav_ros.running import steady_timer
from cedrnav_ros.velocity import STOP, Twist, subscribe_to_velocity

_WATCHDOG_PERIOD_S = 0.08


class Pilot:
    def __init__(self, node: Node, settings: Settings) -> None:
        self.node, self.settings = node, settings
        self.errand: Errand | None = None
        self.is_active = True
        self._loads = Loads(node, settings, self._check)
        self.navigator, self._black_box = self._loads.navigator, self._loads.black_box
        self.inputs = Inputs(node, settings, self.navigator, self._check)
        self._holds, self._displays = Holds(node, self._hold), Displays(node)
        self._keep_out = KeepOut(node, settings, self.navigator)
        self._speed_limit = limit = SpeedLimit(node, settings, self.navigator)
        self._reports = Reports(node, self._loads, self.inputs.frames, limit, settings.shadow)
        self._wheel = Wheel(node, settings, self.navigator.robot.limits.drive())
        self._outcome = (Status.IDLE, "")
        self._cycled_s = self._trusted_s = -math.inf
        if not settings.shadow:
            stamped = settings.stamped_cmd_vel
            subscribe_to_velocity(node, "cmd_vel_teleop", stamped, self._teleoperate)
        node.create_service(Trigger, "~/clear_memory", self._clear_memory)
        if node.get_parameter("use_sim_time").value:
            node.create_timer(CONTROL_PERIOD_S, self._cycle)
        else:
            steady_timer(node, CONTROL_PERIOD_S, self._cycle)
        steady_timer(node, _WATCHDOG_PERIOD_S, self._watch)

    def start(self, errand: Errand) -> None:
        """A new errand takes over from the last without a stop between."""
        try:
            if not self.is_active:
                raise InputError("the node is not active")
            if self._holds.held - {"pause"}:
                raise InputError(self._holds.reason())
            if self._wheel.is_teleoperated:
                raise InputError("the robot is being teleoperated")
            self.inputs.frames.refresh()
            errand.place(self.inputs.frames, self.settings)
        except (InputError, Untrusted) as error:
            self.node.get_logger().error(f"goal refused: {error}")
            errand.finish(Status.FAULT, f"goal refused: {error}")
            if self.errand is None:
                self._outcome = (Status.IDLE, f"goal refused: {error}")
            return
        if self.errand:
            self.errand.finish(Status.IDLE, "pre-empted by a new goal")
        self.errand, self._trusted_s = errand, time.monotonic()

    def cancel(self, errand: Errand) -> None:
        if errand is self.errand:
            self.end(Status.IDLE, CANCELLED)

    def end(self, state: str, reason: str) -> None:
        """Stop, and end the errand if there is one."""
        if self.errand:
            self._stop(state, reason)
            self.errand.finish(state, reason)
            self.errand, self._outcome = None, (state, reason)

    def halt(self, reason: str) -> None:
        self.end(Status.FAULT, reason)
        self._black_box.incident(reason)

    def close(self, reason: str) -> None:
        self.end(Status.FAULT, reason)
        self.is_active = False
        self._wheel.send(STOP)

    def _cycle(self) -> None:
        self._cycled_s = time.monotonic()
        command: Command | None
        waiting = self._loads.reason_to_wait()
        waiting = self._holds.reason() or waiting
        try:
            inputs = self.inputs.gather()
            self._keep_out.place(self.inputs.frames)
            self._speed_limit.check()
            if self.errand and not waiting:
                command = self.navigator.step(
                    **inputs, goal=self.errand.mission(self.inputs.frames)
                )
            else:
                command = self.navigator.check(**inputs)
            self.inputs.raise_fault(command)
        except Untrusted as error:
            self._fault(str(error))
            return
        self._trusted_s = self._cycled_s
        if self.errand is None or waiting or command is None:
            self._stop(*((Status.PAUSED, waiting) if waiting else self._outcome))
        elif command.status == Status.DRIVING:
            self._wheel.send((command.v, command.w))
            self._follow_the_real_driver()
            self._reports.publish(
                Status.DRIVING, command.reason or self._loads.warning, self.errand
            )
        else:
            self.end(command.status.value, command.reason)
        self._displays.draw(
            self._reports.header(), self.navigator, inputs["pose"], self._wheel.is_moving
        )

    def _check(self) -> None:
        """Between cycles, each reading can stop the robot."""
        if not (self.errand and self._wheel.is_moving):
            return
        try:
            command = self.navigator.check(**self.inputs.gather())
            self.inputs.raise_fault(command)
        except Untrusted as error:
            self._fault(str(error))
            return
        if command:
            self._stop(Status.DRIVING, command.reason)

    def _watch(self) -> None:
        """Between readings, and while a simulated clock stands, it notices inputs that end."""
        try:
            self.inputs.gather()
        except Untrusted as error:
            cycle_is_late = time.monotonic() - self._cycled_s > 2 * CONTROL_PERIOD_S
            if (self.errand and self._wheel.is_moving) or cycle_is_late:
                self._fault(str(error))

    def _fault(self, reason: str) -> None:
        if self.errand and time.monotonic() - self._trusted_s > self.settings.fault_timeout:
            self.end(Status.FAULT, reason)
        else:
            self._stop(Status.FAULT, reason)
        self._black_box.fault(reason)

    def _hold(self, name: str) -> None:
        if name == "e_stop" and self._wheel.is_moving:
            self._wheel.send(STOP)
        if name == "pause":
            self._stop(Status.PAUSED, self._holds.reason())
        else:  # a release must never set the robot off by itself
            self.end(Status.IDLE, f"stopped by {name}")
            self._black_box.incident(f"stopped by {name}")

    def _teleoperate(self, twist: Twist) -> None:
        if "e_stop" not in self._holds.held and self.is_active and math.isfinite(sum(twist)):
            take_over = partial(self.end, Status.IDLE, "pre-empted by teleoperation")
            self._wheel.teleoperate(twist, self.errand is not None, take_over)

    def _stop(self, state: str, reason: str) -> None:
        """Without an errand, `cmd_vel` is left to others."""
        if self.errand:
            self._wheel.send(STOP)
            self.navigator.halted()
            self._follow_the_real_driver()
        self._reports.publish(state, reason, self.errand)

    def _follow_the_real_driver(self) -> None:
        """Or the navigator would judge the base by commands that never reached it."""
        if self.settings.shadow:
            self.navigator.overridden()

    def _clear_memory(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.navigator.forget()
        response.success = True
        return response
