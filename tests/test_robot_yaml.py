from itertools import pairwise

import numpy as np
import pytest

from cedrnav_core import InputError, load_robot
from cedrnav_core.embodiment.robot import shipped_robot_names
from cedrnav_core.geometry.footprint import extents
from cedrnav_core.policy.mixture import MixturePolicy

LIMITS = "limits: {v_max: 1.0, w_max: 1.5}\n"
BODY = "footprint: {front: 0.4, rear: 0.2, left: 0.3, right: 0.01}\n"
CLEAN = "name: büro\n" + BODY + LIMITS
CORNERS = "[[0.4, 0.3], [-0.2, 0.3], [-0.2, -0.01], [0.4, -0.01]]"
MERGE_BOMB = "a: &a {" + ", ".join(f"k{n}: 1" for n in range(1500)) + "}\n"
MERGE_BOMB += "".join(f"{b}: &{b} {{<<: [*{a}, *{a}, *{a}]}}\n" for a, b in pairwise("abcdefghi"))


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "mine.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_robot(path)

    return load


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        "---\n\n" + CLEAN.replace("\n", "  \n\n# a note\n"),
        CLEAN.replace("0.01", "1e-2"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace("0.4", "'0.4'").replace("1.0", "1"),
        CLEAN.replace("footprint", "Footprint").replace("v_max", "V_MAX"),
        CLEAN + "kinematics: Differential\n",
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}").encode("utf-16"),
        CLEAN.replace(": ", ":\t").replace("\n", "\t# a note\n\t\n"),
        CLEAN + "---\n",
        CLEAN + "sensors: {type: laser, beams: 720.0}",
        CLEAN + "sensors: [{<<: {type: laser}, x: \N{MINUS SIGN}0}]",
    ],
)
def test_untidy_files_read_as_the_clean_one(load, content):
    assert load(content).model_dump() == load(CLEAN).model_dump()


@pytest.mark.parametrize(
    "form",
    [
        CORNERS,
        f"{{polygon: {CORNERS}}}",
        f'"{CORNERS}"',
        f"“{CORNERS}”",
        f'{{polygon: "{CORNERS}"}}',
        CORNERS[:-1] + ", [0.4, 0.3]]",
    ],
)
def test_every_polygon_form_gives_the_rectangle(load, form):
    shape = load(f"footprint: {form}\n{LIMITS}").footprint.shape()
    assert np.array_equal(shape.corners_m, load(CLEAN).footprint.shape().corners_m)


@pytest.mark.parametrize("name", ["007", "1.10", "2024-13-01", "="])
def test_a_name_that_looks_like_something_else_stays_as_typed(load, name):
    assert load(CLEAN.replace("büro", name)).name == name


