import json

import numpy as np
import pytest
from helpers import ORIGIN, robot, room
from recorded import Bag, odometry, twist
from ruamel.yaml import YAML

from cedrnav_core import Robot
from cedrnav_core.cli.main import main
from cedrnav_core.sim.flaws import Flaws
from cedrnav_core.sim.simulation import Simulation


def teleoperate(path, body, lag_s=0.0, seconds=40, commands=True):
    rng = np.random.default_rng(0)
    simulation = Simulation(room(half_m=99.0), body, ORIGIN, rng, flaws=Flaws(lag_s=lag_s))
    with Bag(path) as bag:
        for tick in range(20 * seconds):
            if tick % 40 == 0:
                command = (rng.choice([0.0, 0.5, 1.0]), rng.choice([-1.2, 0.0, 1.2]))
            bag.write("/odom", odometry(bag.t, simulation.odometry))
            if commands:
                bag.write("/cmd_vel", twist(*command))
            simulation.send(command)
            simulation.advance(0.05)
            bag.t += 0.05
    return str(path)


@pytest.mark.parametrize(
    "latency, lag_s, accel, decel, angular_accel",
    [(0.3, 0.0, 0.5, 1.0, 1.0), (0.05, 0.0, 2.0, 0.6, 4.0), (0.1, 0.3, 20.0, 20.0, 40.0)],
)
def test_the_printed_yaml_describes_the_real_base(
    tmp_path, capsys, latency, lag_s, accel, decel, angular_accel
):
    limits = {"accel": accel, "decel": decel, "angular_accel": angular_accel}
    bag = teleoperate(tmp_path / "bag", robot(latency=latency, limits=limits), lag_s)
    assert main(["calibrate", bag]) == 0
    printed = YAML(typ="safe").load(capsys.readouterr().out)
    assert isinstance(robot(**printed), Robot)
    assert printed["latency"] == pytest.approx(latency + lag_s, abs=0.08)
    for name, value in limits.items():
        assert (2.0 if lag_s else 0.8 * value) <= printed["limits"][name] <= 1.2 * value


@pytest.mark.parametrize(
    "options, advice", [({"commands": False}, "cmd_vel"), ({"seconds": 1}, "sharp starts")]
)
def test_a_recording_that_cannot_tell_says_what_to_record(tmp_path, capsys, options, advice):
    assert main(["calibrate", teleoperate(tmp_path / "bag", robot(), **options)]) == 2
    assert advice in capsys.readouterr().err


def test_a_real_neato_answers_in_about_a_quarter_of_a_second(real_data, capsys):
    bag = real_data / "recordings" / "neato_ros1_square" / "drive_square_demo.bag"
    assert main(["calibrate", str(bag), "--robot", "neato", "--json"]) == 0
    assert 0.15 <= json.loads(capsys.readouterr().out)["latency"] <= 0.4
