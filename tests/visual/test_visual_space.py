import math

import numpy as np
import pytest
from filmed import KERB, ROOM, SENSOR, START, TABLE, camera
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader

from cedrnav_core import Mount
from cedrnav_core.evaluation.suites import REAL_NOISE
from cedrnav_core.geometry.footprint import gap_to_point
from cedrnav_core.geometry.planar import along_arc, points_to_local, points_to_outer
from cedrnav_core.sensing.depth import depth_cloud
from cedrnav_core.sensing.messages import depth_of
from cedrnav_core.sim.sensors import Noise, SimulatedSensor
from cedrnav_core.visual.body import Bulk, random_bulk
from cedrnav_core.visual.space.ground import fit_ground
from cedrnav_core.visual.space.outline import outline_of
from cedrnav_core.visual.space.probes import probes
from cedrnav_core.visual.space.relief import fuse, relief_of
from cedrnav_core.visual.space.risk import clearance_pool, clearances, feasible_bins
from cedrnav_core.visual.space.unseen import SIDE, is_unseen
from cedrnav_core.visual.trajectory import ACTION_S, YAW_BINS_RAD, integrate

seeds = st.integers(0, 2**31)
STRAIGHT = integrate(np.tile((0.6, 0.0), (8, 1)))


@given(seeds)
def test_waypoints_are_the_cores_arcs(seed):
    actions, pose = np.random.default_rng(seed).uniform(-1, 1, (8, 2)), (0.0, 0.0, 0.0)
    for (v, w), waypoint in zip(actions, integrate(actions), strict=True):
        pose = along_arc(pose, v * ACTION_S, w * ACTION_S)
        assert np.allclose(waypoint, pose)


def test_rendered_depth_agrees_with_the_cores_ray_casting():
    pose = (1.2, 3.8, 0.3)
    cast = SimulatedSensor(SENSOR, *ROOM, False, Noise(), None).read(0, pose, None)
    shot = camera().shoot(0, pose)
    below_the_ceiling = np.s_[35:]
    error_mm = abs(shot.image.astype(int) - cast.image)[below_the_ceiling]
    assert (error_mm < 20).mean() > 0.98
    assert shot.colour.std(axis=(0, 1)).min() > 5


@pytest.mark.parametrize(("height", "step"), [(0.4, 0.02), (0.4, 0.2), (1.0, 0.02), (1.0, 0.2)])
def test_height_and_step_decide_what_is_in_the_way_though_the_camera_sways(height, step):
    elsewhere = (1.5, 4.2, 2.0)
    relief = relief_of(camera(REAL_NOISE).shoot(0.14, START), SENSOR.mount, START)
    obstacles = fuse([relief], elsewhere).obstacles_m(Bulk(0.5, 0.5, height, step))
    places = points_to_outer(elsewhere, obstacles)
    on_table, on_kerb = (np.hypot(*(places - block[:2]).T) < 0.6 for block in (TABLE, KERB))
    assert (on_table.any(), on_kerb.any()) == (height > 0.6, step < 0.15)
    assert not (~on_table & ~on_kerb & (abs(places[:, 1] - 4) < 3.7)).any()


@pytest.mark.parametrize(("step", "is_in_the_way"), [(0.18, False), (0.2, False), (0.125, True)])
def test_close_by_noise_does_not_make_a_kerb_too_tall(step, is_in_the_way):
    eye, bulk, pose = camera(REAL_NOISE), Bulk(0.5, 0.5, 0.58, step), (2.3, 3.3, 0.0)
    for t in np.arange(0, 4, 0.2):
        obstacles = relief_of(eye.shoot(t, pose), SENSOR.mount, pose).obstacles_m(bulk)
        assert (np.hypot(*(obstacles - (0.7, 0)).T) < 0.45).any() == is_in_the_way


@given(seeds)
def test_clearances_are_the_gaps_to_the_true_box(seed):
    rng = np.random.default_rng(seed)
    bulk, obstacles = random_bulk(rng), rng.uniform(-2, 2, (12, 2))
    poses = rng.uniform((-1, -1, -3), (1, 1, 3), (10, 3))
    for pose, said in zip(poses, clearances(obstacles, bulk, poses), strict=True):
        local = points_to_local(tuple(pose), obstacles)
        true = min(gap_to_point(bulk.footprint(), x, y) for x, y in local)
        assert -0.02 < said - min(true, 0.6) < 0.04 or max(said, true) < 0.01


