"""A bag's TF tree."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cedrnav_core.recordings.opening import OpenBag
from cedrnav_core.sensing.messages import matrix_of
from cedrnav_core.support.compiled import Array

_SEARCHED_S, _FEWEST_SEARCHED, _MOST_SEARCHED = 10.0, 300, 10_000
_FOLLOW_EVERY_S = 0.02


class Link(NamedTuple):
    parent: str
    transform: Any  # the message
    is_static: bool


Links = dict[str, Link]  # by child frame


def tf_topics(bag: OpenBag, name: str = "tf") -> list[str]:
    is_tf = (topic for topic, kind in bag.types.items() if kind.lower() == "tfmessage")
    return [topic for topic in is_tf if topic.rpartition("/")[2] == name]


def read_links(bag: OpenBag, links: Links) -> None:
    """Mounts are on /tf_static, or repeated on /tf, where the first seconds have them."""
    for name in ("tf_static", "tf"):  # where they disagree, the driver's own on /tf wins
        end_s = math.inf
        for count, (_, logged_s, message) in enumerate(bag.messages(tf_topics(bag, name))):
            end_s = min(end_s, logged_s + _SEARCHED_S)
            if count >= (_FEWEST_SEARCHED if logged_s > end_s else _MOST_SEARCHED):
                break
            add_links(links, message, is_static=name == "tf_static")


def add_links(links: Links, message: Any, is_static: bool = False) -> None:
    for parent, child, link in valid_links(message):
        links[child] = Link(parent, link.transform, is_static)


def valid_links(message: Any) -> Iterator[tuple[str, str, Any]]:
    """Parent, child and TransformStamped, less those that tf2 ignored on the robot."""
    for link in message.transforms:
        parent, child = link.header.frame_id.lstrip("/"), link.child_frame_id.lstrip("/")
        p, q = link.transform.translation, link.transform.rotation
        is_unit = abs(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w - 1) < 0.01
        if parent and child and parent != child and is_unit and math.hypot(p.x, p.y, p.z) < 1e8:
            yield parent, child, link


def transform_between(links: Links, base: str, frame: str) -> Array | None:
    ancestries = _ancestry(links, base), _ancestry(links, frame)
    if ancestries[0][-1] != ancestries[1][-1]:
        return None
    root_from = [np.eye(4), np.eye(4)]
    for side, ancestry in enumerate(ancestries):
        for transform in (links[child].transform for child in ancestry[:-1]):
            root_from[side] = matrix_of(transform.translation, transform.rotation) @ root_from[side]
    return np.linalg.solve(*root_from)


def transforms_over_time(
    bag: OpenBag, links: Links, base: str, frame: str
) -> Iterator[tuple[float, Array]]:
    """With the times logged. There are none if every link on the way is static."""
    between = set(_ancestry(links, base)) ^ set(_ancestry(links, frame))
    joints = [child for child in between if child in links and not links[child].is_static]
    links, due_s = dict(links), -math.inf
    for _, logged_s, message in bag.messages(tf_topics(bag) if joints else [], naming=joints):
        add_links(links, message)
        if logged_s >= due_s and (matrix := transform_between(links, base, frame)) is not None:
            due_s = logged_s + _FOLLOW_EVERY_S
            yield logged_s, matrix


def _ancestry(links: Links, frame: str) -> list[str]:
    """From the frame to its root, or to where a damaged tree would loop."""
    frames = {frame: None}
    while frame in links and (frame := links[frame].parent) not in frames:
        frames[frame] = None
    return list(frames)
