import math

import numpy as np
import pytest
import shapely
from helpers import footprints, seeds, shapely_core
from hypothesis import given
from hypothesis import strategies as st

from cedrnav_core.geometry import footprint as shapes
from cedrnav_core.geometry.grid import NOWHERE, UNREACHED, Grid, distance_grid, travel_times
from cedrnav_core.geometry.motion import (
    Drive,
    effective,
    follow,
    speed_to_stop_within,
    stopping_pose,
)
from cedrnav_core.geometry.planar import compose, relative, wrap_angle
from cedrnav_core.geometry.polar import bearing_of
from cedrnav_core.geometry.rotation import angles_of, rotation_of_angles

numbers = st.floats(-2, 2)
poses = st.tuples(numbers, numbers, numbers)


@given(poses, poses)
def test_relative_undoes_compose(a, b):
    assert relative(a, compose(a, b)) == pytest.approx(b, abs=1e-9)


@given(st.floats(-math.pi, math.pi), st.floats(0.01, 100))
def test_the_quick_bearing_agrees_with_atan2(angle, distance):
    assert (
        abs(wrap_angle(bearing_of(distance * math.cos(angle), distance * math.sin(angle)) - angle))
        < 2e-5
    )


@given(footprints, numbers, numbers, numbers, numbers)
def test_gaps_agree_with_shapely(footprint, ax, ay, bx, by):
    core = shapely_core(footprint)
    to_point = max(core.distance(shapely.Point(ax, ay)) - footprint.rounding_m, 0)
    assert max(shapes.gap_to_point(footprint, ax, ay), 0) == pytest.approx(to_point, abs=1e-6)
    to_segment = max(
        core.distance(shapely.LineString([(ax, ay), (bx, by)])) - footprint.rounding_m, 0
    )
    assert max(shapes.gap_to_segment(footprint, (ax, ay), (bx, by)), 0) == pytest.approx(
        to_segment, abs=1e-6
    )


@given(footprints, st.floats(-math.pi, math.pi))
def test_the_edge_range_lands_on_the_outline(footprint, bearing):
    (range_m,) = shapes.edge_ranges(footprint, np.array([bearing]))
    gap_m = shapes.gap_to_point(footprint, range_m * math.cos(bearing), range_m * math.sin(bearing))
    assert gap_m == pytest.approx(0, abs=1e-8)


@given(seeds, st.integers(3, 7))
def test_self_crossing_agrees_with_shapely(seed, corners):
    points = np.random.default_rng(seed).uniform(-1, 1, (corners, 2))
    assert shapes.crosses_itself(points) == (not shapely.LinearRing(points).is_simple)


@given(seeds)
def test_the_distance_grid_is_exact_up_to_its_cap(seed):
    points = np.random.default_rng(seed).uniform(-1.5, 1.5, (8, 2))
    grid = distance_grid(points, (-1.0, -1.0), (1.0, 1.0), 0.1, 0.6)
    cells = np.indices(grid.values.shape).transpose(1, 2, 0) * 0.1 - 1
    exact = np.linalg.norm(cells[:, :, None] - points, axis=-1).min(axis=-1)
    assert grid.values == pytest.approx(np.minimum(exact, 0.6), abs=1e-4)


def test_travel_times_are_distances_in_the_open_and_stop_at_walls():
    slowness = np.ones((101, 101), np.float32)
    slowness[80] = np.inf
    times = travel_times(Grid(slowness, 0.0, 0.0, 0.1), (1.0, 1.0), UNREACHED, NOWHERE).values
    assert times[70, 90] == pytest.approx(10, rel=0.02)
    assert (times[80:] == UNREACHED).all()


@given(st.floats(0.01, 3), st.floats(0, 0.5), st.floats(0.3, 5))
def test_the_stopping_speed_uses_exactly_the_room(room_m, reaction_s, decel):
    v = speed_to_stop_within(room_m, reaction_s, decel)
    drive = Drive(10.0, 1.0, 1.0, 1.0, decel, 1.0, 0.0, 0.0)
    coasted, velocity = follow(drive, (0.0, 0.0, 0.0), (v, 0.0), (v, 0.0), reaction_s)
    assert stopping_pose(drive, coasted, velocity)[0] == pytest.approx(room_m, abs=1e-3)


@given(numbers, numbers, st.sampled_from([0.0, 0.3]), st.sampled_from([0.0, 0.25]))
def test_effective_commands_are_in_the_limits_and_never_vanish(v, w, v_deadband, w_deadband):
    v, w = round(v, 3), round(w, 3)
    out_v, out_w = effective(Drive(1.0, 0.4, 1.2, 1.0, 1.0, 1.0, v_deadband, w_deadband), (v, w))
    assert out_v == 0 or (v_deadband <= abs(out_v) and -0.4 <= out_v <= 1 and out_v * v > 0)
    assert out_w == 0 or (w_deadband <= abs(out_w) <= 1.2 and out_w * w > 0)
    assert ((out_v, out_w) == (0, 0)) == ((v, w) == (0, 0))


@given(
    st.floats(-3, 3),
    st.floats(-1.5, 1.5) | st.sampled_from([math.pi / 2, -math.pi / 2]),
    st.floats(-3, 3),
)
def test_angles_survive_their_rotation(roll, pitch, yaw):
    rotation = rotation_of_angles(roll, pitch, yaw)
    assert rotation_of_angles(*angles_of(rotation)) == pytest.approx(rotation, abs=1e-7)
