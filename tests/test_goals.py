import math

import numpy as np
import pytest
import shapely
from helpers import Drive, box, navigator_for, robot, room, shipped, wall_with_gap
from hypothesis import given
from hypothesis import strategies as st

from cedrnav_core import Goal, Path, Scan
from cedrnav_core.geometry.planar import wrap_angle
from cedrnav_core.sim.sensors import Noise

DEADBANDS = {"v_deadband": 0.3, "w_deadband": 0.25}
places = st.tuples(st.floats(-3, 3), st.floats(-3, 3))


@pytest.mark.parametrize("limits", [{}, DEADBANDS])
@given(places, st.floats(-3, 3), st.sampled_from([0.0, 0.3]))
def test_it_stops_within_3_cm_and_at_the_heading(limits, place, heading, latency):
    drive = Drive(navigator_for(robot(limits=limits, latency=latency)))
    assert drive.run(Goal(*place, heading, tolerance=0.03), 40).status == "arrived"
    assert drive.distance_to(place) <= 0.03
    assert abs(wrap_angle(drive.simulation.pose[2] - heading)) <= 0.1


@pytest.mark.parametrize("limits", [{}, DEADBANDS])
@pytest.mark.parametrize("place", [(2, 0.3), (0.1, 0.4), (-1, 0)])
def test_a_late_base_arrives_without_circling_and_then_holds_zero(limits, place):
    drive = Drive(navigator_for(robot(latency=0.3, limits={"v_max": 0.6, "w_max": 0.7} | limits)))
    goal = Goal(*place, tolerance=0.25)
    assert drive.run(goal, 20).status == "arrived"
    assert np.abs(np.diff(np.array(drive.poses)[:, 2])).sum() < 1.5 * math.pi
    for command in drive.commands:
        assert command.v == 0 or abs(command.v) >= limits.get("v_deadband", 0)
        assert command.w == 0 or abs(command.w) >= limits.get("w_deadband", 0)
    rng = np.random.default_rng(0)
    for _ in range(20):
        wandered = Goal(*(place + rng.uniform(-0.03, 0.03, 2)), tolerance=0.25)
        assert drive.run(wandered, 0.2)[:3] == (0, 0, "arrived")


def test_goals_are_visited_in_turn():
    goals, drive = [(2, 0), Goal(2, 2, heading=3.0), (0, 0), (2, 0)], Drive(navigator_for(robot()))
    assert drive.run(goals, 60).status == "arrived"
    assert drive.navigator.goal_index == 3
    poses, step = np.array(drive.poses), 0
    for place in [(2, 0), (2, 2), (0, 0), (2, 0)]:
        step += np.flatnonzero(np.hypot(*(poses[step:, :2] - place).T) <= 0.2)[0]
    assert drive.run((-2, 0), 20).status == "arrived"


@pytest.mark.parametrize("replanned", [False, True])
def test_a_path_is_kept_to_even_when_it_ends_where_it_began(replanned):
    corners = [(0, 0), (4, 0), (4, 4), (0, 4), (0, 0.1)]
    drive, path = Drive(navigator_for(robot())), Path(corners)
    anew = (lambda inputs: inputs | {"goal": Path(corners)}) if replanned else dict
    assert drive.run(path, 40, edit=anew).status == "arrived"
    driven = shapely.LineString(np.array(drive.poses)[:, :2])
    assert driven.hausdorff_distance(shapely.LineString(corners)) < 0.6


def test_an_obstacle_on_the_path_is_driven_round():
    drive = Drive(navigator_for(robot()), room(box(-0.4, -0.4, 0.4, 0.4)), start=(-4.0, 0.0, 0.0))
    assert drive.run(Path([(-4, 0), (4, 0)]), 25).status == "arrived"


def test_it_gets_out_of_a_deep_dead_end():
    trap = room(box(3, -2, 3.1, 2), box(-3, 2, 3.1, 2.1), box(-3, -2.1, 3.1, -2))
    assert Drive(shipped("turtlebot2_c2"), trap).run((4.5, 0), 90).status == "arrived"


def test_blocked_has_a_reason_and_ends_when_the_door_opens():
    drive = Drive(navigator_for(robot()), room(box(2, -6, 2.1, 6)))
    command = drive.run((4, 0), 120)
    assert command.status == "blocked" and "wide enough" in command.reason
    drive.enter(room(*wall_with_gap(2, -0.6, 0.6)))
    assert drive.run((4, 0), 30, until=("arrived",)).status == "arrived"


@pytest.mark.parametrize("goal", [(2.5, 0), (1.99, 0)])
def test_a_goal_that_the_body_cannot_reach_is_blocked(goal):
    drive = Drive(navigator_for(robot()), room(box(2, -1, 3, 1)))
    assert drive.run(Goal(*goal, tolerance=0.05), 150).status == "blocked"


@pytest.mark.parametrize(("width_m", "status"), [(1.0, "arrived"), (0.75, "blocked")])
def test_a_doorway_barely_wider_than_the_body(width_m, status):
    body = robot(footprint={"front": 0.5, "rear": 0.5, "left": 0.4, "right": 0.4})
    world = room(*wall_with_gap(2, 0.15 - width_m / 2, 0.15 + width_m / 2))
    drive = Drive(navigator_for(body, "k1"), world, noise=Noise(range_m=0.01))
    assert drive.run((4, 0), 120).status == status


def test_it_backs_out_of_a_corridor_too_narrow_to_turn_in():
    corridor = room(box(-1.5, 0.25, 1, 1), box(-1.5, -1, 1, -0.25), box(1, -1, 1.1, 1))
    assert Drive(navigator_for(robot()), corridor).run((-4, 2), 60).status == "arrived"


def test_a_goal_200_m_away():
    drive = Drive(
        navigator_for(robot()), room(box(3, -3, 4, 3), box(100, -8, 101, 8), half_m=300.0)
    )
    assert drive.run((200, 0), 260).status == "arrived"


def test_it_drives_on_through_odd_ranges_and_past_its_own_posts():
    def spoilt(inputs):
        scan = inputs["scan"]["laser"]
        scan.ranges[345:376] = np.resize([0.0, 0.001, 0.007, np.nan, np.inf], 31)
        scan.ranges[[90, 270, 450, 630]] = 0.14
        return inputs | {
            "scan": Scan(scan.ranges, scan.angle_min, scan.angle_increment, 0.023, 60.0)
        }

    assert Drive(navigator_for(robot())).run((0, 2), 10, edit=spoilt).status == "arrived"


@pytest.mark.parametrize("fov_deg", [360, 270])
def test_it_leaves_a_post_that_stands_inside_its_turning_circle(fov_deg):
    body = robot(
        footprint={"front": 0.3, "rear": 0.3, "left": 0.2, "right": 0.2},
        sensors=[{"fov_deg": fov_deg}],
    )
    assert (
        Drive(navigator_for(body), room(box(-0.01, 0.28, 0.01, 0.3))).run((0, 2), 30).status
        == "arrived"
    )
