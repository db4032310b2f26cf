"""The flight recorder, and `cedrnav replay`."""

import hashlib
import json
import threading
import tracemalloc
import zipfile
from array import array
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import Constant, Drive, box, ring_scan, room, shipped, wall_with_gap
from recorded import Bag, laser_scan, odometry, real_recordings

import cedrnav_core
from cedrnav_core import Cloud, Depth, FlightRecorder, Goal, InputError, KeepOutMask
from cedrnav_core.cli.main import main
from cedrnav_core.evaluation.episode import drive
from cedrnav_core.evaluation.suites import REAL_NOISE, open_suite
from cedrnav_core.incidents import incident_file
from cedrnav_core.incidents.shelf import Shelf
from cedrnav_core.policy.mixture import SHIPPED_POLICIES, MixturePolicy

STORED = Path(__file__).parent / "stored" / "flight-1.incident"
STILL = (0.0, 0.0, 0.0)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def replay(capsys):
    def run(*arguments, status=0):
        assert main(["replay", *map(str, arguments), "--json"]) == status
        output = capsys.readouterr()
        return output.err.splitlines()[-1] if status else json.loads(output.out)

    return run


def recorded(name="turtlebot2", **limits):
    return FlightRecorder(shipped(name), "saved", **limits)


def saved(recorder):
    recorder.close()
    return sorted(Path("saved").glob("*"))


def twists(result):
    return [(each["v"], each["w"]) for each in result["decisions"] if each["call"] == "step"]


