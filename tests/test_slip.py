import numpy as np
import pytest
from helpers import robot

from cedrnav_core.navigation.memory.movers import MoverTracker
from cedrnav_core.navigation.views import View
from cedrnav_core.sensing.sensors import Sensors
from cedrnav_core.sim.simulation import Simulation
from cedrnav_core.sim.world import build_world, discs, segments

POSTS = discs(np.array([(x / 2, y) for x in range(-4, 9) for y in (-1.0, 1.0)]), 0.12)
CORRIDOR = segments(np.array([(-50, -0.9), (50, -0.9), (50, 0.9), (-50, 0.9)]))


def movers_seen(scene_at, slip_per_step_m):
    body, tracker = robot(), MoverTracker()
    for step in range(6):
        pose = (0.2 * step, 0.0, 0.0)
        scan = Simulation(scene_at(step), body, pose, np.random.default_rng(0)).sense()["laser"]
        odometry = tuple(np.add(pose, step * np.array([*slip_per_step_m, 0.0])).tolist())
        sweep = Sensors(body).sweep("laser", scan, body.footprint.shape())
        tracker.update(View("laser", sweep, odometry, 0.2 * step))
    return tracker.points(1.0)


@pytest.mark.parametrize("slip_m", [(0.0, 0.08), (0.08, 0.0), (-0.06, -0.06)])
def test_a_skid_does_not_make_posts_move(slip_m):
    assert len(movers_seen(lambda _: build_world(POSTS), slip_m)) == 0


@pytest.mark.parametrize("walls", [POSTS, CORRIDOR])
def test_a_walker_is_not_taken_for_a_skid(walls):
    def scene_at(step):
        return build_world(walls, discs(np.array([(2.6 - 0.1 * step, 0.0)]), 0.25))

    assert movers_seen(scene_at, (0.0, 0.0))[:, 2].mean() == pytest.approx(-0.5, abs=0.15)
