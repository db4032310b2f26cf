"""Finding the topics in a bag."""

import difflib
from os.path import commonpath

from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.support.errors import InputError

SENSOR_TYPES = {
    "LaserScan": "laser",
    "PointCloud2": "cloud",
    "CustomMsg": "cloud",
    "Image": "depth",
}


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


def choose_camera_info(types: dict[str, str], image_topic: str) -> str:
    found = sorted(topic for topic, kind in types.items() if kind == "CameraInfo")
    if not found:
        raise InputError(f"has no CameraInfo for {image_topic}; record it too")
    return max(
        found, key=lambda topic: (len(commonpath([f"/{topic}", f"/{image_topic}"])), -len(topic))
    )


def _likeness(topic: str, usual: str) -> tuple[bool, float]:
    return topic.strip("/") == usual.strip("/"), difflib.SequenceMatcher(
        None, topic, "/" + usual
    ).ratio()
