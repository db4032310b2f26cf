import math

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
    wall_with_gap,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from cedrnav_core import InputError, Navigator
from cedrnav_core.geometry.footprint import gap_to_point
from cedrnav_core.geometry.planar import to_local
from cedrnav_core.navigation.shield.shield import Shield
from cedrnav_core.sim.sensors import Noise
from cedrnav_core.sim.tasks import room_task
from cedrnav_core.sim.world import build_world, discs, gap_to_world

NOISY = Noise(range_m=0.01, dropout_share=0.02)


class Reckless:
    """Full speed in a random direction, changed now and then."""

    def __init__(self, seed):
        self.rng, self.wish = np.random.default_rng(seed), (2.0, 0.0)

    def act(self, observation):
        if self.rng.random() < 0.15:
            self.wish = (self.rng.choice([2.0, 2.0, 0.0, -2.0]), self.rng.normal())
        return self.wish


@settings(max_examples=60)
@given(
    seeds,
    st.sampled_from([0.0, 0.2, 0.5]),
    st.booleans(),
    st.sampled_from([360, 270, 105]),
    st.booleans(),
)
def test_no_policy_can_cause_a_contact(seed, latency, acts_at_once, fov_deg, memory):
    sides = dict(
        zip(
            ("front", "rear", "left", "right"),
            np.random.default_rng(seed).uniform(0.15, 0.6, 4).tolist(),
            strict=True,
        )
    )
    spec = {"footprint": sides, "limits": {"v_max": 1.5}, "sensors": [{"fov_deg": fov_deg}]}
    body, actual = (
        robot(latency=latency, **spec),
        robot(latency=0 if acts_at_once else latency, **spec),
    )
    task = room_task(np.random.default_rng(seed), body, 20.0)
    drive = Drive(
        Navigator(body, Reckless(seed), memory=memory or fov_deg < 360),
        task.world,
        task.start,
        NOISY,
        actual=actual,
    )
    drive.run(task.goal, 30, until=())
    assert len(set(drive.poses)) > 10


def test_the_bare_policy_would_have_hit_the_wall():
    with pytest.raises(AssertionError, match="contact"):
        Drive(Navigator(robot(), Constant(1.0), shield=False, memory=False)).run((9, 0), 10)


@pytest.mark.parametrize("decel_share", [1.0, 0.6])
def test_noise_does_not_ratchet_the_robot_into_a_wall(decel_share):
    actual = robot(limits={"decel": 1.5 * decel_share})
    drive = Drive(
        Navigator(robot(), Constant(1.0), memory=False),
        room(box(2, -6, 3, 6)),
        noise=NOISY,
        actual=actual,
    )
    drive.run((9, 0), 200)
    assert (
        0.01
        < gap_to_world(drive.world, actual.footprint.shape(), drive.simulation.pose, 1.0)
        < 0.06
    )


def test_moving_away_is_always_allowed():
    drive = Drive(Navigator(robot(), Constant(-0.3), memory=False), room(box(0.355, -6, 1, 6)))
    drive.run((-5, 0), 3)
    assert drive.simulation.pose[0] < -0.6


def test_it_does_not_reverse_into_space_that_it_has_never_seen():
    body = robot(sensors=[{"fov_deg": 180}])
    drive = Drive(Navigator(body, Constant(-0.4), memory=False), room(box(-2, -1, -0.55, 1)))
    drive.run((-5, 0), 10)
    assert drive.simulation.pose[0] > -0.15


def test_clearance_grows_with_speed():
    def top_speed(half_width_m):
        aisle = room(box(-5, half_width_m, 5, 1), box(-5, -1, 5, -half_width_m))
        drive = Drive(
            Navigator(robot(), Constant(1.0), memory=False), aisle, start=(-4.0, 0.0, 0.0)
        )
        drive.run((9, 0), 4)
        return max(command.v for command in drive.commands)

    assert top_speed(0.2) < 0.5 < top_speed(0.4) == 1.0


