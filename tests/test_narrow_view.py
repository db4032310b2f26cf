"""A robot whose sensors do not see its sides."""

import numpy as np
import pytest
from helpers import ORIGIN, Constant, Drive, navigator_for, robot, room, wall_with_gap

from cedrnav_core import Navigator, load_robot
from cedrnav_core.evaluation.suites import REAL_NOISE
from cedrnav_core.geometry.footprint import gap_to_point, rectangle
from cedrnav_core.geometry.planar import to_local
from cedrnav_core.navigation.blur import BLUR_M, narrow_sensor, room_beside
from cedrnav_core.navigation.guidance.guide import Advice, Guide
from cedrnav_core.sim.flaws import Flaws
from cedrnav_core.sim.world import discs, gap_to_world

AHEAD, ALL_ROUND = {"fov_deg": 90}, {"fov_deg": 360}


def gaps_m(drive):
    footprint = drive.navigator.robot.footprint.shape()
    return np.array([gap_to_world(drive.world, footprint, pose, 1.0) for pose in drive.poses])


@pytest.mark.parametrize(
    ("sensors", "index"),
    [
        ([AHEAD], 0),
        ([{"fov_deg": 105, "yaw": 3.14}, {"fov_deg": 105}], 1),
        ([AHEAD, {"fov_deg": 90, "yaw": 1.57}], 0),
        ([AHEAD, {"fov_deg": 90, "yaw": 1.57}, {"fov_deg": 90, "yaw": -1.57}], None),
        ([{"fov_deg": 180}], None),
        ([AHEAD, ALL_ROUND], None),
    ],
)
def test_a_view_is_narrow_unless_it_shows_both_sides(sensors, index):
    body = robot(sensors=sensors)
    assert narrow_sensor(body) == (None if index is None else body.sensors[index])


@pytest.mark.parametrize(
    ("sensors", "steers_by_first", "is_blurred"),
    [([AHEAD], False, True), ([AHEAD, ALL_ROUND], True, True), ([AHEAD, ALL_ROUND], False, False)],
)
def test_it_keeps_further_from_a_wall(sensors, steers_by_first, is_blurred):
    body = robot(sensors=[sensor | {"name": f"s{i}"} for i, sensor in enumerate(sensors)])
    camera = body.sensors[0] if steers_by_first else None
    drive = Drive(Navigator(body, Constant(0.5), memory=False, camera=camera), room(half_m=1.5))
    drive.run((4, 0), 20)
    assert 0.02 < gaps_m(drive).min() - BLUR_M * is_blurred < 0.06


def test_it_keeps_that_margin_from_unseen_space_too():
    body = robot(sensors=[AHEAD])
    drive = Drive(Navigator(body, Constant(-0.3), memory=False))
    drive.run((-4, 0), 3)
    pose, footprint = drive.simulation.pose, body.footprint.shape()
    edge_m = drive.navigator._perception.surroundings.unseen_m(pose, 1.0)
    gap_m = min(gap_to_point(footprint, *to_local(pose, x, y)) for x, y in edge_m)
    assert pose[0] < -0.03 and gap_m > BLUR_M


def test_a_manoeuvre_keeps_that_margin(monkeypatch):
    monkeypatch.setattr(Guide, "advise", lambda *_: Advice(command=(0.3, 0.0)))
    drive = Drive(Navigator(robot(sensors=[AHEAD]), Constant(0.0)), room(half_m=1.5))
    drive.run((4, 0), 20)
    assert BLUR_M < gaps_m(drive).min() < BLUR_M + 0.04


def test_it_gives_the_margin_up_for_a_door_that_is_the_only_way():
    world = room(*wall_with_gap(2.0, 0.5, 0.5 + 0.31 + 0.14))
    drive = Drive(navigator_for(robot(sensors=[AHEAD])), world, noise=REAL_NOISE)
    assert drive.run((4, 0), 60).status == "arrived"


def test_a_base_that_turns_off_centre_swings_no_further_into_unseen_space():
    """The disc is 7 cm outside the turning circle, and comes into view too late."""
    world, flaws = room(discs(np.array([(0.0, 1.23)]), 0.59)), Flaws(centre_ahead_m=-0.1)
    drive = Drive(Navigator(load_robot("k1"), Constant(0.0, 1.13)), world, flaws=flaws)
    drive.run((-4, 0), 2)
    assert drive.simulation.pose[2] > 0.5


def test_a_speed_limit_of_zero_stops_a_look_too():
    drive = Drive(Navigator(robot(sensors=[{"fov_deg": 40}]), Constant(0.5)))
    assert drive.run((4, 0), 0.2).w != 0
    drive.navigator.set_speed_limit(0.0)
    assert drive.run((4, 0), 0.2)[:2] == (0, 0)


def test_what_is_ahead_or_on_one_side_is_no_gap():
    footprint, origin = rectangle(0.3, 0.3, 0.2, 0.2), (0.0, 0.0, 0.0)
    ahead, left, right = [(0.32, 0.01), (0.32, -0.01)], [(0.1, 0.25)], [(-0.2, -0.31)]
    assert room_beside(footprint, origin, np.array(ahead + left)) == np.inf
    assert room_beside(footprint, origin, np.array(ahead + left + right)) == pytest.approx(0.08)


def test_looking_again_takes_no_new_ground_for_clear(monkeypatch):
    monkeypatch.setattr(Guide, "advise", lambda *_: Advice(command=(-0.3, 0.0)))
    drive = Drive(Navigator(robot(sensors=[AHEAD]), Constant(0.0)))
    surroundings, behind_m = drive.navigator._perception.surroundings, []
    for _ in range(8):
        drive.run((4, 0), 1.0)
        behind_m.append(surroundings.unseen_m(ORIGIN, 1.0)[:, 0].min())
        surroundings.doubt(drive.simulation.t, drive.simulation.odometry)
    assert drive.simulation.pose[0] < -0.02 and min(behind_m) == behind_m[0]


def test_doubt_forgets_that_far_ground_was_seen():
    drive = Drive(Navigator(robot(sensors=[AHEAD]), Constant(0.0)))
    drive.run((4, 0), 0.4)
    surroundings, ahead = drive.navigator._perception.surroundings, (1.2, 0.0, 0.0)
    assert len(surroundings.unseen_m(ahead, 0.3)) == 0
    surroundings.doubt(1.0, (0.0, 0.0, 0.0))
    assert surroundings.unseen_m(ahead, 0.3)[:, 0].min() > 1.2
