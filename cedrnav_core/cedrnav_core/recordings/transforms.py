"""A bag's TF tree."""

from itertools import islice
from typing import Any

import numpy as np

from cedrnav_core.recordings.opening import OpenBag
from cedrnav_core.sensing.messages import matrix_of
from cedrnav_core.support.compiled import Array

Links = dict[str, tuple[str, Any]]  # a frame's parent, and the Transform message to that
_TF_MESSAGES_SEARCHED = 300


def tf_topics(bag: OpenBag, name: str = "tf") -> list[str]:
    is_tf = (topic for topic, kind in bag.types.items() if kind.lower() == "tfmessage")
    return [topic for topic in is_tf if topic.rpartition("/")[2] == name]


def read_links(bag: OpenBag, links: Links) -> None:
    """Mounts are on /tf_static, or repeated on /tf, where the first few messages have them."""
    for name in ("tf_static", "tf"):  # where they disagree, the driver's own on /tf wins
        for _, _, message in islice(bag.messages(tf_topics(bag, name)), _TF_MESSAGES_SEARCHED):
            add_links(links, message)


def add_links(links: Links, message: Any) -> None:
    for link in message.transforms:
        links[link.child_frame_id.lstrip("/")] = (link.header.frame_id.lstrip("/"), link.transform)


def transform_between(links: Links, base: str, frame: str) -> Array | None:
    base_root, root_from_base = _to_root(links, base)
    frame_root, root_from_frame = _to_root(links, frame)
    if base_root != frame_root or not np.isfinite(root_from_base + root_from_frame).all():
        return None
    return np.linalg.solve(root_from_base, root_from_frame)


def _to_root(links: Links, frame: str) -> tuple[str, Array]:
    matrix = np.eye(4)
    for _ in links:  # bounded, since a damaged tree may loop
        if frame in links:
            frame, transform = links[frame]
            matrix = matrix_of(transform.translation, transform.rotation) @ matrix
    return frame, matrix
