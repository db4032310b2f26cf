"""Bags of every kind of sensor and odometry, whole, split and damaged."""

import math
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recorded import STORE, Bag, header, laser_scan, link, message, odometry, placed, twist
from rosbags.typesys import get_types_from_msg

from cedrnav_core import InputError, Scan, load_robot
from cedrnav_core.geometry.polar import BINS
from cedrnav_core.recordings.columns import Alike
from cedrnav_core.recordings.importing import import_drives
from cedrnav_core.recordings.recording import Choices
from cedrnav_core.recordings.scan_log import ScanLog
from cedrnav_core.sensing.messages import cloud_of, depth_of
from cedrnav_core.sensing.readings import Untrusted

ANGLES = np.linspace(-1, 1, 400)
AHEAD_MM = 5000 - 100 * np.arange(29)
XYZ = [message("sensor_msgs/PointField", axis, 4 * i, 7, 1) for i, axis in enumerate("xyz")]
LIVOX = "livox_ros_driver2/msg/Custom"
STORE.register(
    get_types_from_msg("uint32 offset_time\nfloat32[3] xyz\nuint8[3] marks", LIVOX + "Point")
    | get_types_from_msg(
        "std_msgs/Header header\nuint64 timebase\nuint32 point_num\nuint8 lidar_id\n"
        "uint8[3] rsvd\nCustomPoint[] points",
        LIVOX + "Msg",
    )
)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def wall_scan(x, ahead_m=5.0):
    return Scan((ahead_m - x) / np.cos(ANGLES), -1.0, 2 / 399, 0.02, 20.0)


def wall_points(x):
    ahead_m = np.full(400, 5 - x)
    return np.c_[ahead_m, ahead_m * np.tan(ANGLES), np.resize([0.0, 3.0], 400)].astype("<f4")


def towards_the_wall(bag, steps=range(30), each=lambda x: None):
    for step in steps:
        each(step * bag.period_s / 2)
        bag.tick(wall_scan(step * bag.period_s / 2), (step * bag.period_s / 2, 0.0, 0.0))


def imported(*bags, sensor="{type: laser}"):
    Path("r.yaml").write_text(
        f"footprint: {{radius: 0.2}}\nlimits: {{v_max: 1, w_max: 2}}\nsensors: [{sensor}]"
    )
    return import_drives([Path(bag) for bag in bags or ["bag"]], load_robot("r.yaml"), Choices())