def edited(path, member, edit):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile("edited.incident", "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if name == member else old.read(name))
    return "edited.incident"


@pytest.mark.parametrize(
    ("name", "world"), [("turtlebot2_c3", "squeezes"), ("go2", "people"), ("k1", "sealed")]
)
def test_a_replay_that_starts_in_the_middle_of_a_drive_is_exact(replay, monkeypatch, name, world):
    monkeypatch.setattr("cedrnav_core.incidents.log.WINDOW_S", 2.0)
    monkeypatch.setattr("cedrnav_core.incidents.log._STRETCH_S", 1.0)
    recorder = recorded(name)
    task = replace(open_suite(world, recorder.robot, 1).task(0), time_limit_s=9.0)
    commands = drive(recorder, task, True, np.random.default_rng(0)).commands
    result = replay(recorder.save().result())
    assert result["exact"] and 10 <= result["steps"] < len(commands) - 10
    assert twists(result) == [command[:2] for command in commands[-result["steps"] :]]
    assert np.any(twists(result))
    digest = hashlib.sha256((SHIPPED_POLICIES / f"{name}.safetensors").read_bytes())
    assert (result["policy"], result["policy_sha256"]) == (name, digest.hexdigest())


def test_the_last_30_s_depend_on_all_that_was_set_and_seen_before(replay, monkeypatch):
    recorder, cells = recorded(), np.zeros((40, 40), bool)
    driver = Drive(recorder, room(*wall_with_gap(1.5, -1, 1)), noise=REAL_NOISE)
    route = cedrnav_core.Path(np.array([(0, 0), (4, 0), (4, 4), (4, -4.0)]), id=threading.Lock())
    cells[10:30, 10:30] = True

    def localised(inputs):
        recorder.set_keep_out(KeepOutMask(cells, 0.05, (3.5, 1.0, inputs["t"] / 1000)))
        recorder.check(inputs["t"], inputs["scan"], inputs["pose"])
        return inputs

    recorder.set_speed_limit(m_per_s=0.25)
    driver.run(route, 25, edit=localised)
    recorder.set_footprint({"front": 0.3, "rear": 0.3, "left": 0.2, "right": 0.2})
    recorder.policy = MixturePolicy.load("turtlebot2_c1")
    driver.run(route, 18, edit=localised)
    file = recorder.save().result()
    result = replay(file)
    assert result["exact"] and 30 <= result["duration_s"] <= 35.2
    assert (result["policy"], result["statuses"]) == ("turtlebot2_c1", {"driving": result["steps"]})
    assert not replay(file, "--policy", "turtlebot2_c4")["exact"]

    monkeypatch.setattr(incident_file, "CODE", "another release")
    cold = replay(file)
    assert not cold["exact"] and "empty memory" in cold["warnings"][0]
    assert max(v for v, _ in twists(cold)) == pytest.approx(0.25, abs=0.01)


def test_recording_changes_no_command():
    drives = [Drive(each, room(box(1, -1, 2, 0.2))) for each in (recorded("k1"), shipped("k1"))]
    for each in drives:
        each.run((4, 0), 3)
    assert drives[0].commands == drives[1].commands and drives[0].poses[-1][0] > 0


def test_reused_buffers_bad_input_and_a_policy_of_ones_own_replay_exactly(replay):
    recorder, scan, pose = recorded(), ring_scan(), array("d", STILL)
    recorder.policy, goal = Constant(0.3), [Goal(1, 0), Goal(3, 0, id=object())]
    for step in range(10):
        scan.ranges[:], pose[0], recorder.policy.w = 4 - step / 50, step / 50, step / 20
        assert recorder.step(step / 5, scan, pose, None, goal).status == "driving"
    loop = []
    loop.append(loop)
    for bad in ({"t": "now"}, {"scan": {"laser": 5}}, {"scan": Cloud("x")}, {"goal": loop}):
        inputs = {"t": 2.0, "scan": scan, "pose": pose, "goal": goal} | bad
        assert recorder.step(**inputs).status == "fault"
    result = replay(recorder.save().result())
    assert result["exact"] and result["statuses"] == {"driving": 10, "fault": 4}
    assert (result["policy"], result["policy_sha256"]) == ("Constant", None)


def test_a_long_tuple_of_goals_is_kept_once(replay):
    recorder, goals = recorded(), tuple(Goal(1 + n / 500, 0) for n in range(500))
    for step in range(20):
        recorder.step(step / 5, ring_scan(4 - step / 50), (step / 50, 0, 0), None, goals)
    file = recorder.save().result()
    with zipfile.ZipFile(file) as archive:
        assert 500 <= archive.read("objects.jsonl").count(b"goal:Goal") < 1500
    assert replay(file)["exact"]


def test_a_fault_and_a_block_are_saved_but_not_the_wait_for_first_readings(replay):
    recorder = recorded()
    assert recorder.step(0.0, None, STILL, None, (3, 0)).status == "fault"
    recorder.step(0.2, ring_scan(), STILL, None, (3, 0))
    recorder.set_keep_out([[(2, -1), (4, -1), (4, 1), (2, 1)]])
    for t in (0.4, 0.6):
        recorder.step(t, ring_scan(), STILL, None, (3, 0))
    recorder.fault(0.8, "</script>: gone")
    block, fault = saved(recorder)
    assert "keep-out" in replay(block)["reason"]
    assert replay(fault, "--report", "r.html")["faults"]["</script>: gone"] == 1
    assert Path("r.html").read_text().count("</script>") == 1


def test_a_flapping_fault_is_saved_ever_more_seldom():
    shelf, times_s = Shelf(Path(), 1e6), range(0, 1000, 2)
    due_s = [t for t in times_s if shelf.is_due(t, "fault", f"scan: none for {t} s")]
    assert due_s == [0, 30, 90, 210, 450, 930]
    assert shelf.is_due(1000, "fault", "odom: none") and shelf.is_due(
        1700, "fault", "scan: none for s"
    )


def test_a_flapping_fault_pushes_out_only_its_own_files():
    shelf, files = Shelf(Path(), 550), []
    Path("notes.incident").write_bytes(bytes(1000))
    for index, cause in enumerate(["blocked", "request", *["fault-scan"] * 20]):
        files.append(Path(f"20270101-000000.{index:03}Z-{cause}.incident"))
        files[-1].write_bytes(bytes(100))
        shelf.make_room(files[-1])
    assert sorted(Path().iterdir()) == [*files[:3], *files[-2:], Path("notes.incident")]


@pytest.mark.parametrize(("max_memory_mb", "whole"), [(100, True), (8, False)])
def test_memory_is_bounded_and_images_are_not_kept(replay, max_memory_mb, whole):
    recorder = recorded("k1", max_memory_mb=max_memory_mb)
    image = np.full((240, 320), 3.0, np.float32)
    tracemalloc.start()
    for t in np.arange(0, 45, 0.25).tolist():
        recorder.check(t, Depth(image + t / 1000, 200, 200, 160, 120, stamp=t), STILL)
    held_mb = tracemalloc.get_traced_memory()[0] / 1e6
    tracemalloc.stop()
    assert held_mb < min(max_memory_mb + 4, 30)  # the images come to 55 MB
    result = replay(recorder.save().result())
    assert result["exact"] and (result["decisions_checked"] >= 120) == whole


def test_driving_goes_on_when_nothing_can_be_saved():
    Path("saved").write_text("a file")
    reports = []
    recorder = recorded(report=reports.append)
    with pytest.raises(InputError, match="could not save"):
        recorder.save().result()
    assert recorder.step(0.0, ring_scan(), STILL, None, (3, 0)).v > 0 and len(reports) == 1


def test_a_version_1_file_still_replays(replay):
    result = replay(STORED, "--report", "r.html")
    assert (result["kind"], result["robot"], result["steps"]) == ("fault", "go2", 8)
    assert result["statuses"] == {"driving": 7, "fault": 1}
    on_the_robot = [each["recorded"] or each for each in result["decisions"]]
    assert [each["v"] for each in on_the_robot] == pytest.approx([0.3, *[0.6] * 4, 0.3, 0, 0])
    assert 0 < max(v for v, _ in twists(result)) <= 0.6 + 1e-9  # its speed limit


def test_a_bad_file_gives_one_line(replay):
    whole = STORED.read_bytes()
    for damaged in (whole[:-50], whole[:200] + bytes(50) + whole[250:], b""):
        Path("cut.incident").write_bytes(damaged)
        assert "damaged" in replay("cut.incident", status=2)
    newer = edited(STORED, "header.json", lambda text: text.replace(b'n": 1', b'n": 2'))
    assert "upgrade" in replay(newer, status=2)
    ours, other = b"cedrnav_core.navigation.command:Command", b"subprocess:Popen"
    foreign = edited(STORED, "objects.jsonl", lambda text: text.replace(ours, other))
    assert "not one of cedrnav's classes" in replay(foreign, status=2)
    assert "give one file" in replay(".", status=2)


@pytest.mark.parametrize(("clock_shift_s", "has_odometry"), [(0, True), (-900, True), (0, False)])
def test_a_bag_is_replayed_with_its_own_timing(replay, clock_shift_s, has_odometry):
    with Bag(Path("bag")) as bag:
        for tick in range(60):
            bag.t, x = 1000 + tick / 10, 0.02 * tick * has_odometry
            if has_odometry:
                bag.write("/odom", odometry(bag.t + clock_shift_s, (x, 0, 0), (0.2, 0)))
            if not 30 <= tick < 42:
                bag.write("/scan", laser_scan(bag.t + clock_shift_s, ring_scan(5 - tick / 100)))
    assert "--policy" in replay("bag", status=2)
    result = replay("bag", "--policy", "turtlebot2", "--report", "r.html")
    faults_s = [each["t"] for each in result["decisions"] if each["status"] == "fault"]
    assert faults_s == pytest.approx([3.5, 3.7, 3.9, 4.1]) and result["statuses"]["driving"] == 25
    assert result["decisions"][1]["wish"][0] > 0.1
    assert len(result["warnings"]) == (clock_shift_s != 0 or not has_odometry)


@pytest.mark.parametrize(
    "name", ["ros1_square", "ros1_follow", "ros2_wander", "ros2_avoid", "mcap_square"]
)
def test_real_drives_leave_no_point_in_the_body_and_seem_not_frozen(replay, real_data, name):
    result = replay(real_recordings(real_data)[f"neato_{name}"], "--policy", "neato")
    assert result["steps_with_points_inside"] == 0
    assert not [reason for reason in result["faults"] if "frozen" in reason]
    assert result["statuses"]["driving"] > 0.5 * result["steps"] > 75


def test_scans_that_lag_a_real_stop_are_not_frozen_odometry(replay, real_data, monkeypatch):
    """The navigator is left to think that its own commands go out, so it expects motion."""
    monkeypatch.setattr(cedrnav_core.Navigator, "overridden", lambda self, twist: None)
    faults = replay(real_recordings(real_data)["neato_ros2_wander"], "--policy", "neato")["faults"]
    assert faults and not [reason for reason in faults if "frozen" in reason]
