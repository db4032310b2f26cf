"""Files of each released format must open, and mean the same, in every later release."""

from pathlib import Path

import numpy as np
import pytest

from cedrnav_core import Observation, load_robot
from cedrnav_core.demos.store import Demonstrations
from cedrnav_core.policy.mixture import MixturePolicy

STORED = Path(__file__).parent / "stored"
WALL_M = np.column_stack([np.full(60, 2.0), np.linspace(-0.5, 2.5, 60)])


def test_the_first_robot_yaml_means_what_it_did():
    robot = load_robot(STORED / "robot-1.yaml")
    assert (robot.name, robot.height, robot.step_height) == ("stored trolley", 1.1, 0.03)
    assert robot.footprint.polygon == ((0.55, 0.25), (-0.2, 0.3), (-0.2, -0.3), (0.55, -0.25))
    assert (*robot.limits.drive(), robot.latency) == (1.2, 0.4, 1.5, 1, 2, 2.5, 0.02, 0.05, 0.15)
    assert {
        name: (*s.mount, s.fov_deg, s.beams, s.range_min, s.range_max, s.topic or s.frame)
        for name, s in robot.sensors_by_name.items()
    } == {
        "front": (0.45, 0, 0, 3.14, 0, 0, 270, 1080, 0.02, 20, "scan"),
        "cloud": (0, -0.1, 0.9, 0, 0.2, 0, 360, 720, 0.02, 20, "livox_frame"),
        "depth": (0, 0, 0.6, 0, 0, 3.14, 70, 720, 0.3, 6, None),
    }
    assert robot.sensors[1].elevation_deg == (-7, 52)


def test_a_version_1_policy_gives_the_commands_that_it_did():
    policy = MixturePolicy.load(STORED / "policy-1.safetensors")
    commands = [
        policy.act(Observation(WALL_M, goal, (0, 0))) for goal in [(6, 0), (1, -1), (-3, 2)]
    ]
    assert np.array(commands) == pytest.approx(
        np.array([[0.069, -1.303], [0.49, -1.306], [-0.007, 1.324]]), abs=0.01
    )


def test_version_1_demonstrations_open_whole():
    demonstrations = Demonstrations.open(STORED / "demonstrations-1.safetensors")
    ((steps, starts),) = demonstrations.pieces()
    assert (demonstrations.robot.name, starts.tolist()) == ("source", [0, 41, 111])
    assert steps.ranges_mm.sum(dtype=np.int64) == 45_533_592
    assert [column.sum() for column in steps[1:]] == pytest.approx([183.52, 29.35, 20.52], abs=0.01)
