"""What `step` does with unusual and bad input."""

import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import ORIGIN, Constant, Drive, box, navigator_for, ring_scan, robot, room, shipped
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from cedrnav_core import Cloud, Depth, Goal, Mount, Navigator, Path, Scan
from cedrnav_core.navigation.odometry import Odometry, planar_pose

GOOD = {"t": 0.0, "scan": ring_scan(), "pose": ORIGIN, "velocity": (0.0, 0.0), "goal": (3.0, 0.0)}
anything = st.one_of(st.floats(), st.floats(-5, 5))
junk = st.sampled_from([None, "text", (), [1.0], {"nobody": ring_scan()}, [[1, 2], [3]], 7])
readings = st.one_of(
    st.builds(Scan, arrays(np.float32, st.integers(0, 50)), anything, anything, anything, anything),
    st.builds(Scan, arrays(np.float64, 360, elements=anything), st.just(0.0), st.just(0.0174)),
    st.builds(
        Cloud,
        arrays(np.float32, (60, 3), elements=st.floats(width=32) | st.floats(-3, 3, width=32)),
    ),
    st.builds(Depth, arrays(np.float32, (9, 7)), anything, anything, anything, anything),
    st.builds(ring_scan, stamp=anything, mount=st.builds(Mount, *[anything] * 6)),
    st.builds(Scan, junk, junk, junk),
    st.just(ring_scan()),
)
places = st.tuples(anything, anything)
calls = st.fixed_dictionaries(
    {},
    optional={
        "t": anything | junk,
        "scan": readings | junk,
        "pose": st.tuples(anything, anything, anything) | junk,
        "velocity": places | junk,
        "goal": places
        | junk
        | st.lists(places)
        | st.builds(Path, st.lists(places))
        | st.builds(Goal, *[anything] * 5),
    },
)


@pytest.fixture(scope="module", params=[True, False], ids=["whole", "bare"])
def go2(request):
    return shipped("go2", shield=request.param, memory=request.param)


@pytest.mark.filterwarnings("ignore:Generating overly large repr")
@settings(max_examples=400)
@given(st.lists(calls, min_size=1, max_size=6))
def test_no_input_raises_or_breaks_the_limits(go2, sequence):
    go2.reset()
    for index, changes in enumerate(sequence):
        command = go2.step(**(GOOD | {"t": 0.2 * index} | changes))
        assert -0.5 <= command.v <= 1.0 and abs(command.w) <= 1.57
        assert command.status == "driving" or (command.v, command.w) == (0, 0)
        assert command.status != "fault" or command.reason


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"scan": ring_scan(np.nan)}, "cannot see"),
        ({"scan": ring_scan(0.0)}, "cannot see"),
        ({"scan": ring_scan(0.1)}, "covered"),
        ({"scan": Scan(np.ones(360), -180, 1)}, "radians"),
        ({"scan": ring_scan(stamp=-751_000.0)}, "751,000.0 s in the past"),
        ({"scan": {"clod": ring_scan()}}, "did you mean 'cloud'"),
        ({"scan": None}, "no reading"),
        ({"pose": (0, math.nan, 0)}, "pose"),
        ({"velocity": (math.inf, 0)}, "velocity"),
        ({"goal": (math.nan, 0)}, "goal"),
        ({"goal": None}, "goal"),
    ],
)
def test_a_fault_names_its_cause_and_passes_with_it(go2, changes, reason):
    go2.reset()
    command = go2.step(**(GOOD | changes))
    assert command.status == "fault" and reason in command.reason
    recovered = go2.step(**(GOOD | {"t": 0.2}))
    assert recovered.status == "driving" and recovered.v > 0


def test_integers_lists_and_empty_space_are_fine(go2):
    go2.reset()
    command = go2.step(0, Scan([math.inf] * 90, -3, 0.07), [0, 0, 0], [0, 0], np.array([5, 0]))
    assert command.status == "driving" and command.v > 0


def test_a_policy_that_breaks_is_a_fault():
    assert Navigator(robot(), Constant(math.nan)).step(**GOOD).status == "fault"


