"""A bag's goals, in the level frame of its odometry."""

import math

import numpy as np

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.recordings.opening import OpenBag
from cedrnav_core.recordings.sources import Sources
from cedrnav_core.recordings.transforms import Links, add_links, tf_topics, transform_between
from cedrnav_core.support.compiled import Array

_FOLLOW_EVERY_S = 0.5


def read_goals(bag: OpenBag, sources: Sources, links: Links) -> Array:
    """Rows of the time logged, x and y; NaN where TF cannot place it.

    As when driving, a goal in `map` follows localisation, and any other is fixed on receipt.
    """
    odometry, topics = sources.odometry, [sources.goals] if sources.goals else []
    frames = {goal.header.frame_id.lstrip("/") for _, _, goal in bag.messages(topics)}
    topics += tf_topics(bag) if frames - {odometry.frame} else []
    level, links = odometry.tracked or Mount(), dict(links)
    rows, frame, place, due_s, placed = [], "", np.zeros(4), math.inf, set()
    for topic, logged_s, message in bag.messages(topics):
        if topic == sources.goals:
            frame, p, due_s = message.header.frame_id.lstrip("/"), message.pose.position, logged_s
            place = np.array([p.x, p.y, p.z, 1.0])
            place = np.where(np.abs(place) < 1e8, place, math.nan)
        else:
            add_links(links, message)
        if logged_s < due_s:
            continue
        due_s = logged_s + _FOLLOW_EVERY_S if frame.endswith("map") else math.inf
        if (matrix := transform_between(links, odometry.frame, frame)) is None:
            rows.append((logged_s, math.nan, math.nan))
        else:
            x, y, _ = level[:3] + level.rotation() @ (matrix @ place)[:3]
            rows.append((logged_s, x, y))
            placed.add(frame)
    for frame in sorted(frames - placed):
        bag.warn(f"goals in frame '{frame}' were left out: TF has no link to '{odometry.frame}'")
    return np.array(rows).reshape(-1, 3)
