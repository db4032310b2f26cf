"""A robot that is worse than its YAML, and sensors that fail."""

import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import (
    ORIGIN,
    Constant,
    Drive,
    box,
    navigator_for,
    ring_scan,
    robot,
    room,
    seeds,
    shipped,
)
from hypothesis import given
from hypothesis import strategies as st

from cedrnav_core import Navigator
from cedrnav_core.evaluation.mismatch import CONDITIONS
from cedrnav_core.evaluation.run import run_suite
from cedrnav_core.evaluation.suites import REAL_NOISE, open_suite
from cedrnav_core.geometry.planar import along_arc, compose, points_to_local, points_to_outer
from cedrnav_core.geometry.points import clearances
from cedrnav_core.navigation.frozen_odometry import shows_motion
from cedrnav_core.navigation.shield.course import course_of, strayed
from cedrnav_core.sensing.sensors import Sensors
from cedrnav_core.sim.flaws import Flaws
from cedrnav_core.sim.simulation import Simulation
from cedrnav_core.sim.world import build_world, discs

THERE_AND_BACK = [(3.0, 1.0), (-1.0, -2.0), (0.0, 0.0)]


@pytest.mark.parametrize("condition", CONDITIONS)
def test_each_flaw_is_survived(condition):
    navigator = shipped("turtlebot2_c3")
    episodes = run_suite(navigator, open_suite(f"mismatch:{condition}", navigator.robot, 3))
    assert [episode.outcome for episode in episodes] == ["success"] * 3


@pytest.mark.parametrize(
    "flaws, word",
    [
        (Flaws(accel_share=0.5), "decel"),
        (Flaws(extra_delay_s=0.2), "answers after"),
        (Flaws(lag_s=0.3), "answers after"),
        (Flaws(accel_share=0.5, extra_delay_s=0.3, lag_s=0.15), "accel"),
    ],
)
@pytest.mark.parametrize("twist", [True, False], ids=["twist", "poses alone"])
def test_a_worse_base_is_measured_slowed_and_reported(flaws, word, twist):
    drive = Drive(navigator_for(robot()), flaws=flaws, noise=REAL_NOISE)
    edit = dict if twist else lambda inputs: inputs | {"velocity": None}
    assert drive.run(THERE_AND_BACK, 90, edit=edit).status == "arrived"
    response = drive.navigator.response
    answers_s = 0.1 + flaws.extra_delay_s + flaws.lag_s
    error_s = response.delay_s + response.lag_s - answers_s
    assert -0.09 - response.doubt_s < error_s < 0.09  # weak motors can hide a lag
    assert response.decel == pytest.approx(1.5 * flaws.accel_share, abs=0.35)
    later = [command for command in drive.commands[15:] if command.status == "driving"]
    assert all(word in command.reason for command in later)
    assert max(command.v for command in later) < 0.9


@pytest.mark.parametrize("period_s", [0.025, 0.13, 0.2, 0.4])
@pytest.mark.parametrize("flaws", [Flaws(), Flaws(accel_share=4, extra_delay_s=-0.1)])
def test_a_base_as_good_as_stated_is_not_slowed(period_s, flaws):
    drive = Drive(navigator_for(robot()), period_s=period_s, flaws=flaws, noise=REAL_NOISE)
    assert drive.run(THERE_AND_BACK, 60).status == "arrived"
    assert not any("slowed" in command.reason for command in drive.commands)


@pytest.mark.parametrize("ahead_m", [0.1, 0.0, -0.1])
def test_a_turning_centre_that_odometry_hides_is_found_and_memory_stays_on_the_walls(ahead_m):
    navigator = Navigator(robot(sensors=[{"fov_deg": 120}]), Constant(0.0, 1.2))
    flaws = Flaws(centre_ahead_m=ahead_m, odometry_at_centre=True)
    drive = Drive(navigator, room(half_m=2.0), flaws=flaws, noise=REAL_NOISE)
    drive.run((0.0, 1.0), 4, until=())
    simulation = drive.simulation
    drive.navigator.check(simulation.t, simulation.sense(), simulation.odometry)
    known_m = points_to_local(simulation.odometry, navigator.obstacles_m)
    off_walls_m = np.abs(np.abs(points_to_outer(simulation.pose, known_m)).max(axis=1) - 2)
    assert np.percentile(off_walls_m, 95) < 0.06
    assert any("turns about" in caution for caution in navigator.cautions) == bool(ahead_m)


