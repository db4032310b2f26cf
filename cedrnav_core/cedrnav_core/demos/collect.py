"""Source demonstrations from the expert, in generated worlds sized to the source body."""

import math
from collections.abc import Iterator
from itertools import count, islice

import numpy as np
from joblib import Parallel, delayed

from cedrnav_core.demos import DEFAULT_EPISODES
from cedrnav_core.demos.expert import CLEARANCES, Guide, slowness_grid
from cedrnav_core.demos.rollout import roll_out
from cedrnav_core.demos.store import Steps, to_millimetres
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.grid import NOWHERE, UNREACHED, travel_times
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S, Drive, speed_to_stop_within
from cedrnav_core.geometry.polar import BIN_RAD, BINS
from cedrnav_core.sim import rooms
from cedrnav_core.sim.free_space import cell_centres, clearance_grid, path_lengths
from cedrnav_core.sim.raycast import fan
from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.limits import check_count
from cedrnav_core.support.progress import progress

MAX_EPISODES = 200_000
_WORLDS_PER_BATCH = 128
_FIELD_SHARE = 0.15
_GOALS_PER_WORLD, _STARTS_PER_GOAL = 3, 2
_BEAMS = fan(math.tau, 2 * BINS, offset_rad=BIN_RAD / 4)  # two to a bin


def collect(
    source: Robot, episodes: int = DEFAULT_EPISODES, seed: int = 0, room_m: float | None = None
) -> list[Steps]:
    """Successful episodes. The same seed gives the same ones on any number of cores.

    With `room_m`, every world is a cluttered room of that side, in place of a tighter mix.
    """
    check_count("--episodes", episodes, MAX_EPISODES)
    endless = _endless_episodes(source, seed, room_m)
    return list(progress(islice(endless, episodes), "collecting", episodes))


def _endless_episodes(source: Robot, seed: int, room_m: float | None) -> Iterator[Steps]:
    footprint = source.footprint.shape()
    drive = _within_experts_reach(source.limits.drive(), footprint.turning_radius_m)
    with Parallel(n_jobs=-1, prefer="threads") as parallel:
        for first in count(0, _WORLDS_PER_BATCH):
            worlds = parallel(
                delayed(_episodes_in_world)(
                    footprint, drive, room_m, generator(Purpose.TRAINING, seed, i)
                )
                for i in range(first, first + _WORLDS_PER_BATCH)
            )
            if sum(map(len, worlds)) < _WORLDS_PER_BATCH:
                raise InputError(
                    f"{source.name}: the expert seldom reaches its goal in time with these limits; "
                    "raise v_max, w_max and the accelerations, or leave out --source"
                )
            for episodes in worlds:
                yield from episodes


def _within_experts_reach(drive: Drive, radius_m: float) -> Drive:
    """The expert plans no braking, so it holds a fast body to speeds that it can stop from."""
    v_max = speed_to_stop_within(0.65 * radius_m, CONTROL_PERIOD_S, drive.decel)
    w_max = speed_to_stop_within(0.55, CONTROL_PERIOD_S, drive.angular_accel)
    return drive._replace(v_max=min(drive.v_max, v_max), w_max=min(drive.w_max, w_max))


def _episodes_in_world(
    footprint: Footprint, drive: Drive, room_m: float | None, rng: np.random.Generator
) -> list[Steps]:
    radius_m = footprint.turning_radius_m
    in_field = room_m is None and rng.random() < _FIELD_SHARE
    if room_m is not None:
        world, size_m = rooms.room(rng, room_m), np.full(2, room_m)
    elif in_field:
        scale = rooms.field_scale(radius_m) * rng.uniform(0.9, 1.3)
        world, size_m = rooms.cylinder_field(rng, scale), np.array([4.5, 14.0]) * scale
    else:
        size_m = np.full(2, rooms.CLUTTER_SIDE_IN_RADII * radius_m * rng.uniform(0.85, 1.3))
        world = rooms.room(rng, size_m[0], int(rng.integers(18, 34)), 0.3 * rng.random() ** 2)
    clearance = clearance_grid(world, np.zeros(2), size_m, radius_m / 5, CLEARANCES[-1] * radius_m)
    slowness = slowness_grid(clearance, radius_m)
    goals = cell_centres(clearance, clearance.values > 1.1 * radius_m)
    if in_field:
        goals = goals[(goals[:, 1] > 0.7 * size_m[1]) & (abs(goals / size_m - 0.5) < 0.45).all(1)]

    episodes = []
    for goal in map(tuple, rng.choice(goals, _GOALS_PER_WORLD).tolist()):
        reachable = path_lengths(clearance, 1.05 * radius_m, goal).values < UNREACHED
        starts = cell_centres(clearance, reachable)
        if in_field:
            starts = starts[abs(starts[:, 1] / size_m[1] - 0.4) < 0.18]
        starts = starts[np.hypot(*(starts - goal).T) > 0.3 * size_m[0]]
        if len(starts) == 0:
            continue
        guide = Guide(goal, slowness, travel_times(slowness, goal, UNREACHED, NOWHERE))
        for x, y in rng.choice(starts, _STARTS_PER_GOAL).tolist():
            pose = (x, y, rng.uniform(-math.pi, math.pi))
            scans_m, pairs = roll_out(world, guide, footprint, drive, pose, _BEAMS, rng)
            if len(pairs):
                episodes.append(Steps(to_millimetres(scans_m), *pairs.swapaxes(0, 1).copy()))
    return episodes
