"""The installed programs as separate processes, and a client that talks to them over DDS."""

import json
import math
import os
import signal
import subprocess
import tempfile
import time
import uuid
from array import array
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import rclpy
from ament_index_python.packages import get_package_prefix
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from cedrnav_msgs.action import Drive
from cedrnav_msgs.msg import Status
from cedrnav_ros.poses import flat_pose, transform_of
from cedrnav_ros.profiles import OWN_TF, processes

PROGRAMS = Path(get_package_prefix("cedrnav_ros")) / "lib" / "cedrnav_ros"
FIRST_START_S = 240  # the first one compiles
needs_tf = pytest.mark.skipif(not find_spec("tf2_ros"), reason="needs tf2_ros")


def pose(x, y, yaw=0.0, frame="odom"):
    stamped = PoseStamped(pose=flat_pose(x, y, yaw))
    stamped.header.frame_id = frame
    return stamped


class Stack:
    """Each has a namespace of its own. Use it in a `with` block, which ends what it started."""

    def __init__(self, pilot="cedrnav", stamped=False):
        if not rclpy.ok():
            rclpy.init()
        self.namespace, self.pilot = f"/n{uuid.uuid4().hex[:8]}", pilot
        remap_tf = ["--ros-args", "-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
        self.node = rclpy.create_node("client", namespace=self.namespace, cli_args=remap_tf)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.folder, self.processes = tempfile.TemporaryDirectory(), {}
        self.statuses = self.record(Status, f"{pilot}/status")
        self.commands = self.record(TwistStamped if stamped else Twist, "cmd_vel")
        self.drive = ActionClient(self.node, Drive, f"{pilot}/drive")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        running = [process for process in self.processes.values() if process.poll() is None]
        for process in running:
            process.send_signal(signal.SIGINT)
        for process in running:
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
        print(self.log())
        self.executor.shutdown()
        self.drive.destroy()
        self.node.destroy_node()
        self.folder.cleanup()

    def spawn(self, name, command, **environment):
        with (Path(self.folder.name) / "output.txt").open("a") as log:
            environment = os.environ | {"ROS_HOME": self.folder.name} | environment
            self.processes[name] = subprocess.Popen(
                command, stdout=log, stderr=log, env=environment
            )
        return self.processes[name]

    def start(self, executable, parameters, remappings=OWN_TF):
        file = Path(self.folder.name) / f"{executable}.yaml"
        file.write_text(json.dumps({"/**": {"ros__parameters": parameters}}))
        rules = [
            word
            for old, new in [("__ns", self.namespace), *remappings]
            for word in ("-r", f"{old}:={new}")
        ]
        return self.spawn(
            executable, [PROGRAMS / executable, "--ros-args", "--params-file", file, *rules]
        )

    def launch(self, profile, extra=None, **arguments):
        for executable, parameters, remappings in processes(profile, arguments):
            self.start(executable, parameters | (extra or {}).get(executable, {}), remappings)

    def broadcast(self, place, parent="map", child="odom", ahead_s=0.0):
        """Keeps sending `place`, a list of x, y and yaw that the test may change."""
        from tf2_ros import TransformBroadcaster

        send = TransformBroadcaster(self.node).sendTransform
        return self.node.create_timer(
            0.1,
            lambda: send(
                transform_of(flat_pose(*place), stamp(time.time() + ahead_s), parent, child)
            ),
        )

    def log(self):
        file = Path(self.folder.name) / "output.txt"
        return file.read_text() if file.exists() else ""

    def record(self, message_type, topic, qos=100):
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def wait(self, condition, timeout_s=30):
        deadline_s = time.monotonic() + timeout_s
        while not (result := condition()):
            assert time.monotonic() < deadline_s, f"timed out; last status: {self.statuses[-1:]}"
            assert all((p.poll() or 0) <= 0 for p in self.processes.values()), "a program failed"
            self.executor.spin_once(timeout_sec=0.01)
        return result

    def until(self, state, reason="", timeout_s=30):
        """The next status with this state, and this in its reason."""
        seen = len(self.statuses)
        return self.wait(
            lambda: [s for s in self.statuses[seen:] if s.state == state and reason in s.reason],
            timeout_s,
        )[0]

    def cycles(self, count):
        seen = len(self.statuses)
        self.wait(lambda: len(self.statuses) >= seen + count, 30 + count)

    def result_of(self, future, timeout_s=30):
        self.wait(future.done, timeout_s)
        return future.result()

    def publish(self, topic, message, qos=10, listeners=1):
        publisher = self.node.create_publisher(type(message), topic, qos)
        self.wait(lambda: publisher.get_subscription_count() >= listeners)
        self.cycles(2)  # the other side matches a moment later
        publisher.publish(message)

    def call(self, service, name, request=None):
        client = self.node.create_client(service, name)
        self.wait(client.service_is_ready)
        response = self.result_of(client.call_async(request or service.Request()))
        self.node.destroy_client(client)
        return response

    def send(self, goal, client=None, feedback=None):
        client = client or self.drive
        self.wait(client.server_is_ready)
        note = None if feedback is None else lambda message: feedback.append(message.feedback)
        return self.result_of(client.send_goal_async(goal, note))

    def finish(self, handle, timeout_s=120):
        return self.result_of(handle.get_result_async(), timeout_s)

    def speed(self):
        twist = getattr(self.commands[-1], "twist", self.commands[-1]) if self.commands else Twist()
        return abs(twist.linear.x) + abs(twist.angular.z)

    def set_off(self, x=3.0, y=0.0, frame="odom"):
        handle = self.send(Drive.Goal(poses=[pose(x, y, frame=frame)]))
        self.wait(self.speed)
        return handle


class Bench:
    """A robot on blocks, whose scan and odometry a test controls."""

    def __init__(self, stack, qos=qos_profile_sensor_data, hz=10):
        self.ranges, self.pose = np.full(720, 5.0, np.float32), (0.0, 0.0, 0.0)
        self.scans = self.odometry = True
        self.before_tick = lambda: None
        self.scan_age_s, self.now_s, self.scan_frame = 0.0, time.time, "laser"
        self.scan_out = stack.node.create_publisher(LaserScan, "scan", qos)
        self._odometry_out = stack.node.create_publisher(Odometry, "odom", qos)
        stack.node.create_timer(1 / hz, self.tick)

    def tick(self):
        self.before_tick()
        now_s = self.now_s()
        if self.odometry:
            odometry = Odometry(child_frame_id="base_link")
            odometry.header.stamp, odometry.header.frame_id = stamp(now_s), "odom"
            odometry.pose.pose = pose(*self.pose).pose
            self._odometry_out.publish(odometry)
        if self.scans:
            scan = LaserScan(
                angle_min=-math.pi, angle_increment=math.tau / 720, range_min=0.05, range_max=20.0
            )
            scan.header.stamp, scan.header.frame_id = (
                stamp(now_s - self.scan_age_s),
                self.scan_frame,
            )
            scan.ranges = array("f", self.ranges.tobytes())
            self.scan_out.publish(scan)


def stamp(seconds):
    return rclpy.time.Time(seconds=seconds).to_msg()
