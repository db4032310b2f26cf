"""Clips from a bag of a drive with a depth camera, its colour images and odometry."""

import logging
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import cast

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.policy.protocol import Sight
from cedrnav_core.recordings import topics
from cedrnav_core.recordings.bags import read_sources
from cedrnav_core.recordings.columns import DAMAGE
from cedrnav_core.recordings.opening import OpenBag, Record, open_bag
from cedrnav_core.recordings.recording import Choices
from cedrnav_core.recordings.sensors import SensorSource
from cedrnav_core.recordings.sources import find_sources
from cedrnav_core.recordings.transforms import Links
from cedrnav_core.sensing.depth import depth_cloud
from cedrnav_core.sensing.readings import Depth, Untrusted
from cedrnav_core.support.errors import InputError
from cedrnav_core.visual.body import bulk_of, camera_of
from cedrnav_core.visual.data.clip import Clip
from cedrnav_core.visual.data.hindsight import Track, unbroken_tracks
from cedrnav_core.visual.history import is_key_frame
from cedrnav_core.visual.images import COLOUR_WITHIN_S, colour_of

_FRAMES_PER_CLIP = 200  # which bounds the images held at once


def bag_clips(
    path: Path, robot: Robot, choices: Choices, colour_topic: str | None = None
) -> Iterator[Clip]:
    camera = camera_of(robot)[1]
    robot = robot.model_copy(update={"sensors": (camera,)})
    links: Links = {}
    with open_bag(path) as bag:
        sources = find_sources(bag, robot, choices, links, True)
        source = sources.sensors[0]
        others = {topic: kind for topic, kind in bag.types.items() if "depth" not in topic.lower()}
        kinds, usual = {"Image", "CompressedImage"}, "color/image_raw"
        colour = topics.choose(
            bag.types if colour_topic else others, kinds, usual, colour_topic, "--colour-topic"
        )
        if colour is None or bag.types[source.topic] != "Image":
            raise InputError("has no colour and depth images; record both, with CameraInfo")
        odometry = read_sources(str(path), bag, robot, sources._replace(sensors=[]), links).odometry
        fastest = robot.limits.v_max, robot.limits.w_max
        tracks = deque(unbroken_tracks(odometry[:, 0], odometry[:, 2:5], *fastest))
        frames: list[Sight] = []
        for t, depth, record in _pairs(bag, source, colour):
            while tracks and (t > tracks[0].times_s[-1] or len(frames) == _FRAMES_PER_CLIP):
                yield tracks[0].clip(frames, bulk_of(robot))
                frames = []
                if t > tracks[0].times_s[-1]:
                    tracks.popleft()
            if tracks and t >= tracks[0].times_s[0]:
                placed = replace(depth, mount=depth.mount or camera.mount)
                frames += _if_key_frame(bag, tracks[0], t, placed, record, frames)
        if tracks:
            yield tracks[0].clip(frames, bulk_of(robot))
        for warning in bag.warnings:
            logging.getLogger(__name__).warning("%s: %s", path, warning)


def _pairs(
    bag: OpenBag, source: SensorSource, colour: str
) -> Iterator[tuple[float, Depth, Record]]:
    """Each depth image that has a recent colour image, and when it was logged."""
    latest: Record | None = None
    for record in bag.records([source.topic, colour]):
        if record[0].topic == colour:
            latest = record
        elif latest and (record[1] - latest[1]) * 1e-9 <= COLOUR_WITHIN_S:
            try:
                yield record[1] * 1e-9, cast(Depth, source.reading(record)), latest
            except Untrusted as error:
                bag.warn(f"images on {source.topic} were left out: {error}")


def _if_key_frame(
    bag: OpenBag, track: Track, t: float, depth: Depth, colour: Record, frames: list[Sight]
) -> list[Sight]:
    sight = Sight(depth, track.pose_at(t), t)
    if not is_key_frame(sight, frames[-1] if frames else None):
        return []
    try:
        depth_cloud(depth)  # refuses what is not depth
        return [sight._replace(reading=replace(depth, colour=colour_of(bag.decode(colour))))]
    except (Untrusted, *DAMAGE) as error:
        bag.warn(f"frames were left out: {error}")
        return []
