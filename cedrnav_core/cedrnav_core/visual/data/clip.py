"""A clip: key frames in order, and what bodies did from them. Every source of data gives these."""

from typing import NamedTuple

from cedrnav_core.geometry.planar import Point
from cedrnav_core.policy.protocol import Sight
from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.body import Bulk


class Example(NamedTuple):
    frame: int
    bulk: Bulk
    goal_m: Point  # in the drive-centre frame
    actions: Array  # (ACTIONS, 2)


class Clip(NamedTuple):
    frames: list[Sight]  # each reading is a `Depth` with its colour and its mount
    examples: list[Example]  # in order of frame