def test_only_footprint_and_speeds_are_required(load):
    robot = load(BODY + LIMITS)
    assert robot.name == "mine"
    assert robot.limits.drive().decel == robot.limits.accel
    assert robot.sensors[0].fov_deg == 360


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LIMITS, "footprint: is missing"),
        (BODY + "limits: {v_max: 1}", "limits.w_max: is missing"),
        (CLEAN + "latancy: 0.1", "did you mean 'latency'"),
        (BODY + "v_max: 1", "move it under 'limits'"),
        (CLEAN.replace("0.2", "-0.2"), "footprint.rear: is -0.2.*without a sign"),
        (CLEAN.replace("0.4", "400"), "footprint.front: is 400.*metres"),
        (CLEAN.replace("0.4", "0,4"), "point, not a comma"),
        (CLEAN.replace("1.5", "90"), "radians"),
        (CLEAN.replace("1.0", ".nan"), "v_max.*finite"),
        (CLEAN.replace("1.0", ".inf"), "v_max.*finite"),
        (CLEAN.replace("1.0", "true"), "give a number"),
        (CLEAN.replace(", right: 0.01", ""), "'right' is missing"),
        (CLEAN.replace("{front", "{radius: 1, front"), "give one shape"),
        (CLEAN + "latency:", "latency: is empty"),
        (CLEAN + "latency: 100", "100 ms as 0.1"),
        (CLEAN + "kinematics: ackermann", "'ackermann' is not supported.*turning radius"),
        (CLEAN + "sensors: [{yaw: 180}]", r"sensors\[0\].yaw.*radians"),
        (CLEAN + "sensors: [{fov_deg: 4.71}]", "not radians"),
        (CLEAN + "sensors: [{type: depth, fov_deg: 360}]", "at most 170"),
        (CLEAN + "sensors: [{name: a}, {name: a}]", "share a name"),
        (CLEAN + "name: again", "line 4.*duplicate"),
        (CLEAN + "Name: again", "given twice"),
        (LIMITS + "footprint: [[1, 1], [-1, -1], [1, -1], [-1, 1]]", "crosses itself"),
        (LIMITS + "footprint: [[1, 1], [2, 1], [2, 2]]", "not inside"),
        (LIMITS + "footprint: [[1, 1], [-1, -1]]", "three or more"),
        ("", "key: value"),
        (b"\xff\x00\x81", "not YAML"),
        pytest.param("a: " + "[" * 5000, "nested", id="deep"),
        pytest.param(MERGE_BOMB, "aliases", id="aliases"),
        (CLEAN + "sensors: &s [*s]", "aliases"),
        pytest.param(LIMITS + f"footprint: {[[1, 1]] * 30_000}", "5,000 values", id="long"),
        pytest.param(CLEAN + "height: " + "9" * 5000, "finite", id="digits"),
        (CLEAN + "height: 0,4", "height: is '0,4'.*point, not a comma"),
        (CLEAN + "height: 40cm", "no unit"),
        (BODY + "limits:\n\tv_max: 1\n\tw_max: 1", "line 3.*indent with spaces"),
        (BODY + "limits:\n  v_max:1\n  w_max:1", "space after the colon"),
        (CLEAN.encode("cp1252"), "line 1.*UTF-8"),
        (CLEAN + "---\n" + CLEAN, "several documents"),
        (CLEAN + 'kinematics: "a\\nb"', "not supported"),
        (LIMITS + "robot_radius: 0.2", "footprint: {radius"),
        (LIMITS + "footprint: {length: 1, width: 1}", "front, rear, left and right"),
        (BODY + "limits: {max_vel_theta: 1}", "'w_max'"),
        (LIMITS + "footprint: [(1, 1), (-1, 1), (0, -1)]", r"as \[x, y\]"),
        pytest.param("#" * 300_000, "larger than", id="huge"),
    ],
)
def test_bad_files_get_one_line_with_the_cause(load, content, message):
    with pytest.raises(InputError, match=f"mine.yaml: .*{message}") as error:
        load(content)
    assert "\n" not in str(error.value)


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(InputError, match="did you mean 'jackal'"):
        load_robot("jakal")


@pytest.mark.parametrize(
    ("name", "sides", "sensor_x"),
    [
        ("turtlebot2_c1", (0.2, 0.2, 0.7, 0.3), 0),
        ("turtlebot2_c2", (0.275, 0.175, 0.35, 0.35), 0),
        ("turtlebot2_c3", (0.3, 0.7, 0.2, 0.2), 0),
        ("turtlebot2_c4", (0.7, 0.3, 0.2, 0.2), 0),
        ("go2", (0.35, 0.35, 0.155, 0.155), 0.187),
        ("go2_cargo", (0.35, 0.35, 0.26, 0.26), 0.187),
        ("k1", (0.45, 0.45, 0.35, 0.35), 0),
    ],
)
def test_shipped_bodies_are_those_of_table_iv(name, sides, sensor_x):
    robot = load_robot(name)
    assert (tuple(extents(robot.footprint.shape())), robot.sensors[0].x) == (sides, sensor_x)


@pytest.mark.parametrize("name", shipped_robot_names())
def test_each_shipped_policy_was_trained_for_its_yaml(name):
    assert MixturePolicy.load(name).robot.model_dump() == load_robot(name).model_dump()
