"""Small files that would take all the memory, and names that are not mere words."""

import bz2
import gzip
import io
import json
import re
import struct
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import ring_scan, robot
from PIL import Image
from spoiling import memory_cap

from cedrnav_core import FlightRecorder, InputError, Navigator, load_robot
from cedrnav_core.cli.main import main
from cedrnav_core.demos.store import Demonstrations
from cedrnav_core.incidents.incident_file import read_incident
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.recordings.carmen import read_carmen
from cedrnav_core.sim import barn
from cedrnav_core.sim.floor_plan import read_floor_plan
from cedrnav_core.support.tables import table

STORED = Path(__file__).parent / "stored"
NAME = "=1+1 <script>$x^$ a\\|b ../x \x1b[2J\0 小车"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(read, name, content):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=f"^{name}: ") as error, memory_cap(300):
        read(Path(name))
    return str(error.value)


def speckles():
    Image.fromarray(np.tile([[True, False], [False, False]], (1000, 1000))).save(
        file := io.BytesIO(), "PPM"
    )
    return file.getvalue()


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (lambda: b"P5 10000 10000 255 ", "64,000,000 pixels; crop"),
        (lambda: b"P5 999999 999999 255 ", "64,000,000 pixels; crop"),
        (lambda: b"P5 7000 7000 255 few", "cannot read"),
        (lambda: b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "cannot identify"),
        (speckles, "wall edges"),
    ],
)
def test_map_images(image, cause):
    Path("m").write_bytes(image())
    text = b"{image: m, resolution: 1, origin: [0, 0, 0], negate: 0, "
    assert cause in refusal(
        read_floor_plan, "m.yaml", text + b"occupied_thresh: 1, free_thresh: 0}"
    )


@pytest.mark.parametrize(
    ("name", "pack", "text", "cause"),
    [
        ("a.log.gz", gzip.compress, b"\n", "200 times its size"),
        ("a.clf.bz2", bz2.compress, b"#" * 99 + b"\n", "200 times its size"),
        ("a.log.gz", gzip.compress, b"0", "a line is over"),
    ],
)
def test_logs_that_inflate_to_gigabytes(name, pack, text, cause):
    content = pack(text * (200_000 // len(text))) * 10_000
    assert cause in refusal(lambda path: read_carmen(path, robot()), name, content)


def test_a_barn_world_with_entities():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    content = f'<!DOCTYPE sdf [<!ENTITY e0 "x">{entities}]><sdf>&e10;</sdf>'.encode()
    assert "DOCTYPE" in refusal(barn.read_task, "world_0.world", content)


@pytest.mark.parametrize("read", [MixturePolicy.load, Demonstrations.open])
def test_tensor_files_that_lie_about_their_size(read):
    lie = json.dumps({"x": {"dtype": "U8", "shape": [2**40], "data_offsets": [0, 2**40]}}).encode()
    assert "damaged" in refusal(read, "f", struct.pack("<Q", len(lie)) + lie)
    assert "too large" in refusal(read, "f", struct.pack("<Q", 2**26) + lie)


def test_incidents_that_inflate_or_reuse_their_arrays():
    def packed(method, **changes):
        with (
            zipfile.ZipFile(STORED / "flight-1.incident") as old,
            zipfile.ZipFile(file := io.BytesIO(), "w", method) as new,
        ):
            for name in old.namelist():
                new.writestr(name, changes.get(name.partition(".")[0], bytes)(old.read(name)))
        return file.getvalue()

    content = bytearray(packed(zipfile.ZIP_STORED))
    struct.pack_into("<I", content, content.index(b"PK\1\2", len(content) - 400) + 24, 10**9)
    assert "300 times its size" in refusal(read_incident, "f", content)
    assert "another method" in refusal(read_incident, "f", packed(zipfile.ZIP_BZIP2))
    again = rb'"array", ["|u1", [1000000], "C", 0]'
    content = packed(
        zipfile.ZIP_STORED,
        arrays=lambda old: old.ljust(1_000_000),
        objects=lambda old: re.sub(rb'"array", \[.*\d\](?=\])', again, old),
    )
    assert "overlap" in refusal(read_incident, "f", content)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_name_stays_text_in_every_report_and_picture(capsys):
    spec = load_robot("turtlebot2").model_dump(mode="json", exclude_none=True) | {"name": NAME}
    spec["sensors"][0]["name"] = NAME
    Path("r.yaml").write_text(json.dumps(spec))
    policy = MixturePolicy.load("turtlebot2")
    policy.robot = load_robot("r.yaml")
    policy.save("p")
    recorder = FlightRecorder(Navigator.load("p"), "saved")
    recorder.step(0.0, ring_scan(), (0, 0, 0), None, (3, 0))
    incident = recorder.save(NAME).result()
    for command in (
        "show r.yaml -o r.svg",
        "eval p --episodes 1 --bare --cores 1 --report eval.html",
        f"replay {incident} --report replay.html",
    ):
        assert main(command.split()) == 0
        output = capsys.readouterr().out
        assert "\\x1b[2J\\x00 小车" in output and output.replace("\n", "").isprintable()
    assert not [tag for tag in ElementTree.parse("r.svg").iter() if "script" in tag.tag]
    for page, scripts in (("eval.html", 0), ("replay.html", 1)):
        text = Path(page).read_text(encoding="utf-8")
        assert "=1+1 &lt;script&gt;$x^$" in text and text.count("<script>") == scripts
    assert re.fullmatch(r"[\w.-]+", incident.name) and incident.parent == Path("saved").absolute()
    row = table(["Robot"], [[NAME]]).splitlines()[-1]
    assert row == r"| =1+1 \<script>\$x^\$ a\\\|b ../x \\x1b\[2J\\x00 小车 |"
