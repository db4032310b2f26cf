"""A sensor's topic in a bag, as readings with their mounts."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from cedrnav_core.embodiment.sensor import Mount, Sensor
from cedrnav_core.recordings import topics
from cedrnav_core.recordings.columns import DAMAGE, Alike
from cedrnav_core.recordings.opening import OpenBag
from cedrnav_core.recordings.storage import Record
from cedrnav_core.recordings.transforms import Links, transform_between, transforms_over_time
from cedrnav_core.sensing import messages
from cedrnav_core.sensing.readings import Cloud, Reading, Untrusted
from cedrnav_core.support.errors import InputError, brief


class SensorSource(NamedTuple):
    name: str
    topic: str
    convert: Callable[[Record], Reading]
    mount: Mount | None = None  # from TF, near the start
    moves: Sequence[tuple[float, Mount]] = ()  # of a 3-D sensor on a joint, by the time logged

    def reading(self, record: Record) -> Reading:
        latest = max(bisect_right(self.moves, record[1] * 1e-9, key=lambda move: move[0]) - 1, 0)
        try:
            mount = self.moves[latest][1] if self.moves else self.mount
            return replace(self.convert(record), mount=mount)
        except DAMAGE as error:
            raise Untrusted(f"the message is damaged: {brief(error)}") from error


def sensor_source(
    bag: OpenBag, name: str, sensor: Sensor, topic: str, links: Links | None, base: str
) -> SensorSource:
    """With no `links`, the mount is the YAML's."""
    source = SensorSource(name, topic, _converter(bag, topic))
    frame, kind = _frame_of(bag, topic), topics.SENSOR_TYPES[bag.types[topic]]
    is_mislabelled = frame == base and kind == "depth"  # no base's frame is an optical one
    if links is None or is_mislabelled or (matrix := transform_between(links, base, frame)) is None:
        return source
    mount = messages.sensor_mount(matrix, base, kind, sensor.z)
    if frame == base and kind == "cloud":
        bag.warn(f"{topic} is in frame '{base}', which is taken to be the sensor's own")
    elif abs(math.remainder(mount.yaw - sensor.yaw, math.tau)) > 0.2:
        bag.warn(f"TF and the YAML give {topic} different yaws; TF's is used")
    later = () if kind == "laser" else transforms_over_time(bag, links, base, frame)
    moves = [(at_s, messages.sensor_mount(each, base, kind, sensor.z)) for at_s, each in later]
    return source._replace(mount=mount, moves=moves)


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
