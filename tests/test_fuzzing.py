"""Every parser gives a usable result or one line that names the file. CEDRNAV_FUZZ adds rounds."""

import bz2
import gzip
import io
import json
import os
import random
import zipfile
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ring_scan
from PIL import Image
from recorded import Bag, header, laser_scan, link, message, odometry, placed, twist
from safetensors import safe_open
from safetensors.numpy import load_file, save
from spoiling import memory_cap, spoilt_array, spoilt_bytes, spoilt_tree, spoilt_words

from cedrnav_core import InputError, Observation, Robot, load_robot
from cedrnav_core.demos.recast import RecastRules, recast
from cedrnav_core.demos.store import Demonstrations
from cedrnav_core.incidents.account import Account
from cedrnav_core.incidents.replay import replay_incident
from cedrnav_core.incidents.report import describe
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.recordings.importing import import_drives
from cedrnav_core.recordings.recording import Choices
from cedrnav_core.sensing import messages
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.sensing.sensors import Sensors
from cedrnav_core.sim import barn
from cedrnav_core.sim.floor_plan import read_floor_plan

STORED = Path(__file__).parent / "stored"
EFFORT = int(os.environ.get("CEDRNAV_FUZZ", 1))
ROBOT = load_robot(STORED / "robot-1.yaml")
SOURCE = load_robot("source")
MAP = {"image": "m", "resolution": 0.1, "origin": [0, 0, 0], "negate": 0, "mode": "trinary"}
MAP |= {"occupied_thresh": 0.65, "free_thresh": 0.2}
CYLINDER = b"<link> <collision> <geometry> <cylinder> <radius> 0.1 </radius> </cylinder> "
CYLINDER += b"</geometry> </collision> </link>"
WORLD = b"<sdf> <world> <model> <pose> 1 2 0 0 0 0 </pose> %s </model> </world> </sdf>" % CYLINDER


def written(name, content):
    Path(name).write_bytes(content)
    return Path(name)


def spoilt_yaml(rng, tree, text):
    if rng.random() < 0.5:
        return json.dumps(spoilt_tree(rng, tree)).encode()
    return rng.choice([spoilt_words, spoilt_words, spoilt_bytes])(rng, text)


def robot_yaml(rng):
    text = (STORED / "robot-1.yaml").read_bytes()
    robot = load_robot(written("f.yaml", spoilt_yaml(rng, ROBOT.model_dump(mode="json"), text)))
    assert np.isfinite([robot.footprint.shape().turning_radius_m, *robot.limits.drive()]).all()
    assert Robot.model_validate_json(robot.model_dump_json(exclude_none=True)).name == robot.name


def floor_plan(rng):
    kind, mode = rng.choice(
        [("PPM", "L"), ("PPM", "1"), ("PNG", "RGBA"), ("PNG", "P"), ("BMP", "L")]
    )
    image = Image.fromarray(np.eye(20, dtype=np.uint8) * 255).convert(mode)
    image.save(pixels := io.BytesIO(), kind)
    text, content = json.dumps(MAP).encode(), pixels.getvalue()
    if rng.random() < 0.5:
        text = spoilt_yaml(rng, MAP, text)
    else:
        content = spoilt_bytes(rng, content, within=60)
    written("m", content)
    assert np.isfinite(read_floor_plan(written("f.yaml", text)).world.group_circles).all()


def barn_world(rng):
    cells, world, which = np.array([[3, 4], [5, 6]]), WORLD, rng.randrange(3)
    np.save(file := io.BytesIO(), spoilt_array(rng, cells) if which == 0 else cells)
    Path("f/path_files").mkdir(parents=True, exist_ok=True)
    written(
        "f/path_files/path_0.npy",
        spoilt_bytes(rng, file.getvalue()) if which == 1 else file.getvalue(),
    )
    task = barn.read_task(
        written("f/world_0.world", spoilt_words(rng, world) if which == 2 else world)
    )
    assert 5 <= task.optimal_time_s < 1e4 and np.isfinite(task.world.shapes).all()


def spoilt_tensor_file(rng, path):
    tensors, which = load_file(path), rng.randrange(3)
    with safe_open(path, "numpy") as file:
        facts = json.loads(file.metadata()["cedrnav"])
    if which == 0:
        name = rng.choice(sorted(tensors))
        tensors[name] = spoilt_array(rng, tensors[name])
    content = save(
        tensors, {"cedrnav": json.dumps(spoilt_tree(rng, facts) if which == 1 else facts)}
    )
    return written("f", spoilt_bytes(rng, content, within=2000) if which == 2 else content)


def policy(rng):
    loaded = MixturePolicy.load(spoilt_tensor_file(rng, STORED / "policy-1.safetensors"))
    assert np.isfinite(loaded.act(Observation(np.ones((1, 2)), (1.0, 0.0), (0.0, 0.0)))).all()


def demonstrations(rng):
    opened = Demonstrations.open(spoilt_tensor_file(rng, STORED / "demonstrations-1.safetensors"))
    for pairs in recast(opened, SOURCE, RecastRules()).pairs(1.0, np.random.default_rng(0)):
        assert np.isfinite(pairs.action).all()


