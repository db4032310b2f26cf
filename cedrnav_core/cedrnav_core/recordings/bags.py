"""ROS 1 and ROS 2 bags, read without ROS. Only the chosen topics are decoded."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Mount, Sensor
from cedrnav_core.navigation.odometry import planar_pose
from cedrnav_core.recordings import topics
from cedrnav_core.recordings.recording import Choices, Recording, ScanLog
from cedrnav_core.sensing import messages
from cedrnav_core.sensing.readings import Cloud, Reading, Untrusted
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.progress import progress

Handler = Callable[[Any, float], None]
_ADVICE = {
    ".bag": "repair it with `rosbag reindex`",
    ".mcap": "repair it with `mcap recover`; "
    "if it holds ROS 1 messages, give the .bag that it came from",
}


def read_bag(path: Path, robot: Robot, choices: Choices, links: topics.Links) -> Recording:
    """`links` carries the mounts from one bag to the next, as a split one has them only once."""
    if path.name == "metadata.yaml":
        path = path.parent
    files = [path]
    if path.is_dir() and not (path / "metadata.yaml").exists():
        files = sorted([*path.glob("*.db3"), *path.glob("*.mcap")])
        if not files:
            raise InputError(
                f"{path}: holds no .db3 or .mcap file; "
                "give a bag, and decompress any .zstd file first"
            )
    try:
        with AnyReader(files, default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            return _Bag(reader, robot, choices, links).read(str(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:  # damage surfaces from inside rosbags as almost any exception
        advice = _ADVICE.get(files[0].suffix, "copy it again, or repair it with `ros2 bag reindex`")
        raise InputError(f"{path}: cannot be opened ({_brief(error)}); {advice}") from error


class _Bag:
    def __init__(
        self, reader: AnyReader, robot: Robot, choices: Choices, links: topics.Links
    ) -> None:
        self._reader, self._robot, self._choices, self._links = reader, robot, choices, links
        self._types = topics.topics_by_type(reader)
        self._handlers: dict[str, Handler] = {}
        self._odometry: list[tuple[float, ...]] = []
        self._commands: list[tuple[float, ...]] = []
        self._goals: list[tuple[float, ...]] = []
        self._warnings: list[str] = []
        self._tracked: Mount | None = None

    def read(self, name: str) -> Recording:
        types, choices = self._types, self._choices
        topics.read_links(self._reader, self._links)
        sensors = [
            (
                key,
                sensor,
                topics.choose_sensor_topic(types, sensor, None if index else choices.scan_topic),
            )
            for index, (key, sensor) in enumerate(self._robot.sensors_by_name.items())
        ]
        lacking = [key for key, _, topic in sensors if topic is None]
        odometry = self._follow_odometry()
        if lacking or odometry is None:
            needs = [f"topic for the sensor '{key}'" for key in lacking] + ["odometry"] * (
                odometry is None
            )
            raise InputError(
                f"has no {' and no '.join(needs)}; "
                "record a drive with the sensor's topic, /odom, /tf and /tf_static"
            )
        logs = [self._follow_sensor(key, sensor, topic) for key, sensor, topic in sensors if topic]
        command = topics.choose(
            types,
            {"Twist", "TwistStamped"},
            "cmd_vel",
            choices.command_topic,
            "--command-topic",
            True,
        )
        goal = topics.choose(
            types, {"PoseStamped"}, "goal", choices.goal_topic, "--goal-topic", True
        )
        self._handlers |= {
            topic: handler
            for topic, handler in ((command, self._add_command), (goal, self._add_goal))
            if topic
        }
        self._play()
        chosen = {"odometry": odometry, "commands": command or "none", "goals": goal or "none"}
        rows = (
            np.array(r).reshape(-1, width)
            for r, width in ((self._odometry, 5), (self._commands, 3), (self._goals, 3))
        )
        return Recording(name, logs, next(rows), next(rows), next(rows), chosen, self._warnings)

    def _play(self) -> None:
        connections = [c for c in self._reader.connections if c.topic in self._handlers]
        total, read = sum(connection.msgcount for connection in connections), 0
        try:
            for connection, logged_ns, raw in progress(
                self._reader.messages(connections), "reading", total
            ):
                is_raw = connection.msgtype.endswith("CustomMsg") and self._reader.is2
                message = raw if is_raw else self._reader.deserialize(raw, connection.msgtype)
                self._handlers[connection.topic](message, logged_ns * 1e-9)
                read += 1
        except Exception as error:
            self._warnings.append(f"damaged after {read:,} of {total:,} messages ({_brief(error)})")

    def _first(self, topic: str) -> Any:
        connection, _, raw = next(
            self._reader.messages([c for c in self._reader.connections if c.topic == topic])
        )
        return self._reader.deserialize(raw, connection.msgtype)

    def _follow_odometry(self) -> str | None:
        topic = topics.choose(
            self._types, {"Odometry"}, "odom", self._choices.odom_topic, "--odom-topic"
        )
        if topic:
            first = self._first(topic)
            self._frame, self._base = (
                first.header.frame_id.lstrip("/"),
                first.child_frame_id.lstrip("/"),
            )
            if (self._frame, self._base) == ("camera_init", "body"):  # FAST-LIO tracks the lidar
                self._tracked = self._robot.sensors[0].mount
            self._handlers[topic] = lambda m, at_s: self._add_pose(
                m.header, m.pose.pose.position, m.pose.pose.orientation, at_s
            )
            return topic
        moving = [
            (parent, child) for child, (parent, _) in self._links.items() if parent.endswith("odom")
        ]
        topic = topics.choose(self._types, {"TFMessage", "tfMessage"}, "tf", None, "")
        if not moving or topic is None:
            return None
        (self._frame, self._base), self._handlers[topic] = moving[0], self._add_transforms
        return f"{topic}, {self._frame} to {self._base}"

    def _follow_sensor(self, key: str, sensor: Sensor, topic: str) -> ScanLog:
        kind, frame = (
            topics.SENSOR_TYPES[self._types[topic]],
            self._first(topic).header.frame_id.lstrip("/"),
        )
        matrix = (
            None
            if self._choices.yaml_mount
            else topics.transform_between(self._links, self._base or "base_link", frame)
        )
        mount = (
            None if matrix is None else messages.sensor_mount(matrix, self._base, kind, sensor.z)
        )
        if mount and abs(math.remainder(mount.yaw - sensor.yaw, math.tau)) > 0.2:
            self._warnings.append(f"TF and the YAML give {topic} different yaws; TF's is used")
        log = ScanLog(self._robot, key, topic, mount or sensor.mount, "TF" if mount else "the YAML")
        convert = self._converter(topic)

        def add(message: Any, logged_s: float) -> None:
            try:
                reading = convert(message)
            except Untrusted as error:
                log.count, log.problem = log.count + 1, str(error)
                return
            log.add(
                replace(reading, mount=mount) if mount else reading,
                logged_s,
                reading.stamp or logged_s,
            )

        self._handlers[topic] = add
        return log

    def _converter(self, topic: str) -> Callable[[Any], Reading]:
        if self._types[topic] == "Image":
            info_topic = topics.choose(self._types, {"CameraInfo"}, topic, None, "")
            if info_topic is None:
                raise InputError(f"has no CameraInfo for {topic}; record it too")
            info = self._first(info_topic)
            return lambda image: messages.depth_of(image, info)
        if self._types[topic] == "CustomMsg" and not self._reader.is2:
            return lambda m: Cloud(
                [(p.x, p.y, p.z) for p in m.points], messages.seconds(m.header.stamp)
            )
        by_type = {
            "LaserScan": messages.scan_of,
            "PointCloud2": messages.cloud_of,
            "CustomMsg": messages.livox_cloud_of,
        }
        return by_type[self._types[topic]]  # type: ignore[return-value]

    def _add_pose(self, header: Any, p: Any, q: Any, logged_s: float) -> None:
        try:
            pose = planar_pose((p.x, p.y, p.z, q.x, q.y, q.z, q.w), self._tracked)
        except Untrusted:
            return
        self._odometry.append((logged_s, messages.seconds(header.stamp) or logged_s, *pose))

    def _add_transforms(self, message: Any, logged_s: float) -> None:
        for link in message.transforms:
            if link.child_frame_id.lstrip("/") == self._base:
                self._add_pose(
                    link.header, link.transform.translation, link.transform.rotation, logged_s
                )

    def _add_command(self, message: Any, logged_s: float) -> None:
        twist = getattr(message, "twist", message)
        self._commands.append((logged_s, twist.linear.x, twist.angular.z))

    def _add_goal(self, message: Any, logged_s: float) -> None:
        frame = message.header.frame_id.lstrip("/")
        if frame == self._frame and not self._tracked:
            self._goals.append((logged_s, message.pose.position.x, message.pose.position.y))
        else:
            self._warnings.append(f"goals in frame '{frame}' were replaced by where the robot went")


def _brief(error: Exception) -> str:
    return (str(error).splitlines() or [type(error).__name__])[0][:120]
