import math

import numpy as np
import pytest
from helpers import ORIGIN, box, robot, room
from hypothesis import given
from hypothesis import strategies as st

from cedrnav_core import Cloud, Depth, Mount, Scan, load_robot
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.sensing.sensors import Sensors
from cedrnav_core.sim.blocks import NO_BLOCKS
from cedrnav_core.sim.sensors import Noise
from cedrnav_core.sim.simulation import Simulation

SMALL = {"radius": 0.1}


def points_of(body, reading):
    sensors = Sensors(body)
    ((name, reading),) = sensors.named(reading).items()
    return sensors.sweep(name, reading, body.footprint.shape()).points_m[:, :2]


def simulated_points(body, blocks=NO_BLOCKS, t=0.0, world=None):
    noise = Noise(range_m=0.01, dropout_share=0.02, sway_rad=math.radians(3))
    simulation = Simulation(
        world or room(half_m=5.5), body, ORIGIN, np.random.default_rng(0), noise, np.array(blocks)
    )
    simulation.t = t
    points_m = points_of(body, simulation.sense())
    return points_m[np.abs(points_m).max(axis=1) < 5]


def test_an_upside_down_laser_sees_left_as_right():
    ranges = np.full(360, np.inf)
    ranges[210] = 0.6
    points_m = points_of(
        robot(sensors=[{"roll": math.pi}]), Scan(ranges, -math.pi, math.radians(1))
    )
    assert points_m.tolist() == [pytest.approx([0.52, -0.30], abs=0.002)]


@given(
    st.floats(-0.3, 0.3),
    st.floats(-3, 3),
    st.booleans(),
    st.booleans(),
    st.integers(200, 3000),
    st.sampled_from([100, 270, 360]),
)
def test_walls_land_where_they_are_for_any_laser(
    offset, yaw, flipped, reversed_order, beams, fov_deg
):
    body = robot(
        sensors=[
            {
                "x": offset,
                "y": offset / 3,
                "yaw": yaw,
                "roll": math.pi * flipped,
                "beams": beams,
                "fov_deg": fov_deg,
            }
        ]
    )
    scan = Simulation(room(box(-2, -3, 4, 1)), body, ORIGIN, np.random.default_rng(0)).sense()[
        "laser"
    ]
    if reversed_order:
        scan = Scan(
            list(scan.ranges[::-1]),
            scan.angle_min + scan.angle_increment * (beams - 1),
            -scan.angle_increment,
        )
    x, y = points_of(body, scan).T
    assert len(x) == beams
    assert np.abs([x + 2, x - 4, y + 3, y - 1]).min(axis=0).max() < 0.015


def test_a_coarse_laser_leaves_no_holes_in_a_wall():
    x, y = points_of(robot(), Scan(np.full(16, 2.0), 0.0, math.tau / 16)).T
    assert np.diff(np.sort(np.arctan2(y, x))).max() < math.radians(2.1)


@pytest.mark.parametrize("range_min", [0.0, 0.023])
def test_error_codes_and_misses_are_not_obstacles(range_min):
    ranges = np.full(1081, 4.0, np.float32)
    ranges[520:561] = np.resize([0.0, 0.001, 0.007, 0.019, np.nan, np.inf, -1.0, 61.0], 41)
    body = robot(sensors=[{"x": 0.4}])  # outside the body, which would hide the mistake
    points_m = points_of(body, Scan(ranges, -2.356, math.radians(0.25), range_min, 60.0))
    assert np.hypot(*(points_m - (0.4, 0)).T) == pytest.approx(np.full(1040, 4.0))


def test_too_close_to_measure_is_an_obstacle():
    points_m = points_of(robot(), Scan([np.inf, -np.inf, np.inf], -0.01, 0.01, 0.5, 10.0))
    assert points_m.tolist() == [pytest.approx([0.5, 0])]


def test_own_posts_are_dropped_and_a_near_obstacle_is_kept():
    ranges = np.full(360, np.inf)
    ranges[[45, 135, 225, 315]], ranges[90] = 0.14, 0.28
    body = robot(footprint={"front": 0.3, "rear": 0.3, "left": 0.2, "right": 0.2})
    assert points_of(body, Scan(ranges, 0.0, math.radians(1))).tolist() == [
        pytest.approx([0, 0.28])
    ]


def test_an_own_part_flush_with_the_outline_is_learnt():
    body, counts = robot(), []
    sensors = Sensors(body)
    for range_m in (0.345, 0.34, 0.348, 0.356, 0.36, 0.5):
        scan = Scan([np.inf, range_m, np.inf], -0.02, 0.02)
        counts.append(len(sensors.sweep("laser", scan, body.footprint.shape()).points_m))
    assert counts == [0, 0, 0, 0, 0, 1]


