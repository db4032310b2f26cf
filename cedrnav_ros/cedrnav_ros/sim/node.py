"""The simulator node. Its odometry does not drift, as nothing localises it."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header, UInt32
from visualization_msgs.msg import Marker, MarkerArray

from cedrnav_core import Robot, load_robot
from cedrnav_core.evaluation.suites import REAL_NOISE, open_suite
from cedrnav_core.geometry.footprint import circle, outline
from cedrnav_core.geometry.planar import Twist, points_to_local, relative
from cedrnav_core.sim.simulation import Simulation
from cedrnav_core.sim.tasks import Task
from cedrnav_ros.drawing import marker
from cedrnav_ros.parameters import Parameters, declare
from cedrnav_ros.running import run, steady_timer
from cedrnav_ros.sim.bases import BASES
from cedrnav_ros.velocity import STOP
from cedrnav_ros.wiring import LATCHED

TICK_HZ = 40


class SimulatorSettings(Parameters):
    robot: str = "turtlebot2"
    """A robot YAML, or a shipped name."""
    base: Literal["generic", "turtlebot2", "go2", "k1"] = "generic"
    """Whose topics and message types to speak."""
    world: str = "robots"
    """A suite, a map_server YAML or a BARN checkout, as for `cedrnav eval`. Nothing in it moves."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Chooses the world and the start."""
    stamped_cmd_vel: bool = False
    """The generic base takes TwistStamped."""
    publish_clock: bool = False
    """Publish /clock, for nodes that run with use_sim_time."""


def task_for(robot: Robot, world: str, seed: int) -> Task:
    return open_suite(world, robot, 1, seed).task(0)


class Simulator:
    def __init__(self) -> None:
        self.node = node = Node("simulator")
        settings = declare(node, SimulatorSettings)
        robot = load_robot(settings.robot)
        self._task = task = task_for(robot, settings.world, settings.seed)
        # The YAML's latency is the longest; the messages' own travel makes up part of it.
        quicker = robot.model_copy(update={"latency": robot.latency / 2})
        noise, rng = replace(REAL_NOISE, drift_share=0.0), np.random.default_rng(settings.seed)
        self._simulation = Simulation(task.world, quicker, task.start, rng, noise, task.blocks)
        self._simulation.advance(0.01)  # loads the kernels before time starts to count
        self._simulation.sense()
        self._base = BASES[settings.base](node, robot, self._obey, settings.stamped_cmd_vel)
        self._drivers = {
            name: (self._base.drivers[sensor.type](node, sensor), sensor.frame or name)
            for name, sensor in robot.sensors_by_name.items()
        }
        self._clock = node.create_publisher(Clock, "/clock", 10) if settings.publish_clock else None
        self._contacts = node.create_publisher(UInt32, "~/contacts", LATCHED)
        self._contacts.publish(UInt32())
        node.create_publisher(MarkerArray, "~/world", LATCHED).publish(self._picture())
        self._ticks, self._expires_s = 0, math.inf
        self._ticked = node.get_clock().now()
        steady_timer(node, 1 / TICK_HZ, self._tick)

    def halt(self, reason: str) -> None:
        self._obey(STOP)

    close = halt

    def _obey(self, twist: Twist) -> None:
        self._simulation.send(twist)
        self._expires_s = self._simulation.t + self._base.keeps_command_s

    def _tick(self) -> None:
        simulation, now = self._simulation, self.node.get_clock().now()
        was_clear = simulation.gap_m > 0
        simulation.advance(min(max((now - self._ticked).nanoseconds * 1e-9, 1e-3), 0.5))
        self._ticked, self._ticks, stamp = now, self._ticks + 1, now.to_msg()
        if simulation.t > self._expires_s:
            self._obey(STOP)
        if was_clear and simulation.gap_m <= 0:
            self.node.get_logger().error("the robot touched something, and is stuck there")
            self._contacts.publish(UInt32(data=1))
        if self._clock:
            self._clock.publish(Clock(clock=stamp))
        if self._ticks % (TICK_HZ // self._base.odometry_hz) == 0:
            self._base.report(
                relative(self._task.start, simulation.pose), simulation.velocity, stamp
            )
        if self._ticks % (TICK_HZ // self._base.sensor_hz) == 0:
            for name, reading in simulation.sense().items():
                publish, frame = self._drivers[name]
                publish(reading, Header(stamp=stamp, frame_id=frame))

    def _picture(self) -> MarkerArray:
        shapes = self._task.world.shapes
        lines_m = [shapes[shapes[:, 4] == 0, :4].reshape(-1, 2)]
        for x, y, _, _, radius_m in shapes[shapes[:, 4] > 0].tolist():
            ring_m = outline(circle(radius_m))[::4] + np.array([x, y])
            lines_m.append(np.hstack([ring_m, np.roll(ring_m, -1, axis=0)]).reshape(-1, 2))
        points_m = points_to_local(self._task.start, np.concatenate(lines_m)).tolist()
        header = Header(frame_id=self._base.fixed_frame)
        return MarkerArray(
            markers=[
                marker(header, "world", Marker.LINE_LIST, points_m, 0.03, (0.8, 0.8, 0.8, 1.0))
            ]
        )


def main() -> int:
    return run(Simulator)
