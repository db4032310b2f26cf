"""A Jackal in gz-sim, stepped in lockstep, so that a busy machine adds no delay."""

import math
import queue
import tempfile
from pathlib import Path
from typing import Any

import gz.math
import jinja2
import numpy as np
from gz.msgs.contacts_pb2 import Contacts
from gz.msgs.laserscan_pb2 import LaserScan
from gz.msgs.twist_pb2 import Twist as TwistMessage
from gz.sim import Joint, Link, Model, TestFixture, World, world_entity
from gz.transport import Node

from cedrnav_core import Scan
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S
from cedrnav_core.geometry.planar import Pose, Twist
from cedrnav_core.sim.tasks import Task

PHYSICS_STEP_S = 0.002
_STEPS_PER_ODOMETRY = 5
_WHEEL_RADIUS_M = 0.098
_WHEELS = ("front_left", "rear_left", "front_right", "rear_right")
_PATIENCE_S = 120


class Jackal:
    """Odometry adds up wheel speed along the gyro's heading, as on the real one, so it slips."""

    def __init__(self, task: Task) -> None:
        self.t, self.touched = 0.0, False
        self.pose: Pose = task.start
        self.odometry: Pose = task.start
        self.velocity: Twist = (0.0, 0.0)
        self._scans: queue.Queue[Any] = queue.Queue()
        self._delivered: queue.Queue[Any] = queue.Queue()
        self._chassis = None
        self._node = Node()
        self._node.subscribe(LaserScan, "/scan", self._scans.put)
        self._node.subscribe(Contacts, "/contacts", self._on_contacts)
        self._commands = self._node.advertise("/cmd_vel", TwistMessage)
        self._node.subscribe(TwistMessage, "/cmd_vel", self._delivered.put)
        gz.math.Rand.seed(1)  # of the range noise
        template = jinja2.Template((Path(__file__).parent / "world.sdf").read_text())
        with tempfile.NamedTemporaryFile("w", suffix=".sdf") as file:
            template.stream(
                cylinders=task.world.shapes[:, [0, 1, 4]].tolist(),
                start=task.start,
                physics_step_s=PHYSICS_STEP_S,
                scan_hz=1 / CONTROL_PERIOD_S,
            ).dump(file)
            file.flush()
            self._fixture = TestFixture(file.name)
        self._fixture.on_pre_update(self._before_physics)
        self._fixture.on_post_update(self._after_physics)
        self._fixture.finalize()

    def advance(self, duration_s: float) -> None:
        self._fixture.server().run(True, round(duration_s / PHYSICS_STEP_S), False)

    def send(self, command: Twist) -> None:
        message = TwistMessage()
        message.linear.x, message.angular.z = command
        self._commands.publish(message)
        self._delivered.get(timeout=_PATIENCE_S)

    def scan(self) -> Scan:
        """Waits for the scan of this very moment."""
        while True:
            message = self._scans.get(timeout=_PATIENCE_S)
            if message.header.stamp.sec + message.header.stamp.nsec / 1e9 > self.t - 0.0025:
                break
        return Scan(
            np.array(message.ranges),
            message.angle_min,
            message.angle_step,
            message.range_min,
            message.range_max,
        )

    def close(self) -> None:
        """Or a last scan may arrive while Python shuts down."""
        for topic in self._node.subscribed_topics():
            self._node.unsubscribe(topic)

    def _on_contacts(self, message: Contacts) -> None:
        self.touched |= any(
            "jackal" in c.collision1.name + c.collision2.name for c in message.contact
        )

    def _before_physics(self, info: Any, entities: Any) -> None:
        if self._chassis is None:
            model = Model(World(world_entity(entities)).model_by_name(entities, "jackal"))
            self._chassis = Link(model.link_by_name(entities, "chassis"))
            self._chassis.enable_velocity_checks(entities, True)
            self._axles = [Joint(model.joint_by_name(entities, f"{w}_axle")) for w in _WHEELS]
            for axle in self._axles:
                axle.enable_velocity_check(entities, True)

    def _after_physics(self, info: Any, entities: Any) -> None:
        self.t = info.sim_time.total_seconds()
        if info.iterations % _STEPS_PER_ODOMETRY:
            return
        pose = self._chassis.world_pose(entities)
        self.pose = (pose.x(), pose.y(), pose.yaw())
        v = _WHEEL_RADIUS_M * sum(axle.velocity(entities)[0] for axle in self._axles) / 4
        self.velocity = (v, self._chassis.world_angular_velocity(entities).z())
        (x, y, _), yaw, travel_m = (
            self.odometry,
            pose.yaw(),
            v * _STEPS_PER_ODOMETRY * PHYSICS_STEP_S,
        )
        self.odometry = (x + travel_m * math.cos(yaw), y + travel_m * math.sin(yaw), yaw)
