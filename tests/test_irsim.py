import runpy
from pathlib import Path

import pytest
from helpers import shipped

from cedrnav_core import Navigator
from cedrnav_core.evaluation.suites import open_suite


@pytest.fixture(scope="module")
def in_both():
    return runpy.run_path(Path(__file__).parents[1] / "benchmarks" / "in_irsim.py")["in_both"]


@pytest.mark.parametrize(("name", "world"), [("jackal", "traps"), ("turtlebot2_c1", "clutter")])
def test_a_policy_drives_alike_in_irsim(in_both, name, world):
    navigator = shipped(name)
    (ours, our_s), (theirs, their_s) = in_both(
        navigator, open_suite(world, navigator.robot, seed=7).task(0)
    )
    assert ours == theirs == "success"
    assert their_s == pytest.approx(our_s, rel=0.25)


def test_irsim_sees_a_blind_robot_hit_the_same_obstacle(in_both):
    class Blind:
        def act(self, observation):
            return 1.0, 0.0

    navigator = Navigator(shipped("jackal").robot, Blind(), shield=False, memory=False)
    (ours, our_s), (theirs, their_s) = in_both(
        navigator, open_suite("clutter", navigator.robot, seed=7).task(0)
    )
    assert ours == theirs == "contact"
    assert their_s == pytest.approx(our_s, abs=0.25)
