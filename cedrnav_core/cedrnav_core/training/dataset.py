"""Recast pairs as the target's sensors would have seen them, encoded for the network."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from cedrnav_core.demos.recast import Recasting
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.footprint import unit_vectors
from cedrnav_core.geometry.planar import Twist
from cedrnav_core.geometry.polar import BEARINGS_RAD, BINS, NO_RETURN_M
from cedrnav_core.policy.features import encode, encoder_for
from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.support.compiled import Array, kernel
from cedrnav_core.training.recipe import Recipe


class Dataset(NamedTuple):
    features: Array  # (N, size), uint8
    actions: Array  # (N, 2), float32, as shares of `action_scale`
    action_scale: Twist
    sectors: int  # how many of the features, from the first, are clearances by sector


class Lesson(NamedTuple):
    recasting: Recasting
    weight: float = 1.0  # its share of the pairs that training sees


def build_dataset(lessons: Sequence[Lesson], recipe: Recipe, most_pairs: int) -> Dataset:
    """A lesson that is too small for its weight is repeated."""
    robot, drive = lessons[0].recasting.target, lessons[0].recasting.pace.drive
    encoder, (near_m, far_m) = encoder_for(robot, recipe.features), visible_ranges(robot)
    rng = generator(Purpose.TRAINING, recipe.seed)
    total = min(most_pairs, max(lesson.recasting.pair_count / lesson.weight for lesson in lessons))
    features, actions = [], []
    for recasting, weight in lessons:
        share = weight * total / recasting.pair_count
        repeats = math.ceil(share - 1e-9)
        for pairs in chain.from_iterable(
            recasting.pairs(share / repeats, rng) for _ in range(repeats)
        ):
            # The other half stays all round, as the navigator's memory will make it.
            _hide_unseen(pairs.ranges_m, near_m, far_m, rng.random(len(pairs.action)) < 0.5)
            features.append(encode(encoder, pairs.ranges_m, pairs.goal_m, pairs.velocity))
            actions.append(pairs.action)
    scale = (drive.v_max, drive.w_max)
    shares = np.concatenate(actions) / np.array(scale, np.float32)
    return Dataset(np.concatenate(features), shares, scale, encoder.sectors)


def visible_ranges(robot: Robot) -> tuple[Array, Array]:
    """Along each bearing from the drive centre, where the sensors' view begins and ends."""
    ranges_m = np.geomspace(0.01, NO_RETURN_M, 300)
    points_m = unit_vectors(BEARINGS_RAD)[:, None] * ranges_m[:, None]
    seen = np.zeros(points_m.shape[:2], bool)
    for sensor in robot.sensors:
        offsets_m = points_m - (sensor.x, sensor.y)
        distances_m = np.linalg.norm(offsets_m, axis=-1)
        facing = sensor.mount.rotation()[:2, 0]
        ahead_m = offsets_m @ facing / np.linalg.norm(facing)
        in_view = ahead_m >= distances_m * math.cos(math.radians(sensor.fov_deg / 2)) - 1e-9
        seen |= in_view & (distances_m <= sensor.range_max)
    near_m = np.where(seen, ranges_m, np.inf).min(axis=1)
    return near_m.astype(np.float32), np.where(seen, ranges_m, 0).max(axis=1).astype(np.float32)


@kernel
def _hide_unseen(ranges_m: Array, near_m: Array, far_m: Array, chosen: Array) -> None:
    for i in range(len(chosen)):
        if not chosen[i]:
            continue
        scan_m = ranges_m[i]
        for index in range(BINS):
            seen = (scan_m[index] >= near_m[index]) & (scan_m[index] <= far_m[index])
            scan_m[index] = scan_m[index] if seen else np.float32(NO_RETURN_M)
