"""Finding the topics and the mounts in a bag."""

import difflib
from itertools import islice
from typing import Any

import numpy as np

from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.sensing.messages import matrix_of
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError

SENSOR_TYPES = {
    "LaserScan": "laser",
    "PointCloud2": "cloud",
    "CustomMsg": "cloud",
    "Image": "depth",
}
Links = dict[str, tuple[str, Array]]  # a frame's parent, and the transform to that
_TF_MESSAGES_SEARCHED = 300


def topics_by_type(reader: Any) -> dict[str, str]:
    """The short type of every topic that has messages."""
    return {c.topic: c.msgtype.rpartition("/")[2] for c in reader.connections if c.msgcount}


def choose(
    types: dict[str, str],
    wanted: set[str],
    usual: str,
    chosen: str | None,
    option: str,
    only_named: bool = False,
) -> str | None:
    """The user's topic, or else the one of a wanted type whose name is most like the usual."""
    found = sorted(topic for topic, kind in types.items() if kind in wanted)
    if chosen is not None:
        if chosen == "none" and only_named:
            return None
        if matching := [topic for topic in found if topic.strip("/") == chosen.strip("/")]:
            return matching[0]
        raise InputError(
            f"{option}: no such topic as {chosen}; it has {', '.join(found) or 'none of that type'}"
        )
    if only_named:
        found = [topic for topic in found if usual in topic]
    return max(found, key=lambda topic: _likeness(topic, usual), default=None)


def choose_sensor_topic(types: dict[str, str], sensor: Sensor, chosen: str | None) -> str | None:
    """Of the sensor's own type if there is one; a flattened scan will do for a 3-D sensor."""
    types = {
        topic: kind
        for topic, kind in types.items()
        if kind != "Image" or "depth" in topic.lower() or chosen
    }
    own = {name for name, kind in SENSOR_TYPES.items() if kind == sensor.type or chosen}
    usual = sensor.topic or sensor.name or "scan"
    return choose(types, own, usual, chosen, "--scan-topic") or choose(
        types, {"LaserScan"}, usual, None, ""
    )


def read_links(reader: Any, links: Links) -> None:
    """Mounts are on /tf_static, or repeated on /tf, where the first few messages have them."""
    for name in ("tf_static", "tf"):  # where they disagree, the driver's own on /tf wins
        connections = [c for c in reader.connections if c.topic.rpartition("/")[2] == name]
        for connection, _, raw in islice(
            reader.messages(connections) if connections else (), _TF_MESSAGES_SEARCHED
        ):
            for link in reader.deserialize(raw, connection.msgtype).transforms:
                matrix = matrix_of(link.transform.translation, link.transform.rotation)
                links[link.child_frame_id.lstrip("/")] = (link.header.frame_id.lstrip("/"), matrix)


def transform_between(links: Links, base: str, frame: str) -> Array | None:
    (base_root, root_from_base), (frame_root, root_from_frame) = (
        _to_root(links, base),
        _to_root(links, frame),
    )
    return (
        np.linalg.solve(root_from_base, root_from_frame)
        if base_root == frame_root and base != frame
        else None
    )


def _to_root(links: Links, frame: str) -> tuple[str, Array]:
    matrix = np.eye(4)
    for _ in links:  # bounded, since a damaged tree may loop
        if frame in links:
            frame, matrix = links[frame][0], links[frame][1] @ matrix
    return frame, matrix


def _likeness(topic: str, usual: str) -> tuple[bool, float]:
    return topic.strip("/") == usual.strip("/"), difflib.SequenceMatcher(
        None, topic, "/" + usual
    ).ratio()