def test_it_is_never_faster_than_it_can_see():
    body = robot(limits={"v_max": 3.0, "accel": 1.0}, sensors=[{"range_max": 1.5}])
    drive = Drive(Navigator(body, Constant(3.0), memory=False), room(half_m=12.0))
    drive.run((20, 0), 20)
    assert drive.simulation.pose[0] > 11


def test_people_about_never_raise_the_speed_that_a_short_view_allows():
    body = robot(sensors=[{"range_max": 0.6, "fov_deg": 100}])
    navigator = Navigator(body, Constant(1.0))
    navigator.step(0.0, ring_scan(), (0, 0, 0), (0, 0), (5, 0))
    shield = Shield(body)
    alone, among_people = (
        shield._within_sight((1.0, 0.0), navigator.state, body.footprint.shape(), people)
        for people in (False, True)
    )
    assert among_people[0] <= alone[0] < 0.5


@pytest.mark.parametrize(
    ("start", "velocity"),
    [((3.0, -3.5), (0.0, 1.0)), ((9.0, 0.1), (-0.8, 0.0)), ((1.3, 0.0), (0.4, 0.0))],
)
def test_it_only_creeps_within_half_a_metre_of_a_walker(start, velocity):
    def centre(t):
        return np.add(start, np.multiply(velocity, t))

    body = robot()
    drive = Drive(Navigator(body, Constant(1.0), memory=False), room(half_m=20.0))
    nearest_m = math.inf
    for _ in range(40):
        drive.run((19, 0), 0.2, movers=lambda t: build_world(discs(centre(t)[None], 0.25)))
        local = to_local(drive.simulation.pose, *centre(drive.simulation.t).tolist())
        gap_m = gap_to_point(body.footprint.shape(), *local) - 0.25
        nearest_m = min(nearest_m, gap_m)
        assert gap_m > 0.5 or drive.simulation.velocity[0] <= 0.201
        assert gap_m > 0 or drive.simulation.velocity == (0, 0)
        if gap_m <= 0:
            break
    assert nearest_m < 1.5


def test_a_wider_load_keeps_the_robot_out_of_a_gap_at_once():
    wide = {"front": 0.35, "rear": 0.35, "left": 0.26, "right": 0.26}
    world = room(*wall_with_gap(2, -0.225, 0.225))
    assert Drive(navigator_for(robot()), world).run((4, 0), 30).status == "arrived"

    drive = Drive(navigator_for(robot()), world, actual=robot(footprint=wide))
    drive.run((4, 0), 1)
    drive.navigator.set_footprint(wide)
    with pytest.raises(InputError, match="three or more"):
        drive.navigator.set_footprint([[0.3, 0.1], [-0.3, -0.1]])
    assert drive.run((4, 0), 120).status == "blocked"


def test_a_policy_can_be_swapped_while_driving():
    drive = Drive(Navigator(robot(), Constant(0.3)), start=ORIGIN)
    assert drive.run((5, 0), 2).v == 0.3
    drive.navigator.policy = Constant(0.5)
    assert drive.run((5, 0), 0.2).v == 0.5


def test_a_check_between_steps_stops_for_something_new_and_only_for_that():
    drive = Drive(
        navigator_for(robot()), room(box(0, 0.5, 3, 1)), start=(-4.0, 0.0, 0.0), noise=NOISY
    )
    simulation = drive.simulation

    def check(movers=None):
        simulation.advance(0.025)
        return drive.navigator.check(
            simulation.t, simulation.sense(movers), simulation.pose, simulation.velocity
        )

    for _ in range(30):
        simulation.send(
            drive.navigator.step(
                simulation.t, simulation.sense(), simulation.pose, simulation.velocity, (5, 0)
            )[:2]
        )
        assert [check() for _ in range(7)] == [None] * 7
        simulation.advance(0.025)
    x, y, _ = simulation.pose
    assert check(build_world(box(x + 0.8, y - 0.3, x + 1, y + 0.3)))[:3] == (0, 0, "driving")
