"""Files of each released format must open, and mean the same, in every later release."""

from pathlib import Path

import numpy as np
import pytest

from cedrnav_core import Observation
from cedrnav_core.demos.store import Demonstrations
from cedrnav_core.policy.mixture import MixturePolicy

STORED = Path(__file__).parent / "stored"
WALL_M = np.column_stack([np.full(60, 2.0), np.linspace(-0.5, 2.5, 60)])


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