@pytest.mark.parametrize("yaw", [-1.0, -0.7, -0.4])
@pytest.mark.parametrize("height_m", [0.8, 1.3])
def test_a_swaying_camera_before_a_plain_wall_finds_no_such_centre(height_m, yaw):
    camera = {"type": "depth", "z": height_m, "pitch": 0.4, "fov_deg": 80, "beams": 128}
    navigator = Navigator(robot(height=1.5, sensors=[camera]), Constant(0.0, 1.2), memory=False)
    drive = Drive(navigator, room(half_m=4.0), (2.95, 0.0, yaw), REAL_NOISE)
    for _ in range(10):
        drive.run((0.0, 0.0), 0.2)
        assert navigator.cautions == ()


def test_a_load_taken_on_and_put_down_is_noticed_both_times():
    drive = Drive(navigator_for(robot()))
    for share in (1.0, 0.5, 1.0):
        drive.flaws = Flaws(accel_share=share)
        drive.enter(room())
        for goal in THERE_AND_BACK * 2:
            drive.run(goal, 40)
        assert drive.navigator.response.accel == 1.5 * share


def test_commands_outrun_a_low_estimate_so_that_it_can_rise_but_keep_the_stated_limit():
    drive = Drive(navigator_for(robot()), flaws=Flaws(accel_share=0.36))
    drive.run(THERE_AND_BACK, 90)
    drive.commands.clear()
    drive.run((0.0, 3.0), 30)
    quickest = np.abs(np.diff([0.0, *(command.w for command in drive.commands)])).max() / 0.2
    assert 1.5 * drive.navigator.response.angular_accel < quickest <= 3.0


@pytest.mark.parametrize("gain", [0.75, 1.4])
def test_a_base_that_turns_more_or_less_than_asked_is_not_taken_for_a_weak_one(gain):
    drive = Drive(navigator_for(robot()), actual=robot(limits={"w_max": 3, "angular_accel": 6}))
    send = drive.simulation.send
    drive.simulation.send = lambda command: send((command[0], gain * command[1]))
    assert drive.run(THERE_AND_BACK, 60).status == "arrived"
    assert drive.navigator.cautions == ()
    assert drive.navigator.response.turn_gain == pytest.approx(max(gain, 1), abs=0.05)


@pytest.mark.parametrize("ahead_m, overturn", [(0.12, 0.4), (-0.1, 0.0), (0.0, 0.3)])
def test_the_shield_foresees_the_course_of_a_skid_steer(ahead_m, overturn):
    body, (v, w) = robot(), (0.4, -0.9)
    footprint, limits = body.footprint.shape(), body.limits.drive()
    course = course_of(limits, footprint, ORIGIN, (v, w), (v, w), 1.0)
    x, y, cos, sin, _, time_s = strayed(course, 0.0, ahead_m, overturn)[19]
    pivot = along_arc((ahead_m, 0.0, 0.0), v * time_s, (1 + overturn) * w * time_s)
    assert (x, y, math.atan2(sin, cos)) == pytest.approx(
        compose(pivot, (-ahead_m, 0.0, 0.0)), abs=0.005
    )


def test_a_base_held_by_an_emergency_stop_is_not_taken_for_a_weak_one():
    drive = Drive(Navigator(robot(), Constant(0.8), memory=False), room(half_m=20.0))
    for _ in range(25):
        simulation = drive.simulation
        drive.navigator.step(simulation.t, simulation.sense(), ORIGIN, (0, 0), (15, 0))
        simulation.advance(0.2)
    drive.run((15, 0), 6)
    assert drive.navigator.cautions == ()


def test_the_first_metre_is_safe_before_anything_is_measured():
    flaws = Flaws(accel_share=0.5, extra_delay_s=0.3)
    for wall_x in np.arange(0.42, 1.2, 0.07):
        navigator = Navigator(robot(), Constant(1.0), memory=False)
        Drive(navigator, room(box(wall_x, -2, 2, 2)), flaws=flaws).run((5, 0), 5)


@pytest.mark.parametrize("noise", [REAL_NOISE, type(REAL_NOISE)()], ids=["noisy", "exact"])
@pytest.mark.parametrize("goal", [(5.0, 0.0), (-5.0, 0.1)], ids=["driving", "turning"])
@pytest.mark.parametrize("held", [("scan",), ("pose",), ("pose", "velocity")])
def test_a_frozen_input_is_a_fault_within_half_a_second_and_until_it_thaws(held, goal, noise):
    drive, frozen = Drive(navigator_for(robot()), noise=noise), {}
    drive.run(goal, 1)

    def freeze(inputs):
        return inputs | {name: frozen.setdefault(name, inputs[name]) for name in held}

    drive.run(goal, 6, edit=freeze)
    assert all(c.status == "fault" and "frozen" in c.reason for c in drive.commands[7:])
    assert drive.run(goal, 30).status == "arrived"