def test_livox_zeros_are_dropped_before_the_mount():
    body = load_robot("go2").model_copy(update={"footprint": robot(footprint=SMALL).footprint})
    mount, rng = body.sensors[0].mount, np.random.default_rng(0)
    wall_m = np.column_stack(
        [np.full(600, 2.0), rng.uniform(-1, 1, 600), rng.uniform(0.25, 0.4, 600)]
    )
    packed = np.zeros((1000, 26), np.uint8)
    packed[400:, :12] = ((wall_m - mount[:3]) @ mount.rotation()).astype("<f4").view(np.uint8)
    points_m = points_of(body, Cloud.from_buffer(packed.tobytes(), 26))
    assert len(points_m) > 80
    assert points_m[:, 0] == pytest.approx(2.0, abs=0.02)
    with pytest.raises(Untrusted, match="cannot see"):
        points_of(body, Cloud.from_buffer(bytes(26_000), 26))


@pytest.mark.parametrize(
    ("encoding", "value"),
    [
        ("mono16", np.uint16(1500)),
        ("16UC1", np.uint16(1500)),
        ("32FC1", np.float32(1.5)),
        (None, 1.5),
    ],
)
def test_depth_encodings_give_the_same_wall(encoding, value):
    image = np.full((448, 544), value)
    image[200:220, 260:280] = 0
    # High enough that the foot of the image is above the floor, where it would be a drop.
    body = robot(height=3, sensors=[{"type": "depth", "z": 1.7, "fov_deg": 105}])
    x, y = points_of(body, Depth(image, 206.4, 206.4, 272, 224, encoding)).T
    assert x == pytest.approx(1.5, abs=0.015)
    assert np.interp(math.radians(30), np.arctan2(y, x), np.hypot(x, y)) == pytest.approx(
        1.73, abs=0.015
    )


def test_a_colour_image_is_refused_with_the_accepted_encodings():
    with pytest.raises(Untrusted, match=r"rgb8.*16UC1, mono16, 32FC1"):
        points_of(load_robot("k1"), Depth(np.zeros((4, 4, 3), np.uint8), 200, 200, 2, 2, "rgb8"))


@pytest.mark.parametrize("name", ["go2", "k1"])
@given(t=st.floats(0, 10))
def test_gait_sway_does_not_turn_the_floor_into_a_wall(name, t):
    assert len(simulated_points(load_robot(name), t=t)) == 0


@pytest.mark.parametrize(
    ("name", "bottom", "top", "is_obstacle"),
    [
        ("go2", 0.7, 0.76, False),
        ("k1", 0.7, 0.76, True),
        ("go2", 0.0, 0.25, True),
        ("k1", 0.0, 0.25, True),
        ("go2", 0.0, 0.03, False),
        ("k1", 0.0, 0.03, False),
        ("go2", 0.0, -0.5, True),
        ("k1", 0.0, -0.5, True),
    ],
)
def test_what_is_in_the_way_depends_on_the_body(name, bottom, top, is_obstacle):
    points_m = simulated_points(load_robot(name), [[2.5, 0, 0, 0.7, 0.7, bottom, top]], t=0.1)
    assert (len(points_m) > 0) == is_obstacle
    if is_obstacle:
        assert 1.5 < points_m[:, 0].min() < 1.82


@pytest.mark.parametrize(("top", "far_side_shows"), [(0.2, True), (2.0, False)])
def test_the_far_side_of_a_low_obstacle_is_one_too(top, far_side_shows):
    points_m = simulated_points(load_robot("k1"), [[2.0, 0, 0, 0.25, 0.4, 0.0, top]], t=0.1)
    x = points_m[abs(points_m[:, 1]) < 0.3, 0]
    assert x.min() == pytest.approx(1.75, abs=0.05)
    assert x.max() == pytest.approx(2.25 if far_side_shows else 1.75, abs=0.07)


def test_a_tilted_laser_does_not_see_the_floor():
    angles, mount = np.linspace(-1, 1, 201), Mount(z=0.3, pitch=0.2)
    to_floor_m = 0.3 / (math.sin(0.2) * np.cos(angles))
    to_floor_m[100] = 0.8
    points_m = points_of(robot(), Scan(to_floor_m, -1.0, 0.01, mount=mount))
    assert points_m.tolist() == [pytest.approx([0.8 * math.cos(0.2), 0])]


@pytest.mark.parametrize("kind", ["cloud", "depth"])
def test_a_3d_sensor_of_unstated_height_sees_walls_as_a_laser_would(kind):
    actual = robot(sensors=[{"type": kind, "z": 0.3}])
    readings = Simulation(room(half_m=2.0), actual, ORIGIN, np.random.default_rng(0)).sense()
    points_m = points_of(robot(sensors=[{"type": kind}]), readings)
    assert len(points_m) > 50
    assert np.abs(points_m).max(axis=1) == pytest.approx(2, abs=0.03)
