import math

import numpy as np
import pytest
import shapely
from helpers import ORIGIN, box, footprints, robot, room, seeds, shapely_core
from hypothesis import given
from hypothesis import strategies as st

from cedrnav_core.geometry.footprint import rectangle, unit_vectors
from cedrnav_core.sim import rooms
from cedrnav_core.sim.contact import move
from cedrnav_core.sim.raycast import cast, fan
from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.sim.sensors import Noise
from cedrnav_core.sim.simulation import Simulation
from cedrnav_core.sim.tasks import SPARE_M, room_task
from cedrnav_core.sim.world import build_world, discs, gap_to_world


def cast_every_pair(shapes, pose, angles):
    directions, start = unit_vectors(angles + pose[2])[:, None], shapes[:, :2] - pose[:2]
    edge, radius = shapes[:, 2:4] - shapes[:, :2], shapes[:, 4]

    def cross(a, b):
        return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]

    with np.errstate(all="ignore"):
        to_line, along = (cross(start, x) / cross(directions, edge) for x in (edge, directions))
        ahead = (start * directions).sum(axis=-1)
        to_disc = ahead - np.sqrt(ahead**2 - (start**2).sum(axis=-1) + radius**2)
    hits = np.where(radius > 0, to_disc, np.where(abs(along - 0.5) <= 0.5, to_line, np.inf))
    return np.where(hits > 0, hits, np.inf).min(axis=1)


@given(seeds, st.sampled_from([105, 270, 360]), st.integers(8, 1100), st.sampled_from([3.0, 30.0]))
def test_ray_casting_equals_testing_every_pair(seed, fov_deg, beams, range_max):
    rng = np.random.default_rng(seed)
    task = room_task(rng, robot(), rooms.CLUTTER_SIDE_IN_RADII, concave_share=0.3)
    world = build_world(
        task.world.shapes, rooms.cylinder_field(rng).shapes + np.array([9, 0, 9, 0, 0])
    )
    beam_fan = fan(math.radians(fov_deg), beams)
    exact = cast_every_pair(world.shapes, task.start, np.arctan2(beam_fan.sin, beam_fan.cos))
    assert cast(world, task.start, beam_fan, range_max) == pytest.approx(
        np.where(exact < range_max, exact, np.inf)
    )


@given(seeds, footprints)
def test_the_gap_to_a_world_agrees_with_shapely(seed, footprint):
    rng = np.random.default_rng(seed)
    world, pose = rooms.room(rng, 20.0), tuple(rng.uniform(0, 20, 3).tolist())
    lines = shapely.linestrings(world.shapes[:, :4].reshape(-1, 2, 2))
    exact = (
        shapely.distance(shapely_core(footprint, pose), lines) - world.shapes[:, 4]
    ).min() - footprint.rounding_m
    assert max(gap_to_world(world, footprint, pose, 50.0), 0) == pytest.approx(
        max(exact, 0), abs=1e-6
    )


@given(st.floats(0.2, 1.5))
def test_a_fast_thin_body_cannot_jump_a_wire(wire_x):
    world, drive = (
        build_world(discs(np.array([[wire_x, 0.0]]), 0.001)),
        robot(limits={"v_max": 10}).limits.drive(),
    )
    pose, _, gap_m = move(
        world, rectangle(0.01, 0.01, 0.2, 0.2), drive, ORIGIN, (10.0, 0.0), (10.0, 0.0), 0.2
    )
    assert (gap_m, pose[0]) == (0, pytest.approx(wire_x - 0.011, abs=2e-4))


@pytest.mark.parametrize(("spare_m", "touches"), [(-0.003, True), (0.003, False)])
def test_a_corner_that_swings_past_is_judged_to_millimetres(spare_m, touches):
    body = robot()
    footprint = body.footprint.shape()
    world = build_world(box(-1, footprint.turning_radius_m + spare_m, 1, 2))
    _, _, gap_m = move(world, footprint, body.limits.drive(), ORIGIN, (0.0, 1.5), (0.0, 1.5), 2.0)
    assert (gap_m == 0) == touches


@pytest.mark.parametrize("latency", [0.0, 0.1, 0.5])
def test_commands_act_late_and_within_the_accelerations(latency):
    simulation = Simulation(room(), robot(latency=latency), ORIGIN, np.random.default_rng(0))
    for _ in range(3):
        simulation.send((5.0, 0.0))
        simulation.advance(0.2)
    assert simulation.velocity[0] == pytest.approx(1.5 * (0.6 - latency))
    assert simulation.pose[0] == pytest.approx(0.75 * (0.6 - latency) ** 2)


def test_noise_has_the_stated_size():
    noise, body = (
        Noise(range_m=0.01, dropout_share=0.02, drift_share=0.01),
        robot(sensors=[{"beams": 20_000}]),
    )
    clean, noisy = (
        Simulation(room(), body, ORIGIN, np.random.default_rng(0), each)
        for each in (Noise(), noise)
    )
    exact, measured = clean.sense()["laser"].ranges, noisy.sense()["laser"].ranges
    assert (measured == 0).mean() == pytest.approx(0.02, rel=0.2)
    assert (measured - exact)[measured > 0].std() == pytest.approx(0.01, rel=0.05)
    noisy.send((1.0, 0.0))
    noisy.advance(3.0)
    assert abs(noisy.odometry[0] / noisy.pose[0] - 1) == pytest.approx(0.01)


@pytest.mark.parametrize(
    ("half_length", "half_width", "sides"),
    [
        (0.3, 0.3, (10, 15)),
        (0.6, 0.3, (16, 24)),
        (0.6, 0.45, (18, 27)),
        (0.7, 0.3, (18, 27)),
        (0.7, 0.45, (20, 29)),
    ],
)
def test_rooms_have_the_sizes_of_table_i(half_length, half_width, sides):
    body = robot(
        footprint={
            "front": half_length,
            "rear": half_length,
            "left": half_width,
            "right": half_width,
        }
    )
    for side_m, in_radii in zip(
        sides, (rooms.CLUTTER_SIDE_IN_RADII, rooms.OPEN_SIDE_IN_RADII), strict=True
    ):
        task = room_task(np.random.default_rng(0), body, in_radii)
        shapes = task.world.shapes
        assert np.hypot(*(shapes[:, :2] - shapes[:, 2:4]).T).max() == pytest.approx(side_m)
        assert math.dist(task.start[:2], task.goal) >= 0.4 * side_m
        assert gap_to_world(task.world, body.footprint.shape(), task.start, 1.0) >= SPARE_M - 1e-6


@given(seeds, st.integers(0, 10_000))
def test_training_and_evaluation_never_share_a_stream(seed, index):
    assert (
        generator(Purpose.TRAINING, seed, index).random()
        != generator(Purpose.EVALUATION, seed, index).random()
    )
