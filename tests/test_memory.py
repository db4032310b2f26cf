import math

import numpy as np
import pytest
from helpers import ORIGIN, box, robot, room

from cedrnav_core import Scan, load_robot
from cedrnav_core.navigation.memory import obstacles
from cedrnav_core.navigation.views import View
from cedrnav_core.sensing.sensors import Sensors
from cedrnav_core.sim.simulation import Simulation


class Watcher:
    """A memory fed by a laser that looks ahead, at 5 Hz."""

    def __init__(self):
        self.memory, self.t = obstacles.ObstacleMemory(), 0.0

    def see(self, middle_m, times=1, pose=ORIGIN, range_min=0.05, ranges=None):
        body = robot(footprint={"radius": 0.1})
        if ranges is None:
            ranges = np.full(181, 8.0)
            ranges[80:101] = middle_m
        for _ in range(times):
            scan = Scan(ranges, -math.pi / 2, math.pi / (len(ranges) - 1), range_min, 20.0)
            sweep = Sensors(body).sweep("laser", scan, body.footprint.shape())
            self.memory.update(
                View("laser", sweep, pose, self.t), np.ones(len(sweep.points_m), bool), 1.0
            )
            self.t += 0.2
        return self

    def knows(self, x):
        return bool((np.hypot(*(self.memory.points_m - (x, 0)).T) < 0.05).any())


BEHIND = (0.0, 0.0, math.pi)


def test_what_leaves_the_view_is_remembered():
    assert Watcher().see(2.0, 2).see(8.0, 100, BEHIND).knows(2.0)


@pytest.mark.parametrize("miss", [0.0, np.inf, np.nan])
def test_missing_returns_never_clear_what_was_surely_seen_nearby(miss):
    watcher = Watcher().see(2.0, 2).see(miss, 200)
    watcher.memory.forget_stale(watcher.t - 5, (0.0, 0.0), 1.0)
    assert watcher.knows(2.0)


@pytest.mark.parametrize("range_m, sightings", [(2.0, 1), (7.0, 2)])
def test_many_missing_returns_clear_what_was_seen_once_or_far_off(range_m, sightings):
    watcher = Watcher().see(range_m, sightings).see(np.inf, 5)
    assert watcher.knows(range_m)
    assert not watcher.see(np.inf, 10).knows(range_m)


def test_what_is_seen_to_be_gone_is_cleared_but_not_by_one_scan():
    watcher = Watcher().see(2.0, 2).see(8.0)
    assert watcher.knows(2.0)
    assert not watcher.see(8.0).knows(2.0)


def test_nothing_is_cleared_inside_range_min_or_behind_something():
    assert Watcher().see(2.0, 2).see(np.inf, 2000, (1.6, 0.0, 0.0), range_min=0.5).knows(2.0)
    assert Watcher().see(2.0, 2).see(1.0, 50).knows(2.0)


def test_a_single_stray_return_expires():
    assert not Watcher().see(2.0).see(8.0, 30, BEHIND).knows(2.0)


def test_memory_stays_bounded_in_noise_and_leaves_the_past_behind():
    watcher, rng = Watcher(), np.random.default_rng(0)
    for step in range(150):
        watcher.see(0, pose=(0.3 * step, 0.0, float(step)), ranges=rng.uniform(1, 11, 4000))
        assert len(watcher.memory.points_m) <= obstacles.MAX_POINTS
    assert watcher.memory.points_m[:, 0].min() >= 0.3 * step - obstacles.KEPT_WITHIN_M


def test_a_camera_clears_what_has_left_open_ground():
    body, memory = load_robot("k1"), obstacles.ObstacleMemory()
    counts = []
    for step in range(20):
        world = room(*([box(2, -0.2, 2.4, 0.2)] if step < 3 else []), half_m=50.0)
        depth = Simulation(world, body, ORIGIN, np.random.default_rng(0)).sense()["depth"]
        sweep = Sensors(body).sweep("depth", depth, body.footprint.shape())
        memory.update(
            View("depth", sweep, ORIGIN, 0.2 * step), np.ones(len(sweep.points_m), bool), 1.0
        )
        counts.append(len(memory.points_m))
    assert counts[3] > 10 and counts[-1] == 0
