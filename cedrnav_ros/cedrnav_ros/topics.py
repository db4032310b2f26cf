"""The names that the nodes agree on."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cedrnav_core.embodiment.sensor import Sensor

LEVEL_FRAME = "odom_level"
_DEFAULT_TOPICS = {"laser": "scan", "cloud": "points", "depth": "depth/image_rect_raw"}


def topic_of(sensor: "Sensor") -> str:
    return sensor.topic or sensor.name or _DEFAULT_TOPICS[sensor.type]


def camera_info_topics(image_topic: str) -> list[str]:
    """Beside the image, as image_transport has it; or under it, as Booster does."""
    return [
        image_topic.rpartition("/")[0] + "/" * ("/" in image_topic) + "camera_info",
        f"{image_topic}/camera_info",
    ]
