import bz2
import json
import math
import os
from pathlib import Path

import numpy as np
import pytest
from helpers import box, room
from recorded import Bag, real_recordings, record_drives

from cedrnav_core import Scan, load_robot
from cedrnav_core.cli.main import main
from cedrnav_core.demos.store import Demonstrations
from cedrnav_core.recordings.importing import import_drives
from cedrnav_core.recordings.recording import Choices
from cedrnav_core.sim.raycast import cast, fan
from cedrnav_core.sim.world import discs

DRIVES = [
    "neato_ros1_square",
    "neato_ros1_follow",
    "neato_ros2_wander",
    "neato_ros2_avoid",
    "neato_mcap_square",
    "neato_gazebo_goal",
]
FAN = fan(math.tau, 360)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        assert main([*map(str, arguments), "--json"]) == status
        output = capsys.readouterr()
        return output.err.splitlines()[-1] if status else json.loads(output.out)

    return run


@pytest.fixture(scope="module")
def recordings(real_data):
    return real_recordings(real_data)


def straight_drive(
    bag, world_at=lambda x: [], spoil=lambda step, ranges: None, speed=0.4, command=None, steps=50
):
    for step in range(steps):
        pose = (-2.0 + 0.2 * speed * step, 0.0, 0.0)
        ranges = cast(
            room(box(0, 1, 1, 2), box(-3, -3, -2, -1), *world_at(pose[0])), pose, FAN, 20.0
        )
        spoil(step, ranges)
        bag.tick(Scan(ranges, FAN.first_rad, FAN.step_rad, 0.02, 20.0), pose, command)


def imported(**drive):
    with Bag(Path("bag")) as bag:
        straight_drive(bag, **drive)
    return import_drives([Path("bag")], load_robot("source"), Choices())[0]


@pytest.mark.parametrize(
    ("name", "scans", "distance_m"),
    [
        *zip(
            DRIVES,
            (404, 196, 243, 153, 185, 128),
            (5.94, 7.05, 5.37, 6.37, 3.57, 5.59),
            strict=True,
        ),
        ("carmen_intel", 13_631, 509.1),
    ],
)
def test_real_drives_need_no_option(run, recordings, name, scans, distance_m):
    is_neato = name in DRIVES
    result = run(
        "recast-bag",
        recordings[name],
        "--source",
        "neato" if is_neato else "pioneer",
        "--target",
        "go2",
        "-o",
        "d",
    )
    assert (result["scans"], result["distance_m"]) == (scans, pytest.approx(distance_m, rel=0.01))
    assert result["sensor_yaw_deg"] == 180 * is_neato and (result["mount"]["x"] < -0.08) == is_neato
    assert result["admitted_episodes"] == Demonstrations.open(Path("d")).episodes > 0
    assert sorted(os.listdir()) == ["d", "d.html"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("three_scanners", "no odometry"),
        ("old_index_scan", "rosbag reindex"),
        ("realsense_d435_depth", "no odometry"),
        ("ouster_cloud_mcap", "ROS 1"),
        ("nav2_mcap_zstd", "no topic for the sensor"),
    ],
)
def test_real_recordings_with_nothing_to_learn_say_why(run, recordings, name, cause):
    assert cause in run("recast-bag", recordings[name], "--source", "neato", "-o", "d", status=2)
    assert os.listdir() == []


def test_a_recorded_goal_is_used(recordings):
    (drive,) = import_drives([recordings["neato_gazebo_goal"]], load_robot("neato"), Choices())
    assert drive.cuts[0].goal == pytest.approx((3.385, 3.404), abs=0.001)


def test_a_wrong_mount_is_noticed_in_a_real_drive(run, recordings):
    refusal = run(
        "recast-bag",
        recordings["neato_ros1_follow"],
        "--source",
        "turtlebot2",
        "--yaml-mount",
        "--dry-run",
        status=2,
    )
    assert "face the other way" in refusal


def test_simulated_drives_survive_the_round_trip():
    with Bag(Path("bag")) as bag:
        originals = record_drives(bag, 8)
    (drive,) = import_drives([Path("bag")], load_robot("source"), Choices())
    for original, again in zip(originals, drive.episodes(), strict=True):
        assert len(again.action) == len(original.action)
        assert (np.abs(again.ranges_mm.astype(int) - original.ranges_mm) <= 15).mean() > 0.98
        assert np.abs(again.goal_m - original.goal_m).max() < 0.21  # it stopped that near its goal
        assert (np.abs(again.action - original.action).max(axis=1) < 1e-5).mean() > 0.9