def incident(rng):
    with zipfile.ZipFile(STORED / "flight-1.incident") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice([*members, "header.json", "objects.jsonl", "objects.jsonl"])
    if "json" in name:
        lines = members[name].splitlines()
        at = rng.randrange(len(lines))
        lines[at] = json.dumps(spoilt_tree(rng, json.loads(lines[at]))).encode()
        members[name] = b"\n".join(lines)
    else:
        members[name] = spoilt_bytes(rng, members[name], within=2000)
    with zipfile.ZipFile("f", "w") as archive:
        for member in members.items():
            archive.writestr(*member)
    replay_incident(Path("f"), account := Account())
    assert "Steps" in describe(account.summary())


def assert_imports(path):
    for episode in import_drives([path], SOURCE, Choices())[0].episodes():
        assert all(np.isfinite(column).all() for column in episode)


def carmen_log(rng):
    lines = (
        f"ODOM {t / 2} 0 0 0 0 0 {t} pc {t}\nFLASER 9 {'4 ' * 9}0 0 0 {t / 2} 0 0 {t} pc {t}\n"
        for t in np.arange(20) / 5
    )
    suffix, pack = rng.choice(
        [("", bytes), ("", bytes), (".gz", gzip.compress), (".bz2", bz2.compress)]
    )
    content = pack(spoilt_words(rng, "".join(lines).encode()))
    assert_imports(written(f"f.log{suffix}", spoilt_bytes(rng, content) if suffix else content))


@cache
def drive_messages():
    rows = [("/tf_static", link(0, "base_link", "laser", 0.1))]
    rows += [("/goal", message("geometry_msgs/PoseStamped", header(0, "map"), placed(1, 0)))]
    for t in 1000 + np.arange(10) / 5:
        rows += [("/odom", odometry(t, (t / 2, 0, 0))), ("/tf", link(t, "map", "odom"))]
        rows += [("/scan", laser_scan(t, ring_scan(beams=16))), ("/cmd_vel", twist(0.5))]
    return rows


def bag_messages(rng):
    name, spoilt_topic, seed = (
        Path(f"f{rng.random()}"),
        rng.choice(drive_messages())[0],
        rng.random(),
    )

    def spoil(topic, raw):
        """Now and then any message, and all of one topic alike, as by a bad driver."""
        if topic == spoilt_topic:
            return spoilt_bytes(random.Random(seed), raw, 120)
        return spoilt_bytes(rng, raw, 120) if rng.random() < 0.1 else raw

    with Bag(name, mcap=True) as bag:
        for topic, content in drive_messages():
            bag.write(topic, content, partial(spoil, topic))
            bag.t += 0.05
    assert_imports(name)


def sensor_layouts(rng):
    """Each size is one that the wire can carry, but may be a lie."""

    def size(true):
        return (
            true
            if rng.random() < 0.85
            else rng.choice([0, 1, 3, true - 1, 2**31, 2**32 - 1]) % 2**32
        )

    data = np.full(size(240) % 999, 64, np.uint8)
    shape = {"header": header(1, ""), "height": size(2), "width": size(10), "data": data}
    shape |= {"step": size(120), "row_step": size(120)}
    fields = [
        SimpleNamespace(name=n, offset=size(4 * i), datatype=size(7)) for i, n in enumerate("xyz")
    ]
    cloud = SimpleNamespace(**shape, fields=fields, point_step=size(12), is_bigendian=size(0))
    image = SimpleNamespace(**shape, encoding=rng.choice(["16UC1", "32FC1"]), is_bigendian=0)
    region = SimpleNamespace(width=size(0), height=size(0), x_offset=size(0), y_offset=0)
    lens = np.array([size(50), 0, 5, 0, 50, size(1), 0, 0, 1.0])
    info = SimpleNamespace(width=size(10), height=size(2), roi=region, k=lens, d=[], p=[0] * 12)
    livox = b"\0\1\0\0" + bytes(32) + b"\2\0\0\0" + b"@" * 39
    name, convert = rng.choice(
        [
            ("cloud", lambda: messages.cloud_of(cloud)),
            ("cloud", lambda: messages.livox_cloud_of(spoilt_bytes(rng, livox))),
            ("depth", lambda: messages.depth_of(image, info)),
        ]
    )
    try:
        sweep = Sensors(ROBOT).sweep(name, convert(), ROBOT.footprint.shape())
    except Untrusted as error:
        raise InputError(f"f: {error}") from error
    assert np.isfinite(sweep.points_m).all()


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize(
    ("parse", "rounds"),
    [
        (robot_yaml, 100),
        (floor_plan, 100),
        (barn_world, 100),
        (policy, 30),
        (demonstrations, 60),
        (incident, 12),
        (carmen_log, 40),
        (bag_messages, 30),
        (sensor_layouts, 300),
    ],
)
def test_spoilt_input_is_read_or_refused_in_one_line(tmp_path, monkeypatch, parse, rounds):
    monkeypatch.chdir(tmp_path)
    refusals = []
    with memory_cap():
        for seed in range(rounds * EFFORT):
            try:
                parse(random.Random(seed))
            except InputError as error:
                refusals.append(str(error))
    assert all(text.startswith("f") and text.isprintable() and len(text) < 600 for text in refusals)
    assert 0 < len(refusals) < rounds * EFFORT
