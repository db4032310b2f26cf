"""Each profile in closed loop with its simulated robot."""

import signal
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from ament_index_python.packages import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import LaserScan, PointCloud2
from stack import FIRST_START_S, PROGRAMS, Stack, pose
from std_msgs.msg import UInt32
from visualization_msgs.msg import MarkerArray

from cedrnav_core import load_robot
from cedrnav_core.geometry.planar import to_local
from cedrnav_msgs.action import Drive
from cedrnav_ros.arguments import ARGUMENTS, params_files
from cedrnav_ros.profiles import PROFILES
from cedrnav_ros.sim.node import task_for
from cedrnav_ros.wiring import LATCHED


def simulated_goal(robot, profile):
    task = task_for(load_robot(robot), "robots", 0)
    return pose(*to_local(task.start, *task.goal), frame=PROFILES[profile].fixed_frame)


def test_a_colcon_install_has_the_command_line():
    program = Path(get_package_prefix("cedrnav_core")) / "bin" / "cedrnav"
    assert "recast-bag" in subprocess.check_output([program, "--help"], text=True)


def test_a_params_file_cannot_overrule_an_argument(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (file := tmp_path / "p.yaml").write_text("cedrnav: {ros__parameters: {shadow: false}}")
    arguments = {name: default for name, (default, _) in ARGUMENTS.items()}
    arguments |= {"params_file": "~/p.yaml", "sim": "true"}
    assert params_files(arguments) == [file]
    with pytest.raises(ValueError, match="shadow:=true, but"):
        params_files(arguments | {"shadow": "true"})


def test_colcon_finds_exactly_the_three_packages():
    listed = subprocess.check_output(
        ["colcon", "--log-base", "/dev/null", "list", "--names-only"],
        cwd=Path(__file__).parents[2],
        text=True,
    )
    assert listed.split() == ["cedrnav_core", "cedrnav_msgs", "cedrnav_ros"]


@pytest.mark.parametrize(
    ("profile", "robot", "arguments"),
    [
        ("turtlebot2", "turtlebot2_c2", {"robot": "C2"}),
        ("go2", "go2", {}),
        ("k1", "k1", {}),
        (
            "generic",
            "go2_cargo",
            {"robot": "go2_cargo", "stamped_cmd_vel": "true", "use_sim_time": "true"},
        ),
    ],
)
def test_a_profile_drives_through_clutter_and_shows_itself(profile, robot, arguments):
    with Stack(stamped="stamped_cmd_vel" in arguments) as stack:
        stack.launch(profile, sim="true", **arguments)
        contacts = stack.record(UInt32, "simulator/contacts", LATCHED)
        clouds, scans = (
            stack.record(PointCloud2, "cedrnav/points"),
            stack.record(LaserScan, "cedrnav/scan"),
        )
        markers, diagnostics = (
            stack.record(MarkerArray, "cedrnav/markers"),
            stack.record(DiagnosticArray, "/diagnostics"),
        )
        assert stack.until("idle", timeout_s=FIRST_START_S).policy == robot
        feedback = []
        outcome = stack.finish(
            stack.send(Drive.Goal(poses=[simulated_goal(robot, profile)]), feedback=feedback)
        )
        assert (outcome.status, outcome.result.state) == (GoalStatus.STATUS_SUCCEEDED, "arrived")
        assert (
            feedback[0].status.distance_remaining > 3 > 0.6 > feedback[-1].status.distance_remaining
        )
        assert [message.data for message in contacts] == [0]
        assert clouds[-1].width > 100 and np.isfinite(scans[-1].ranges).sum() > 90 and diagnostics
        assert {m.ns for each in markers for m in each.markers} >= {
            "footprint",
            "sub_goal",
            "mixture",
        }
        assert "torch" not in Path(f"/proc/{stack.processes['policy_node'].pid}/maps").read_text()


@pytest.mark.skipif(not find_spec("ros2launch"), reason="needs ros2 launch")
@pytest.mark.parametrize(
    ("profile", "robot"),
    [("turtlebot2", "turtlebot2"), ("go2", "go2"), ("k1", "k1"), ("generic", "jackal")],
)
def test_ros2_launch_and_a_clicked_goal(stack, profile, robot):
    arguments = [
        "sim:=true",
        f"namespace:={stack.namespace}",
        *([f"robot:={robot}"] * (profile == "generic")),
    ]
    launch = stack.spawn(
        "launch", ["ros2", "launch", "-n", "cedrnav_ros", f"{profile}.launch.py", *arguments]
    )
    stack.until("idle", timeout_s=FIRST_START_S)
    stack.publish("goal_pose", simulated_goal(robot, profile))
    stack.until("arrived", timeout_s=120)
    launch.send_signal(signal.SIGINT)
    assert launch.wait(30) == 0 and stack.log().count("finished cleanly") == 3


@pytest.mark.skipif(not find_spec("ros2launch"), reason="needs ros2 launch")
def test_ros2_launch_fails_when_the_policy_node_does(stack):
    command = ["ros2", "launch", "-n", "cedrnav_ros", "generic.launch.py", "robot:=nobody"]
    assert stack.spawn("launch", command).wait(FIRST_START_S) == 1
    assert "policy_node has ended" in stack.log()


@pytest.mark.skipif(not find_spec("ros2run"), reason="needs ros2 run")
def test_ros2_run():
    done = subprocess.run(
        ["ros2", "run", "cedrnav_ros", "policy_node"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 2 and "parameter robot" in done.stderr


def test_recast_bag_is_installed_where_ros2_run_looks(tmp_path):
    done = subprocess.run(
        [PROGRAMS / "recast_bag", tmp_path, "--source", "neato", "--dry-run"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2 and "holds no .db3" in done.stderr
