"""Each vendor's base: how it takes and keeps commands, and how it reports its pose."""

import json
import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from geometry_msgs.msg import Pose as PoseMessage
from rclpy.node import Node

from cedrnav_core import Robot
from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.geometry.planar import Pose, Twist
from cedrnav_ros.bridges import go2, k1, kobuki
from cedrnav_ros.odometry_out import OdometryOut
from cedrnav_ros.packages import required
from cedrnav_ros.poses import flat_pose, pose_of
from cedrnav_ros.sim import messages
from cedrnav_ros.spatial import matrix_of_mount, matrix_of_pose, pose_of_matrix
from cedrnav_ros.topics import LEVEL_FRAME
from cedrnav_ros.velocity import STOP, subscribe_to_velocity

Obey = Callable[[Twist], None]
Drivers = dict[str, Callable[[Node, Sensor], messages.Publish]]


class Generic:
    command_topic, keeps_command_s, odometry_hz, sensor_hz = "cmd_vel", math.inf, 40, 10
    fixed_frame = "odom"
    drivers: ClassVar[Drivers] = {
        "laser": messages.laser,
        "cloud": messages.cloud,
        "depth": messages.depth,
    }

    def __init__(self, node: Node, robot: Robot, obey: Obey, stamped: bool) -> None:
        subscribe_to_velocity(
            node, self.command_topic, stamped and self.command_topic == "cmd_vel", obey
        )
        self._odometry = OdometryOut(node, "odom", "odom", "base_footprint")

    def report(self, pose: Pose, velocity: Twist, stamp: Any) -> None:
        self._odometry.publish(flat_pose(*pose), stamp, velocity)


class Kobuki(Generic):
    command_topic, keeps_command_s, sensor_hz = kobuki.COMMAND_TOPIC, 0.6, 40
    drivers: ClassVar[Drivers] = Generic.drivers | {"laser": messages.hokuyo}


class Go2(Generic):
    """With FAST-LIO's odometry: of the tilted lidar, from where it started, with no twist."""

    keeps_command_s, odometry_hz, fixed_frame = 1.0, 10, LEVEL_FRAME
    drivers: ClassVar[Drivers] = Generic.drivers | {"cloud": messages.livox}

    def __init__(self, node: Node, robot: Robot, obey: Obey, stamped: bool) -> None:
        def receive(request: Any) -> None:
            if request.header.identity.api_id == go2.MOVE:
                move = json.loads(request.parameter)
                obey((move["x"], move["z"]))
            elif request.header.identity.api_id == go2.STOP_MOVE:
                obey(STOP)

        node.create_subscription(
            required("unitree_api.msg").Request, go2.REQUEST_TOPIC, receive, 10
        )
        self._odometry = OdometryOut(node, "Odometry", "camera_init", "body")
        self._mount = matrix_of_mount(robot.sensors[0].mount)

    def report(self, pose: Pose, velocity: Twist, stamp: Any) -> None:
        tracked = np.linalg.solve(self._mount, matrix_of_pose(*pose) @ self._mount)
        self._odometry.publish(pose_of_matrix(tracked), stamp)


class K1(Generic):
    drivers: ClassVar[Drivers] = Generic.drivers | {"depth": messages.booster_depth}

    def __init__(self, node: Node, robot: Robot, obey: Obey, stamped: bool) -> None:
        def serve(request: Any, response: Any) -> Any:
            if request.msg.api_id == k1.MOVE:
                move = json.loads(request.msg.body)
                obey((move["vx"], move["vyaw"]))
            return response

        node.create_service(required("booster_interface.srv").RpcService, k1.SERVICE, serve)
        self._message = required("booster_interface.msg").Odometer
        self._odometer = node.create_publisher(self._message, k1.ODOMETER_TOPIC, 10)
        head = node.create_publisher(PoseMessage, "head_pose", 10)
        pose = pose_of(robot.sensors[0].mount)
        node.create_timer(0.1, lambda: head.publish(pose))

    def report(self, pose: Pose, velocity: Twist, stamp: Any) -> None:
        x, y = (metres / k1.ODOMETER_SCALE for metres in pose[:2])
        self._odometer.publish(self._message(x=x, y=y, theta=math.remainder(pose[2], math.tau)))


BASES: dict[str, type[Generic]] = {"generic": Generic, "turtlebot2": Kobuki, "go2": Go2, "k1": K1}
