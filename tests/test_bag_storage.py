"""Bags as recorders, and then people, leave them on disk."""

import math
import os
import resource
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from helpers import ring_scan
from recorded import STORE, Bag, header, laser_scan, message, odometry, twist
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionFormat, CompressionMode
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from spoiling import limited

from cedrnav_core import InputError, load_robot
from cedrnav_core.recordings import inflating, storage
from cedrnav_core.recordings.importing import import_drives
from cedrnav_core.recordings.recording import Choices


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", "tmp")


def drive(bag):
    for step in range(10):
        bag.tick(ring_scan(beams=90), (step / 10, 0, 0), (0.5, 0))


def record(mcap=False, mode=None, also=lambda bag: None):
    bag = Bag(Path("bag"), mcap)
    if mode:
        bag.writer.set_compression(mode, CompressionFormat.ZSTD)
    with bag:
        also(bag)
        drive(bag)


def read(path="bag"):
    (found,) = import_drives([Path(path)], load_robot("source"), Choices())
    assert (found.recording.scans[0].count, len(found.episodes())) == (10, 1)
    assert os.listdir("tmp") == []
    return found.recording


@pytest.mark.parametrize(
    ("mcap", "mode"),
    [
        (False, CompressionMode.FILE),
        (False, CompressionMode.MESSAGE),
        (True, CompressionMode.STORAGE),
    ],
)
def test_a_compressed_bag_needs_no_metadata_and_may_not_inflate_far(monkeypatch, mcap, mode):
    record(mcap, mode)
    assert read().warnings == []
    Path("bag/metadata.yaml").unlink()
    assert read().warnings == read(next(Path("bag").iterdir())).warnings == []
    for module in (inflating, storage):
        monkeypatch.setattr(module, "MAX_CHUNK_BYTES", 100)
    monkeypatch.setattr(storage, "MAX_RATIO", 1)
    with pytest.raises(InputError, match="bag: inflates to over"):
        read()


def test_no_room_to_unpack_is_not_called_damage():
    record(mode=CompressionMode.FILE)
    with pytest.raises(InputError, match="set TMPDIR"), limited(resource.RLIMIT_FSIZE, 1000):
        read()
    assert os.listdir("tmp") == []


@pytest.mark.parametrize("name", ["run #1", "50%25 speed?", "monday.log"])
def test_any_folder_name_will_do(name):
    record()
    shutil.move("bag", name)
    assert read(name).warnings == []


def test_an_edited_metadata_file_hides_no_messages():
    record()
    text = Path("bag/metadata.yaml").read_text()
    Path("bag/metadata.yaml").write_text(text.replace("message_count: 10", "message_count: 0"))
    assert read().warnings == []


def test_a_type_that_was_recorded_without_its_definition():
    record()
    with closing(sqlite3.connect("bag/bag.db3")) as database, database:
        database.execute("UPDATE message_definitions SET encoding = '' WHERE id = 3")
    assert read().warnings == []


def test_an_unmerged_journal_is_named():
    record()
    Path("bag/bag.db3-wal").write_bytes(b"left by a power cut")
    assert "wal_checkpoint" in read().warnings[0]


def test_other_types_on_our_topics_and_under_our_type_names_are_passed_over():
    STORE.register(get_types_from_msg("float32 ticks", "wheels/msg/Odometry"))

    def others(bag):
        bag.write("/odometer/odom", STORE.types["wheels/msg/Odometry"](1.0))
        bag.write("/cmd_vel", message("geometry_msgs/TwistStamped", header(1, "base"), twist(9.0)))
        del bag.connections["/cmd_vel"]

    record(also=others)
    with closing(sqlite3.connect("bag/bag.db3")) as database, database:
        database.execute("UPDATE topics SET name = '/wheel/odometry' WHERE name = '/odom'")
    assert read().commands[:, 1:].tolist() == [[0.5, 0]] * 10


def test_an_mcap_file_with_no_index_may_be_slightly_out_of_order():
    def late(bag):
        bag.t += 0.1
        bag.write("/cmd_vel", twist(0.5))
        bag.t -= 0.1

    record(mcap=True, also=late)
    content = Path("bag/bag.mcap").read_bytes()
    Path("bag/bag.mcap").write_bytes(content[:-28] + bytes(20) + content[-8:])  # no summary
    assert read().warnings == []


@pytest.mark.parametrize("compression", list(rosbag1.Writer.CompressionFormat))
def test_a_ros1_bag_with_a_bad_definition_on_another_topic(monkeypatch, compression):
    writer, types = rosbag1.Writer("b.bag"), get_typestore(Stores.ROS1_NOETIC)
    writer.set_compression(compression)
    with writer:
        other = writer.add_connection("/x", "x/msg/X", msgdef="Definition of x/X!", md5sum="0")
        writer.write(other, 10**9, b"x")
        for topic, make in (
            ("/odom", lambda t: odometry(t, (t / 2, 0, math.tau))),
            ("/scan", lambda t: laser_scan(t, ring_scan(beams=90))),
        ):
            kind = make(0).__msgtype__
            connection = writer.add_connection(topic, kind, typestore=types)
            for t in (1 + step / 5 for step in range(10)):
                raw = STORE.cdr_to_ros1(STORE.serialize_cdr(make(t), kind), kind)
                writer.write(connection, round(t * 1e9), raw)
    shutil.move("b.bag", "b.bag.active")
    assert read("b.bag.active").warnings == []
    monkeypatch.setattr(inflating, "MAX_CHUNK_BYTES", 100)
    with pytest.raises(InputError, match="inflates to over"):
        read("b.bag.active")