def ahead_mm(drive):
    (episode,) = drive.episodes()
    return episode.ranges_mm[:, BINS // 2]


@given(st.text("ab/_", max_size=17), st.text("ab", max_size=9), st.sampled_from("<>1"))
def test_columns_hold_what_rosbags_would_decode(frame, child, encoding):
    def alike(*contents):
        kind = contents[0].__msgtype__
        if encoding == "1":
            raws = (STORE.cdr_to_ros1(STORE.serialize_cdr(c, kind), kind) for c in contents)
        else:
            raws = (STORE.serialize_cdr(c, kind, little_endian=encoding == "<") for c in contents)
        return Alike([bytes(raw) for raw in raws], encoding != "1")

    poses = alike(*(odometry(t, (t, 2, 0), (3, 4), (frame, child)) for t in (1.5, 2.25)))
    assert (poses.stamps_s().tolist(), poses.frame()) == ([1.5, 2.25], frame.lstrip("/"))
    assert np.hstack(poses.odometry())[1].tolist() == [2.25, 2, 0, 0, 0, 0, 1, 3, 0, 4]
    stamped = message("geometry_msgs/TwistStamped", header(1, frame), twist(1, 2))
    assert alike(stamped).twists(True).tolist() == alike(twist(1, 2)).twists(False).tolist()
    assert alike(stamped).twists(True).tolist() == [[1, 2]]
    scans = [Scan([n, 2, 3], -1, step, 0.5, 9) for n, step in enumerate((0.25, 0.25, 0.5))]
    runs = list(alike(*(laser_scan(1, scan, frame) for scan in scans)).scans())
    assert [(s.angle_increment, s.range_max, r[:, 0].tolist()) for _, s, r in runs] == [
        (0.25, 9, [0, 1]),
        (0.5, 9, [2]),
    ]


def test_many_scans_at_once_are_sensed_as_they_would_be_in_turn():
    robot, rng = load_robot("neato"), np.random.default_rng(0)
    ranges_m = rng.uniform(0.0, 0.6, (12, 360)).astype(np.float32)
    ranges_m[3], ranges_m[5], ranges_m[7] = math.nan, math.inf, 0.03
    together, in_turn = (ScanLog(robot, "laser", "", None, "") for _ in range(2))
    scans = [Scan(row, -3.0, math.tau / 360, 0.02, 5.0) for row in ranges_m]
    together.add_scans(scans[0], ranges_m, np.ones((12, 2)))
    assert sum(in_turn.add(scan, 1.0, 1.0) for scan in scans) == len(together.times) < 12
    assert np.array_equal(together.ranges_mm, in_turn.ranges_mm)


def test_of_a_quick_laser_only_the_scans_at_ticks_are_sensed():
    with Bag(Path("bag"), t=1000.11) as bag:
        bag.period_s = 0.025
        towards_the_wall(bag, range(240))
    (drive,) = imported()
    (log,) = drive.recording.scans
    assert (log.count, len(log.times), drive.recording.warnings) == (240, 31, [])
    assert ahead_mm(drive) == pytest.approx(AHEAD_MM - 50, abs=3)


@pytest.mark.parametrize("slides", [False, True])
def test_a_cloud_topic_whose_mount_follows_tf(slides):
    def cloud(x):
        if slides:
            bag.write("/tf", link(bag.t, "base_link", "lidar", x=x / 10))
        data = wall_points(x + slides * x / 10).view(np.uint8).ravel()
        layout = (header(bag.t, "lidar"), 1, 400, XYZ, False, 12, 4800)
        bag.write("/lidar", message("sensor_msgs/PointCloud2", *layout, data, True))

    with Bag(Path("bag")) as bag:
        towards_the_wall(bag, each=lambda x: cloud(x + 1))
    (drive,) = imported(sensor="{type: cloud, z: 0.5}")
    assert ahead_mm(drive) == pytest.approx(AHEAD_MM - 1000, abs=15)


def test_a_livox_topic_in_a_bag_that_defines_no_types():
    def cloud(x):
        marks, point = np.zeros(3, np.uint8), STORE.types[LIVOX + "Point"]
        points = [point(0, xyz, marks) for xyz in wall_points(x + 1)[150:250]]
        content = (header(bag.t, "livox_frame"), 0, len(points), 0, marks, points)
        bag.write("/livox/lidar", STORE.types[LIVOX + "Msg"](*content))

    with Bag(Path("bag")) as bag:
        bag.write("/tf_static", link(0, "base_link", "livox_frame", x=0.25))
        towards_the_wall(bag, each=cloud)
    with closing(sqlite3.connect("bag/bag.db3")) as database, database:  # as Humble writes them
        database.execute("DELETE FROM message_definitions")
    (drive,) = imported(sensor="{type: cloud, z: 0.5}")
    assert ahead_mm(drive) == pytest.approx(AHEAD_MM - 750, abs=15)


def test_a_depth_topic_with_its_own_lens_and_its_optical_frame():
    def images(x):
        for camera, focal_px in (("color", 500.0), ("depth", 50.0)):
            lens = np.array([focal_px, 0, 40, 0, focal_px, 5, 0, 0, 1])
            region = message("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
            sizes = (header(bag.t, "optical"), 10, 80)
            rest = (np.zeros(0), lens, np.zeros(9), np.zeros(12), 0, 0, region)
            bag.write(
                f"/{camera}/camera_info", message("sensor_msgs/CameraInfo", *sizes, "", *rest)
            )
            pixels = np.full(800, round(4000 - 1000 * x), "<u2").view(np.uint8)
            image = message("sensor_msgs/Image", *sizes, "16UC1", 0, 160, pixels)
            bag.write(f"/{camera}/image_raw", image)

    with Bag(Path("bag")) as bag:
        optical = (-0.5, 0.5, -0.5, 0.5)
        bag.write("/tf_static", link(0, "base_link", "optical", x=0.25, rotation=optical))
        towards_the_wall(bag, each=images)
    (drive,) = imported(sensor="{type: depth, z: 0.6}")
    assert ahead_mm(drive) == pytest.approx(AHEAD_MM - 750, abs=15)
    assert (drive.ticks.ranges_mm[0] < 9000).sum() > 30  # 77°, where the colour lens has 9°


def test_odometry_on_tf_alone():
    with Bag(Path("bag")) as bag:
        for step in range(30):
            bag.write("/tf", link(bag.t, "odom", "wheel_odom", 7.0))
            bag.write("/tf", link(bag.t, "odom", "base_link", 1.0, 0.1 * step, math.pi / 2))
            bag.write("/tf", link(bag.t, "map", "odom", 3.0 * step))
            bag.write("/scan", laser_scan(bag.t, wall_scan(0.1 * step)))
            bag.t += 0.2
    (drive,) = imported()
    assert drive.recording.topics["odometry"] == "/tf, odom to base_link"
    assert drive.episodes()[0].action == pytest.approx(np.tile((0.5, 0), (29, 1)), abs=1e-3)


def test_fast_lio_odometry_is_levelled_and_its_frames_give_no_mount():
    with Bag(Path("bag")) as bag:
        bag.write("/tf_static", link(0, "body", "laser"))
        for x in np.arange(30) / 10:
            tilted = odometry(bag.t, (x * math.cos(0.3), 0, 0), frames=("camera_init", "body"))
            tilted.pose.pose.position.z = x * math.sin(0.3)
            bag.write("/Odometry", tilted)
            bag.write("/scan", laser_scan(bag.t, wall_scan(x + 0.25)))
            bag.t += 0.2
    (drive,) = imported(sensor="{type: cloud, x: 0.25, z: 0.5, pitch: 0.3}")
    assert drive.recording.distance_m == pytest.approx(2.9)
    assert ahead_mm(drive) == pytest.approx(AHEAD_MM, abs=5)


@pytest.mark.parametrize("localised", [True, False])
def test_a_goal_in_map_follows_localisation(localised):
    def localise(x):
        if localised:
            bag.write("/tf", link(bag.t, "map", "odom", 10.0, 19.8 + min(x, 2) / 10, math.pi / 2))

    with Bag(Path("bag")) as bag:
        goal = message("geometry_msgs/PoseStamped", header(bag.t, "map"), placed(9.9, 23.1))
        bag.write("/goal_pose", goal)
        towards_the_wall(bag, each=localise)
    (drive,) = imported()
    assert [cut.goal.tolist() for cut in drive.cuts] == [
        pytest.approx((3.1, 0.1) if localised else (2.9, 0))
    ]
    assert ["'map'" in text for text in drive.recording.warnings] == [True] * (not localised)


def test_a_late_mount_counts_and_those_that_tf2_ignores_do_not():
    with Bag(Path("bag")) as bag:
        for _ in range(400):
            bag.write("/tf", link(bag.t, "base_link", "wheel"))
        bag.t += 1
        bag.write("/tf", link(bag.t, "base_link", "laser", x=0.25))
        bag.write("/tf", link(bag.t, "base_link", "laser", x=math.nan))
        bag.write("/tf", link(bag.t, "base_link", "laser", rotation=(0, 0, 0, 0)))
        bag.write("/tf", link(bag.t, "laser", "laser"))
        bag.write("/tf", link(bag.t, "", "laser"))
        towards_the_wall(bag)
    assert ahead_mm(*imported()) == pytest.approx(AHEAD_MM + 250, abs=3)


def test_a_scan_in_the_base_frame_is_not_moved_again():
    with Bag(Path("bag")) as bag:
        for x in np.arange(30) / 10:
            bag.write("/odom", odometry(bag.t, (x, 0, 0)))
            bag.write("/scan", laser_scan(bag.t, wall_scan(x), "base_link"))
            bag.t += 0.2
    assert ahead_mm(*imported(sensor="{x: 0.25}")) == pytest.approx(AHEAD_MM, abs=3)


@pytest.mark.parametrize(("padding", "row_step"), [(0, 24), (0, 0), (0, 48), (5, 29), (5, 0)])
def test_a_wrong_row_step_is_refused_only_where_it_matters(padding, row_step):
    points = np.arange(12, dtype="<f4").reshape(4, 3)
    data = np.pad(points.view(np.uint8).reshape(2, 24), ((0, 0), (0, padding))).ravel()
    cloud = message(
        "sensor_msgs/PointCloud2", header(1, ""), 2, 2, XYZ, False, 12, row_step, data, 1
    )
    if padding and not row_step:
        with pytest.raises(Untrusted, match="58 bytes, not 2 rows of 24"):
            cloud_of(cloud)
    else:
        assert np.array_equal(cloud_of(cloud).points, points)


def test_camera_info_is_read_as_its_definition_says():
    def lens(distortion, region):
        k, p = np.array([50, 0, 40, 0, 60, 30, 0, 0, 1.0]), np.zeros(12)
        p[[0, 5, 2, 6]] = 20, 22, 44, 32
        window = message("sensor_msgs/RegionOfInterest", *region, False)
        rest = (np.array([distortion]), k, np.zeros(9), p, 2, 2, window)
        info = message("sensor_msgs/CameraInfo", header(1, ""), 60, 80, "", *rest)
        pixels = np.zeros(600, np.uint8)
        depth = depth_of(
            message("sensor_msgs/Image", info.header, 15, 20, "16UC1", 0, 40, pixels), info
        )
        return depth.fx, depth.fy, depth.cx, depth.cy

    assert lens(0.0, (0, 0, 0, 0)) == (12.5, 15, 10, 7.5)
    assert lens(0.0, (30, 10, 30, 40)) == (25, 30, 5, 10)  # cropped, then binned
    assert lens(0.1, (0, 0, 0, 0)) == (5, 5.5, 11, 8)  # rectified


def split_bag(mcap):
    """The mount is in the first part alone, and the robot stands still in the last."""
    Path("bag").mkdir()
    for part, steps in enumerate((range(15), range(15, 30), [29] * 5)):
        with Bag(Path(f"part{part}"), mcap, t=1000 + 3 * part) as bag:
            if part == 0:
                bag.mount(0.25, 0.0, 0.0)
            towards_the_wall(bag, steps)
        shutil.copy(next(Path(f"part{part}").glob("part*")), "bag")
    return sorted(Path("bag").iterdir())


@pytest.mark.parametrize("mcap", [False, True])
def test_a_split_bag_is_one_drive_even_if_its_last_part_is_cut(mcap):
    parts = split_bag(mcap)
    assert ahead_mm(*imported()) == pytest.approx(AHEAD_MM + 250, abs=3)
    first, second = imported(*parts)
    assert second.recording.scans[0].mount.x == 0.25 and "never" in first.recording.warnings[0]

    parts[2].write_bytes(parts[2].read_bytes()[:5000])
    (drive,) = imported()
    assert ahead_mm(drive) == pytest.approx(AHEAD_MM + 250, abs=3)
    assert drive.recording.warnings == [f"{parts[2]} is damaged, and was left out"]


def test_a_split_bag_with_metadata():
    parts = split_bag(mcap=False)
    names = "".join(f"\n  - {part.name}" for part in parts)
    text = Path("part0/metadata.yaml").read_text()
    Path("bag/metadata.yaml").write_text(text.replace("\n  - part0.db3", names))
    (drive,) = imported()
    assert drive.recording.scans[0].count == 35 and drive.recording.warnings == []
    parts[2].unlink()
    (drive,) = imported()
    assert drive.recording.scans[0].count == 30 and "metadata" in drive.recording.warnings[0]


def test_damaged_messages_are_left_out():
    with Bag(Path("bag")) as bag:
        towards_the_wall(bag, range(15))
        for raw in (b"", b"\0\1\0\0" + b"\xff" * 900):
            bag.write_bytes("/scan", raw)
            bag.write_bytes("/odom", raw)
        # As long as its neighbours, but it claims more ranges than it has.
        bag.write(
            "/scan", laser_scan(bag.t, wall_scan(0)), lambda raw: raw[:52] + b"\xff" * 4 + raw[56:]
        )
        towards_the_wall(bag, range(15, 30))
    (drive,) = imported()
    assert ahead_mm(drive) == pytest.approx(AHEAD_MM, abs=3)
    assert len(drive.recording.warnings) == 2


def test_reading_goes_on_past_a_damaged_chunk():
    with Bag(Path("bag"), mcap=True) as bag:
        for chunk in range(3):
            towards_the_wall(bag)
            bag.t += 1
            if chunk < 2:
                bag.writer.storage.close_chunk()
    data = bytearray(Path("bag/bag.mcap").read_bytes())
    data[len(data) // 2 : len(data) // 2 + 5000] = b"\xff" * 5000
    Path("bag/bag.mcap").write_bytes(data)
    (drive,) = imported()
    assert len(drive.episodes()) == 2 and "damaged" in drive.recording.warnings[0]


@pytest.mark.parametrize("mcap", [False, True])
def test_damage_anywhere_gives_episodes_or_one_error(mcap):
    with Bag(Path("bag"), mcap) as bag:
        bag.mount(0.1, 0.0, 0.0)
        towards_the_wall(bag, each=lambda x: bag.write("/cmd_vel", twist(0.5)))
    file, rng = next(Path("bag").glob("bag.*")), np.random.default_rng(0)
    whole, read = file.read_bytes(), 0
    for at in rng.integers(len(whole) - 200, size=10):
        file.write_bytes(whole[:at] + rng.bytes(200) + whole[at + 200 :])
        try:
            episodes = imported()[0].episodes()
        except InputError:
            continue
        assert all(np.abs(episode.action).max() < 3 for episode in episodes)
        read += 1
    assert read