def test_a_mirrored_laser_is_never_imported_silently(run):
    with Bag(Path("bag")) as bag:
        record_drives(bag, 2)
    Path("r.yaml").write_text(
        "footprint: {radius: 0.2}\nlimits: {v_max: 1, w_max: 2}\nsensors: [{yaw: 3.14, roll: 3.14}]"
    )
    assert "upside down" in run(
        "recast-bag", "bag", "--source", "r.yaml", "--yaml-mount", "--dry-run", status=2
    )


@pytest.mark.parametrize(("speed", "command"), [(0.4, None), (0.2, (0.5, 1.0)), (-0.2, None)])
def test_actions_are_what_the_robot_did_unless_it_followed_a_command(speed, command):
    (episode,) = imported(speed=speed, command=command).episodes()
    assert episode.action[1:] == pytest.approx(np.tile((speed, 0), (48, 1)), abs=1e-3)


def test_own_parts_strays_and_a_walker_ahead_are_removed():
    def spoil(step, ranges):
        ranges[88:92], ranges[(step * 97) % 360] = 0.18, 0.27

    drive = imported(spoil=spoil, world_at=lambda x: [discs(np.array([[x + 0.6, 0.0]]), 0.12)])
    (episode,) = drive.episodes()
    assert len(episode.action) == 49 and episode.ranges_mm[:38].min() > 900


@pytest.mark.parametrize("obstacle", [box(1, -0.05, 1.1, 0.05), box(0.5, 0.16, 1.5, 0.5)])
def test_a_real_contact_drops_the_episode(obstacle):
    assert [cut.dropped_for for cut in imported(world_at=lambda x: [obstacle]).cuts] == [
        "it touched something"
    ]


@pytest.mark.parametrize(("gap_s", "clock_shift_s"), [(0, 0), (86_400, 0), (0, -500)])
def test_jumps_gaps_and_clock_resets_cut_episodes(gap_s, clock_shift_s):
    with Bag(Path("bag")) as bag:
        straight_drive(bag)
        bag.t, bag.clock_shift_s = bag.t + gap_s, clock_shift_s
        straight_drive(bag)
    episodes = import_drives([Path("bag")], load_robot("source"), Choices())[0].episodes()
    assert [len(episode.action) for episode in episodes] == [49, 49]
    assert np.allclose(episodes[0].ranges_mm, episodes[1].ranges_mm, atol=3)


@pytest.mark.parametrize("mcap", [False, True])
def test_a_bag_without_metadata_is_read_and_a_cut_one_is_named(run, capsys, mcap):
    with Bag(Path("bag"), mcap) as bag:
        straight_drive(bag)
    Path("bag/metadata.yaml").unlink()
    assert run("recast-bag", "bag", "--source", "source", "--dry-run")["scans"] == 50
    (file,) = Path("bag").iterdir()
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert run("recast-bag", "bag", "--source", "source", "--dry-run", status=2).startswith(
        "cedrnav: bag: cannot be opened"
    )


def test_a_cut_log_gives_its_readable_part(run, recordings):
    Path("cut.clf").write_bytes(bz2.decompress(recordings["carmen_intel"].read_bytes())[:1_000_500])
    result = run("recast-bag", "cut.clf", "--source", "pioneer", "--dry-run")
    assert result["episodes"] > 0 and "damaged" in result["warnings"][0]


def test_nothing_is_overwritten_unasked(run):
    imported()
    Path("d").write_text("mine")
    assert "--force" in run("recast-bag", "bag", "--source", "source", "-o", "d", status=2)
    assert "also an input" in run(
        "recast-bag", "bag", "--source", "source", "-o", "bag/metadata.yaml", "--force", status=2
    )
    assert Path("d").read_text() == "mine"
    assert run("recast-bag", "bag", "--source", "source", "-o", "d", "--force")["episodes"] == 1


def test_few_drives_train_only_when_mixed_and_are_then_judged(run, recordings, demonstrations):
    run("recast-bag", recordings["carmen_intel"], "--source", "pioneer", "-o", "intel")
    assert "--demos-weight" in run("train", "jackal", "--demos", "intel", status=2)
    result = run("train", "jackal", "--demos", "intel", "--demos-weight", 0.3, "--updates", 20)
    assert [source["source"] for source in result["sources"]] == ["pioneer", "source"]
    assert result["held_out"]["pairs"] > 1000