@given(seeds)
def test_probes_give_the_gaps_to_the_true_box_and_the_unseen_share(seed):
    rng = np.random.default_rng(seed)
    bulk, outline = random_bulk(rng), outline_of(rng.uniform(-2, 2, (12, 2)))
    path, unseen = rng.uniform((-2, -2, -3), (2, 2, 3), (8, 3)), np.zeros((SIDE, SIDE), bool)
    unseen[:, SIDE // 2 :] = True  # all on the left
    (features,) = probes(outline[None], unseen[None], np.array([bulk]), path[None])
    for pose, gap, share in zip(path, (features[:8] + 3) / 10, features[8:16] / 3, strict=True):
        local = points_to_local(tuple(pose), outline.T.astype(float, order="C"))
        true = min(gap_to_point(bulk.footprint(), x, y) for x, y in local)
        assert abs(gap - np.clip(true, 0, 0.6)) < 0.002
        assert abs(pose[1]) < 0.8 or share == (pose[1] > 0)


def test_what_is_out_of_view_or_behind_a_wall_is_unseen_until_the_camera_turns():
    ahead, left = (6.0, 4.0, 0.0), (6.0, 4.0, 1.5)  # the wall is at x = 8
    first, second = (relief_of(camera().shoot(0, at), SENSOR.mount, at) for at in (ahead, left))
    places = [(1.5, 0.0), (2.5, 0.0), (0.0, 1.5), (-1.0, 0.0)]
    assert [is_unseen(first.unseen(), *at) for at in places] == [False, True, True, True]
    both = fuse([first, second], ahead).unseen()
    assert [is_unseen(both, *at) for at in places] == [False, True, False, True]


def test_corrections_turn_away_from_an_obstacle_and_further_for_a_wider_body():
    smallest = []
    for width in (0.3, 0.8):
        pool = clearance_pool(np.array([[1.4, 0.1]]), Bulk(0.5, width, 1, 0), STRAIGHT)
        assert pool[1, 18].min() < 0
        angles = YAW_BINS_RAD[feasible_bins(pool[None, 1], np.array([18]), 0.1)[0]]
        smallest.append(angles[abs(angles).argmin()])
    assert smallest[1] < smallest[0] < 0


def test_a_real_d435_frame_gives_no_false_ground_and_risks_that_grow_with_the_body(real_data):
    (path,) = (real_data / "recordings" / "realsense_d435_depth").glob("*.bag")
    with AnyReader([path]) as reader:

        def first(ending):
            wanted = [c for c in reader.connections if c.topic.endswith(f"Depth_0/{ending}")]
            connection, _, raw = next(reader.messages(wanted))
            return reader.deserialize(raw, connection.msgtype)

        depth = depth_of(first("image/data"), first("info/camera_info"))
    # It shows a wall 1.7 m ahead, a cabinet before that, a whiteboard on the right, and no floor.
    points = depth_cloud(depth).points
    points = points[points[:, 0] < 10]
    assert fit_ground(points, math.radians(50), 3.0) is None
    board = fit_ground(points @ Mount(roll=math.pi / 2).rotation().T, math.radians(50), 3.0)
    assert np.allclose(board, (0.18, 0.0, -0.33), atol=0.08)

    relief, counts = relief_of(depth, Mount(z=1.1), (0.0, 0.0, 0.0)), []
    for width in (0.2, 0.4, 0.8):
        bulk = Bulk(0.3, width, 1.2, 0.05)
        pool = clearance_pool(relief.obstacles_m(bulk), bulk, STRAIGHT)
        assert pool[1, 18].min() < 0
        angles = YAW_BINS_RAD[feasible_bins(pool[None, 0], np.array([18]), 0.08)[0]]
        assert (angles > 0).all()
        counts.append(len(angles))
    assert counts[0] > counts[1] > counts[2]
