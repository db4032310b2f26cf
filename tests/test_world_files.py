import json
import math
import shutil

import numpy as np
import pytest
from helpers import robot
from PIL import Image

from cedrnav_core import InputError
from cedrnav_core.sim import barn
from cedrnav_core.sim.floor_plan import floor_plan_task, read_floor_plan
from cedrnav_core.sim.raycast import cast, fan
from cedrnav_core.sim.world import gap_to_world

MAP = """image: m.png
resolution: 0.5
origin: [10, 20, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""


@pytest.fixture
def read(tmp_path):
    def read(pixels, text=MAP, mode="L"):
        image = Image.fromarray(np.array(pixels, np.uint16 if mode == "I;16" else np.uint8))
        (image if mode == "I;16" else image.convert(mode)).save(tmp_path / "m.png")
        (tmp_path / "m.yaml").write_text(text)
        return read_floor_plan(tmp_path / "m.yaml")

    return read


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P", "LA"])
def test_shades_follow_the_files_own_thresholds(read, mode):
    shades = [[254, 205, 127, 0]]
    assert read(shades, mode=mode).free[:, 0].tolist() == [True, False, False, False]
    assert read(shades, MAP.replace("0.196", "0.25"), mode).free[:, 0].tolist() == [
        True,
        True,
        False,
        False,
    ]
    assert read(shades, MAP.replace("negate: 0", "negate: 1"), mode).free[:, 0].tolist() == [
        False,
        False,
        False,
        True,
    ]


def test_sixteen_bit_and_raw_images(read):
    assert read([[65000, 30000, 300]], mode="I;16").free[:, 0].tolist() == [True, False, False]
    assert read([[0, 100, 255]], MAP + "mode: RAW").free[:, 0].tolist() == [True, False, False]


@pytest.mark.parametrize("yaw", [0.0, 3.14, -0.7])
def test_the_first_row_is_the_top_and_the_origin_turns_the_map(read, yaw):
    plan = read([[0, 0, 0], [254, 254, 254], [254, 254, 254]], MAP.replace("20, 0]", f"20, {yaw}]"))
    x, y = 10 + 0.25 * (math.cos(yaw) - math.sin(yaw)), 20 + 0.25 * (math.sin(yaw) + math.cos(yaw))
    behind_right_ahead_left = cast(plan.world, (x, y, yaw), fan(math.tau, 4), 10.0)
    assert behind_right_ahead_left == pytest.approx([0.25, 0.25, 1.25, 0.75])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MAP.replace("m.png", "gone.png"), "image: cannot read"),
        (MAP.replace("m.png", "m.yaml"), "image: cannot read"),
        (MAP.replace("m.png", "/home/maps/m.png"), "write `image: m.png`"),
        (MAP.replace("0]", "-nan]"), r"origin\[2\].*finite"),
        (MAP.replace("resolution: 0.5\n", ""), "resolution: is missing"),
        (MAP.replace("0.5", "50"), "5 cm as 0.05"),
        (MAP.replace("0.196", "0.9"), "swap them"),
        (MAP.replace("negate: 0", "negate: 1"), "no cell is free"),
    ],
)
def test_bad_maps_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read([[254]], text)


@pytest.mark.parametrize(
    ("image", "text"),
    [
        (b"P5\n# Cartographer map; 0.500000 m/pixel\n2 2\n255\n\xfe\x80\0\xff", "negate: 0.0"),
        (b"P2\r\n# GIMP\r\n2 2\r\n255\r\n254 205\r\n0 255\r\n", "negate: false"),
        (b"P5 2 2 100 d2\0d", "negate: '0'"),
        (b"P5 2 2 65535 \xfe\xfe\x80\0\0\xff\xff\xff", "Negate:\t0"),
        (b"P1 2 2 1 0 0 1", "negate: True"),
    ],
)
def test_maps_from_other_savers(tmp_path, image, text):
    (tmp_path / "m.png").write_bytes(image)
    (tmp_path / "m.yaml").write_text(MAP.replace("negate: 0", text).replace("0]", "0.]"))
    assert read_floor_plan(tmp_path / "m.yaml").free.tolist() == [[False, True], [True, False]]


def test_a_map_with_no_room_says_so(read):
    with pytest.raises(InputError, match="found no trip"):
        floor_plan_task(np.random.default_rng(0), robot(), read([[254, 254]]))


def test_all_ten_real_maps_give_tasks_in_free_space(real_data):
    files, body = sorted(real_data.glob("maps/*/map.yaml")), robot()
    assert len(files) == 10
    areas = {}
    for file in files:
        plan = read_floor_plan(file)
        areas[file.parent.name] = plan.free.sum() * plan.cell_m**2
        task = floor_plan_task(np.random.default_rng(0), body, plan)
        assert gap_to_world(plan.world, body.footprint.shape(), (*task.goal, 0.0), 1.0) > 0.05
        assert np.isfinite(cast(plan.world, task.start, fan(math.tau, 720), 200.0)).all()
    assert (areas["small_house"], areas["tb3_sandbox"]) == pytest.approx((157.55, 19.76), abs=0.01)


def test_barn_worlds_match_the_published_geometry(real_data, barn_checkout):
    facts, files = (
        json.loads((real_data / "barn" / "barn300.json").read_text()),
        barn.find_worlds(barn_checkout),
    )
    assert len(files) == 300
    for world in facts["worlds"][::7]:
        task = barn.read_task(files[world["id"]])
        cells = np.round((task.world.shapes[:, :2] - facts["origin"]) / facts["pitch"])
        assert sorted(cells.tolist()) == sorted(world["cells"])
        assert task.optimal_time_s == pytest.approx(world["path_length"] / 2)


def test_a_damaged_barn_checkout_names_the_file(barn_checkout, tmp_path):
    world = tmp_path / "world_0.world"
    shutil.copy(barn.find_worlds(barn_checkout)[0], world)
    with pytest.raises(InputError, match=r"path_0\.npy"):
        barn.read_task(world)
    world.write_bytes(world.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"world_0\.world: not a BARN world"):
        barn.read_task(world)
