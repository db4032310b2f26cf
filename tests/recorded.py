"""Simulated drives, written as a ROS 2 bag."""

import json
import math

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from cedrnav_core import load_robot
from cedrnav_core.demos.store import Steps, to_millimetres
from cedrnav_core.geometry.planar import to_local
from cedrnav_core.geometry.polar import polar_scan
from cedrnav_core.navigation.navigator import Navigator
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.sim import rooms
from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.sim.simulation import Simulation
from cedrnav_core.sim.tasks import room_task

STORE = get_typestore(Stores.ROS2_HUMBLE)
LASER = {"x": -0.12, "y": 0.05, "yaw": math.pi, "beams": 720}


def real_recordings(real_data):
    facts = json.loads((real_data / "recordings" / "facts.json").read_text())
    return {
        name: real_data / "recordings" / each["open"]
        for name, each in facts.get("recordings", facts).items()
    }


def message(kind, *fields):
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def header(t, frame):
    ns = round(t * 1e9)
    return message(
        "std_msgs/Header", message("builtin_interfaces/Time", ns // 10**9, ns % 10**9), frame
    )


def vector(x=0.0, y=0.0, z=0.0, kind="Vector3"):
    return message(f"geometry_msgs/{kind}", x, y, z)


def heading(yaw):
    return message("geometry_msgs/Quaternion", 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))


def link(t, parent, child, x=0.0, y=0.0, yaw=0.0, z=0.0, rotation=None):
    turned = message("geometry_msgs/Quaternion", *rotation) if rotation else heading(yaw)
    transform = message("geometry_msgs/Transform", vector(x, y, z), turned)
    stamped = message("geometry_msgs/TransformStamped", header(t, parent), child, transform)
    return message("tf2_msgs/TFMessage", [stamped])


def placed(x, y, yaw=0.0):
    return message("geometry_msgs/Pose", vector(x, y, kind="Point"), heading(yaw))


def twist(v=0.0, w=0.0):
    return message("geometry_msgs/Twist", vector(v), vector(z=w))


def odometry(t, pose, velocity=(0.0, 0.0), frames=("odom", "base_link")):
    parts = (
        message("geometry_msgs/PoseWithCovariance", placed(*pose), np.zeros(36)),
        message("geometry_msgs/TwistWithCovariance", twist(*velocity), np.zeros(36)),
    )
    return message("nav_msgs/Odometry", header(t, frames[0]), frames[1], *parts)


def laser_scan(t, scan, frame="laser"):
    angles = (scan.angle_min, math.pi, scan.angle_increment)
    limits = (0.0, 0.0, scan.range_min, scan.range_max)
    ranges = (np.asarray(scan.ranges, np.float32), np.empty(0, np.float32))
    return message("sensor_msgs/LaserScan", header(t, frame), *angles, *limits, *ranges)


class Bag:
    def __init__(self, path, mcap=False, t=1000.0):
        self.writer = Writer(
            path, version=8, storage_plugin=StoragePlugin.MCAP if mcap else StoragePlugin.SQLITE3
        )
        self.connections, self.t, self.clock_shift_s, self.period_s = {}, t, 0.0, 0.2

    def __enter__(self):
        self.writer.open()
        return self

    def __exit__(self, *_):
        self.writer.close()

    def write(self, topic, content, edit=bytes):
        kind = content.__msgtype__
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=STORE)
        self.write_bytes(topic, edit(bytes(STORE.serialize_cdr(content, kind))))

    def write_bytes(self, topic, raw):
        self.writer.write(self.connections[topic], round(self.t * 1e9), raw)

    def mount(self, x, y, yaw):
        self.write("/tf_static", link(0, "base_link", "laser", x, y, yaw))

    def tick(self, scan, pose, command=None):
        self.write("/odom", odometry(self.t + self.clock_shift_s, pose))
        self.write("/scan", laser_scan(self.t + self.clock_shift_s, scan))
        if command is not None:
            self.write("/cmd_vel", twist(*command))
        self.t += self.period_s


def record_drives(bag, count):
    """The source robot drives to goals that are not recorded. Returns what it saw and did."""
    source = load_robot("source")
    robot = source.model_copy(update={"sensors": (source.sensors[0].model_copy(update=LASER),)})
    navigator, episodes = Navigator(robot, MixturePolicy.load("source")), []
    bag.mount(LASER["x"], LASER["y"], LASER["yaw"])
    for index in range(count):
        rng = generator(Purpose.TRAINING, 77, index)
        task = room_task(rng, robot, rooms.CLUTTER_SIDE_IN_RADII)
        simulation, rows = Simulation(task.world, robot, task.start, rng), []
        navigator.reset()
        while simulation.t < 60:
            scan, pose = simulation.sense()["laser"], simulation.pose
            command = navigator.step(simulation.t, scan, pose, simulation.velocity, task.goal)
            bag.tick(scan, pose, command[:2])
            if command.status != "driving":
                break
            angles = LASER["yaw"] + scan.angle_min + scan.angle_increment * np.arange(720)
            points_m = scan.ranges[:, None] * np.c_[np.cos(angles), np.sin(angles)] + (
                LASER["x"],
                LASER["y"],
            )
            rows.append(
                (polar_scan(points_m), to_local(pose, *task.goal), simulation.velocity, command[:2])
            )
            simulation.send(command[:2])
            simulation.advance(0.2)
        scans_m, *others = (np.array(column, np.float32) for column in zip(*rows, strict=True))
        episodes.append(Steps(to_millimetres(scans_m), *others))
        bag.t += 5
    return episodes