@pytest.mark.parametrize("repeats_last_scan", [False, True])
def test_the_robot_stops_when_scans_do_and_resumes_with_them(repeats_last_scan):
    drive, last = Drive(navigator_for(robot()), start=(-4.0, 0.0, 0.0), period_s=0.1), {}

    def stamped(inputs):
        last["scan"] = replace(inputs["scan"]["laser"], stamp=inputs["t"])
        return inputs | last

    drive.run((4, 0), 2, edit=stamped)
    stale = last if repeats_last_scan else {"scan": None}
    command = drive.run((4, 0), 0.6, edit=lambda inputs: inputs | stale)
    assert command.status == "fault" and "laser" in command.reason
    assert drive.run((4, 0), 2.6, edit=lambda inputs: inputs | stale).status == "fault"
    assert drive.run((4, 0), 15, edit=stamped).status == "arrived"


def test_control_and_the_time_out_go_on_after_the_clock_jumps_back():
    drive = Drive(navigator_for(robot()), start=(-4.0, 0.0, 0.0), period_s=0.1)
    drive.run((4, 0), 2, edit=lambda inputs: inputs | {"t": inputs["t"] + 100})
    drive.run((4, 0), 2, edit=lambda inputs: inputs | {"t": inputs["t"] + 90})
    assert min(command.v for command in drive.commands[15:]) > 0.7
    assert (
        drive.run(
            (4, 0), 0.6, edit=lambda inputs: inputs | {"t": inputs["t"] + 90, "scan": None}
        ).status
        == "fault"
    )


@pytest.mark.parametrize("velocity", [None, (0.0, 0.0)])
def test_speed_is_estimated_when_odometry_has_none(velocity):
    odometry = Odometry(robot().limits.drive(), 0.1, None)
    for step in range(5):
        odometry.tick(0.1 * step)
        state = odometry.update((0.05 * step, 0, 0), velocity)
        odometry.sent((0.5, 0.0))
    assert state.velocity == pytest.approx((0.5, 0))
    drive = Drive(navigator_for(robot()), room(box(0, -1, 0.5, 1)), start=(-4.0, 0.0, 0.0))
    assert (
        drive.run((3, 0), 13, edit=lambda inputs: inputs | {"velocity": velocity}).status
        == "arrived"
    )


@given(st.floats(-5, 5), st.floats(-5, 5), st.floats(-3, 3))
def test_odometry_of_a_tilted_sensor_gives_the_pose_on_the_floor(x, y, yaw):
    mount = Mount(0.187, 0.02, 0.4, 0.0, math.radians(13), 0.0)
    turn, tilt = Mount(yaw=yaw).rotation(), mount.rotation()
    position = tilt.T @ (np.array([x, y, 0]) + turn @ mount[:3] - mount[:3])
    quaternion = (*(math.sin(yaw / 2) * tilt.T[:, 2]), math.cos(yaw / 2))
    assert planar_pose((*position, *quaternion), mount) == pytest.approx((x, y, yaw), abs=1e-9)


@pytest.mark.parametrize("period_s", [0.025, 0.1, 0.4])
def test_any_call_rate_drives(period_s):
    drive = Drive(navigator_for(robot()), room(box(1.5, -1, 2, 1)), period_s=period_s)
    assert drive.run((4, 0), 20).status == "arrived"


def test_two_sensors_are_used_together_and_both_are_needed():
    sensors = [
        {"name": "front", "x": 0.3, "fov_deg": 180},
        {"name": "back", "x": -0.3, "yaw": math.pi, "fov_deg": 180},
    ]
    drive = Drive(
        Navigator(robot(sensors=sensors), Constant(-0.4), memory=False), room(box(-2.5, -6, -2, 6))
    )
    drive.run((-4, 0), 10)
    assert -1.65 < drive.simulation.pose[0] < -1.5
    command = drive.run(
        (-4, 0), 1, edit=lambda inputs: inputs | {"scan": {"front": inputs["scan"]["front"]}}
    )
    assert command.status == "fault" and command.reason.startswith("back")


@pytest.mark.parametrize("velocity", [None, (0.5, 0.0)])
def test_a_pose_that_is_a_little_old_is_brought_up_to_date(velocity):
    odometry = Odometry(robot().limits.drive(), 0.1, None)
    for step in range(20):
        t, measured_t = 0.025 * step, 0.1 * (step // 4)
        odometry.tick(t)
        state = odometry.update((0.5 * measured_t, 0, 0), velocity, t - measured_t)
        odometry.sent((0.5, 0.0))
    assert state.pose == pytest.approx((0.5 * t, 0, 0))
    assert odometry.pose_before(0.2) == pytest.approx((0.5 * (t - 0.2), 0, 0))