@given(seeds, st.floats(0.0, 0.9))
def test_unrelated_sweeps_with_holes_never_break_the_search_for_motion(seed, missing_share):
    rng, body = np.random.default_rng(seed), robot(sensors=[{"fov_deg": 105}])
    flaws, sweeps = Flaws(missing_share=missing_share), []
    for yaw in (0.0, rng.uniform(0.5, 1.5)):
        world = room(discs(rng.uniform(1, 4, (3, 2)), 0.4), half_m=5.0)
        scan = Simulation(world, body, (0.0, 0.0, yaw), rng, flaws=flaws).sense()["laser"]
        sweeps.append(Sensors(body).sweep("laser", scan, body.footprint.shape()))
    assert shows_motion(*sweeps, 1.0, 1.5) in (True, False)
    assert not shows_motion(sweeps[0], sweeps[0], 1.0, 1.5)


def test_new_stamps_on_a_frozen_scan_fool_nobody():
    navigator = navigator_for(robot())
    for step in range(4):
        t = 0.2 * step
        command = navigator.step(t, ring_scan(stamp=t), (0.1 * step, 0, 0), (0.5, 0), (3, 0))
    assert command.status == "fault" and "laser: frozen" in command.reason


def test_people_round_a_robot_that_cannot_move_are_not_frozen_odometry():
    drive = Drive(Navigator(robot(), Constant(0.5), shield=False), noise=REAL_NOISE)
    rng = np.random.default_rng(0)
    starts, velocities = rng.uniform(-3, 3, (8, 2)), rng.uniform(-0.7, 0.7, (8, 2))
    for t in np.arange(0, 6, 0.2):
        scan = drive.simulation.sense(build_world(discs(starts + t * velocities, 0.25)))
        assert "frozen" not in drive.navigator.step(t, scan, ORIGIN, (0, 0), (5, 0)).reason


@pytest.mark.parametrize("stamped", [True, False])
def test_a_slow_gappy_laser_slows_the_robot_without_stopping_it(stamped):
    drive, latest = Drive(navigator_for(robot()), room(half_m=12.0), period_s=0.1), {}
    arrivals = np.cumsum([0, *[2, 3, 2, 5, 3, 2, 4] * 20])

    def gappy(inputs):
        if round(inputs["t"] / 0.1) in arrivals:
            latest["scan"] = replace(
                inputs["scan"]["laser"], stamp=inputs["t"] if stamped else None
            )
        return inputs | latest

    assert drive.run((10, 0), 40, edit=gappy).status == "arrived"
    cruising = drive.commands[20:-20]
    assert min(c.v for c in cruising) > 0.3 and max(c.v for c in cruising) < 0.8
    assert all("old" in command.reason for command in cruising)


@pytest.mark.parametrize("roll", [0.0, math.pi])
@pytest.mark.parametrize("stamped", [True, False])
def test_beam_times_put_a_skewed_sweep_back_on_the_walls(roll, stamped):
    def stamp(inputs):
        scan = inputs["scan"]["laser"]
        return inputs | {"scan": replace(scan, stamp=inputs["t"] - 0.1) if stamped else scan}

    along = np.linspace(-3, 3, 1500)
    walls = np.vstack([np.c_[along, 0 * along + side][:, ::k] for side in (-3, 3) for k in (1, -1)])
    errors_m, body = {}, robot(sensors=[{"x": 0.2, "yaw": 1.0, "roll": roll}])
    for timed in (True, False):
        navigator = Navigator(body, Constant(0.8, 1.5), shield=False, memory=False)
        flaws = Flaws(sweep_s=0.1, times_beams=timed)
        Drive(navigator, room(half_m=3.0), flaws=flaws).run((9, 9), 2, edit=stamp)
        errors_m[timed] = clearances(walls, navigator.obstacles_m).max()
    assert errors_m[True] < 0.03 and errors_m[False] > 0.2


@pytest.mark.parametrize("miss", [0.0, math.inf])
def test_a_wall_that_stops_returning_is_still_a_wall(miss):
    drive = Drive(navigator_for(robot()), room(box(2, -6, 2.1, 6)))
    drive.run((0.0, 0.0), 1, until=())

    def darken(inputs):
        scan = inputs["scan"]["laser"]
        ranges = np.array(scan.ranges)
        ranges[300:420] = miss
        return inputs | {"scan": replace(scan, ranges=ranges)}

    drive.run((4.0, 0.0), 40, until=(), edit=darken)
    assert drive.simulation.pose[0] < 2


def test_someone_who_walks_off_into_the_open_leaves_no_ghost():
    drive = Drive(navigator_for(robot()), room(half_m=60.0))
    drive.run(
        (0.0, 0.0),
        9,
        until=(),
        movers=lambda t: build_world(discs(np.array([[2.0, 0.8 * max(t - 3, 0)]]), 0.25)),
    )
    assert clearances(drive.navigator.obstacles_m, np.array([[2.0, 0.0]]))[0] > 1
