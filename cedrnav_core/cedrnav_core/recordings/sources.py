"""Where in a bag the robot's odometry, sensors, commands and goals are."""

import math
import struct
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from rosbags.highlevel import AnyReaderError

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Mount, Sensor
from cedrnav_core.recordings import topics
from cedrnav_core.recordings.columns import Alike
from cedrnav_core.recordings.opening import OpenBag, Record, brief
from cedrnav_core.recordings.recording import Choices
from cedrnav_core.recordings.transforms import Links, read_links, tf_topics, transform_between
from cedrnav_core.sensing import messages
from cedrnav_core.sensing.readings import Cloud, Reading, Untrusted
from cedrnav_core.support.errors import InputError

DAMAGE = (AnyReaderError, ValueError, LookupError, struct.error)
_FAST_LIO = ("camera_init", "body")


class OdometrySource(NamedTuple):
    topic: str
    frame: str
    base: str
    is_tf: bool = False
    tracked: Mount | None = None  # of the sensor that it follows, as FAST-LIO's does

    def __str__(self) -> str:
        return f"{self.topic}, {self.frame} to {self.base}" if self.is_tf else self.topic


class SensorSource(NamedTuple):
    name: str
    topic: str
    mount: Mount | None  # from TF
    convert: Callable[[Record], Reading]

    def reading(self, record: Record) -> Reading:
        try:
            return replace(self.convert(record), mount=self.mount)
        except DAMAGE as error:
            raise Untrusted(f"the message is damaged: {brief(error)}") from error


class Sources(NamedTuple):
    odometry: OdometrySource
    sensors: list[SensorSource]
    commands: str | None
    goals: str | None

    def names(self) -> dict[str, str]:
        optional = {"commands": self.commands or "none", "goals": self.goals or "none"}
        return {"odometry": str(self.odometry), **optional}


def find_sources(
    bag: OpenBag,
    robot: Robot,
    choices: Choices,
    links: Links,
    with_scans: bool = True,
    needs_odometry: bool = True,
) -> Sources:
    read_links(bag, links)
    sensors = robot.sensors_by_name if with_scans else {}
    found = {
        name: topics.choose_sensor_topic(bag.types, sensor, None if index else choices.scan_topic)
        for index, (name, sensor) in enumerate(sensors.items())
    }
    odometry = _odometry(bag, robot, choices, links)
    if odometry is None and not needs_odometry:
        odometry = OdometrySource("none", "odom", "base_link")
    needs = [f"topic for the sensor '{name}'" for name, topic in found.items() if topic is None]
    if needs or odometry is None:
        raise InputError(
            f"has no {' and no '.join(needs + ['odometry'] * (odometry is None))}; "
            "record a drive with the sensor's topic, /odom, /tf and /tf_static"
        )
    # FAST-LIO's frames start at the lidar, so they say nothing of where that is on the robot.
    mounts = {} if choices.yaml_mount or odometry.tracked else links
    base, twists = odometry.base or "base_link", {"Twist", "TwistStamped"}
    return Sources(
        odometry,
        [
            _sensor(bag, name, sensors[name], topic, mounts, base)
            for name, topic in found.items()
            if topic
        ],
        topics.choose(bag.types, twists, "cmd_vel", choices.command_topic, "--command-topic", True),
        topics.choose(bag.types, {"PoseStamped"}, "goal", choices.goal_topic, "--goal-topic", True),
    )


def _odometry(bag: OpenBag, robot: Robot, choices: Choices, links: Links) -> OdometrySource | None:
    if topic := topics.choose(bag.types, {"Odometry"}, "odom", choices.odom_topic, "--odom-topic"):
        first = bag.first(topic)
        found = OdometrySource(
            topic, first.header.frame_id.lstrip("/"), first.child_frame_id.lstrip("/")
        )
    else:
        moving = [
            OdometrySource(topic, parent, child, is_tf=True)
            for topic in tf_topics(bag)
            for child, (parent, _) in links.items()
            if ("odom" in parent and "odom" not in child) or (parent, child) == _FAST_LIO
        ]
        if not moving:
            return None
        found = max(moving, key=lambda source: "base" in source.base)
    is_fast_lio = (found.frame, found.base) == _FAST_LIO
    return found._replace(tracked=robot.sensors[0].mount if is_fast_lio else None)


def _sensor(
    bag: OpenBag, name: str, sensor: Sensor, topic: str, links: Links, base: str
) -> SensorSource:
    frame, kind = _frame_of(bag, topic), topics.SENSOR_TYPES[bag.types[topic]]
    matrix = None if frame == base else transform_between(links, base, frame)
    mount = None if matrix is None else messages.sensor_mount(matrix, base, kind, sensor.z)
    if mount and abs(math.remainder(mount.yaw - sensor.yaw, math.tau)) > 0.2:
        bag.warn(f"TF and the YAML give {topic} different yaws; TF's is used")
    return SensorSource(name, topic, mount, _converter(bag, topic))


def _frame_of(bag: OpenBag, topic: str) -> str:
    """From the bytes, since Humble's bags do not define a vendor's types."""
    for _, _, raw in bag.records([topic]):
        try:
            return Alike([raw], bag.is_ros2).frame()
        except DAMAGE:
            continue
    raise InputError(f"no message on {topic} can be read; copy the bag again")


def _converter(bag: OpenBag, topic: str) -> Callable[[Record], Reading]:
    def livox_in_ros1(record: Record) -> Cloud:
        cloud = bag.decode(record)
        return Cloud([(p.x, p.y, p.z) for p in cloud.points], messages.seconds(cloud.header.stamp))

    if bag.types[topic] == "Image":
        info = bag.first(topics.choose_camera_info(bag.types, topic))
        return lambda record: messages.depth_of(bag.decode(record), info)
    if bag.types[topic] == "CustomMsg":
        return (lambda record: messages.livox_cloud_of(record[2])) if bag.is_ros2 else livox_in_ros1
    if bag.types[topic] == "PointCloud2":
        return lambda record: messages.cloud_of(bag.decode(record))
    return lambda record: messages.scan_of(bag.decode(record))
