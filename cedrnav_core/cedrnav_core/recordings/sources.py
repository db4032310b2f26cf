"""Where in a bag the robot's odometry, sensors, commands and goals are."""

from typing import NamedTuple

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.recordings import topics
from cedrnav_core.recordings.opening import OpenBag
from cedrnav_core.recordings.recording import Choices
from cedrnav_core.recordings.sensors import SensorSource, sensor_source
from cedrnav_core.recordings.transforms import Links, read_links, tf_topics
from cedrnav_core.support.errors import InputError

_FAST_LIO = ("camera_init", "body")


class OdometrySource(NamedTuple):
    topic: str
    frame: str
    base: str
    is_tf: bool = False
    tracked: Mount | None = None  # of the sensor that it follows, as FAST-LIO's does

    def __str__(self) -> str:
        return f"{self.topic}, {self.frame} to {self.base}" if self.is_tf else self.topic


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
    mounts = None if choices.yaml_mount or odometry.tracked else links
    base, twists = odometry.base or "base_link", {"Twist", "TwistStamped"}
    return Sources(
        odometry,
        [
            sensor_source(bag, name, sensors[name], topic, mounts, base)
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
            for child, (parent, *_) in links.items()
            if ("odom" in parent and "odom" not in child) or (parent, child) == _FAST_LIO
        ]
        if not moving:
            return None
        found = max(moving, key=lambda source: "base" in source.base)
    is_fast_lio = (found.frame, found.base) == _FAST_LIO
    return found._replace(tracked=robot.sensors[0].mount if is_fast_lio else None)
