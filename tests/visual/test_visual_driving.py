import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from filmed import KERB, SENSOR, START, camera

from cedrnav_core import InputError, Scan
from cedrnav_core.cli.main import main
from cedrnav_core.embodiment.robot import load_robot
from cedrnav_core.geometry.footprint import circle
from cedrnav_core.geometry.planar import (
    along_arc,
    points_to_local,
    points_to_outer,
    to_local,
    to_outer,
)
from cedrnav_core.policy.protocol import Observation, Sight
from cedrnav_core.sim.world import gap_to_world
from cedrnav_core.visual.body import Bulk, camera_of, robot_of
from cedrnav_core.visual.driving.back_out import BackOut
from cedrnav_core.visual.driving.correction import corrected
from cedrnav_core.visual.driving.detour import Detour
from cedrnav_core.visual.driving.look import Look
from cedrnav_core.visual.driving.navigator import VisualNavigator
from cedrnav_core.visual.driving.planner import Plan, Planner, smallest_feasible
from cedrnav_core.visual.driving.policy import Settings, VisualPolicy
from cedrnav_core.visual.history import FUSED_FRAMES
from cedrnav_core.visual.measuring import table
from cedrnav_core.visual.measuring.trial import Trial
from cedrnav_core.visual.scenes.rooms import Room
from cedrnav_core.visual.space.risk import clearances
from cedrnav_core.visual.space.unseen import SIDE
from cedrnav_core.visual.stages import build
from cedrnav_core.visual.trajectory import YAW_BINS_RAD, integrate

ROBOT, GOAL = robot_of(Bulk(0.5, 0.4, 0.58, 0.02), SENSOR), (5.0, 4.0)
STRAIGHT = np.tile((0.6, 0.0), (8, 1))
AHEAD = Plan(STRAIGHT, integrate(STRAIGHT), np.ones(8), False, 0.0)


def first_step(navigator, depth):
    navigator.reset()
    return navigator.step(0.0, depth, START, (0.0, 0.0), GOAL)


def test_a_trained_model_drives_to_goals_within_the_limits(model, run_folder, tmp_path, capsys):
    (tmp_path / "robot.yaml").write_text(ROBOT.model_dump_json(exclude_none=True))
    options = f"--robot {tmp_path}/robot.yaml --world sparse --episodes 2 --json"
    arguments = f"visual eval {run_folder}/model.safetensors {options} --report {tmp_path}/r.html"
    assert main(arguments.split()) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["success_rate"], result["abrupt_share"]) == (1, 0)
    assert result["policy_share"] + result["ramped_share"] > 0.5
    assert "<svg" in (tmp_path / "r.html").read_text()


def test_the_smallest_feasible_bin_is_chosen():
    logits = -np.ones(19)
    assert smallest_feasible(logits) is None
    logits[[2, 7, 11, 18]] = 9, 1, 2, 9
    assert smallest_feasible(logits) == YAW_BINS_RAD[11]


def test_a_correction_is_applied_only_on_risk(model, monkeypatch):
    depth = camera().shoot(0, START)
    monkeypatch.setattr(Look, "turn", lambda *_: None)

    def step(clearance_m, feasible, **settings):
        logits = np.where(np.isin(np.arange(19), feasible), 1.0, -1.0)
        monkeypatch.setattr(Planner, "risk", lambda *_: (np.full((1, 8), clearance_m), [logits]))
        navigator = VisualNavigator(ROBOT, model, False, False, settings=Settings(**settings))
        return first_step(navigator, depth)[:2]

    v, w = step(0.0, [7], correction=False)
    assert v > 0.2 and step(0.3, [7]) == (v, w)
    assert step(0.3, [7], risk_threshold_m=0.5)[1] < w < step(0.0, [11])[1]
    assert 0 < step(0.0, [])[0] < v


def test_a_correction_never_swings_the_body_into_what_it_has_seen():
    plan, bulk = AHEAD._replace(at_risk=True, yaw_rad=0.4), Bulk(0.9, 0.4, 1.0, 0.02)
    on_the_left, on_the_right = np.array([[0.6, 0.36]]), np.array([[0.6, -0.36]])
    assert corrected(plan, on_the_right, bulk, (0.3, 0.0), True)[1] > 0
    assert corrected(plan, on_the_left, bulk, (0.3, 0.0), True)[1] == 0


@pytest.mark.parametrize("side", [-1, 1])
def test_without_a_bin_a_turn_into_what_it_has_seen_is_given_up(side):
    spin, bulk = np.tile([0.0, 1.1 * side], (8, 1)), Bulk(0.9, 0.4, 1.0, 0.02)
    plan = AHEAD._replace(actions=spin, at_risk=True, yaw_rad=None)
    by_the_nose, far_off = np.array([[0.35, 0.35 * side]]), np.array([[2.0, 0.0]])
    assert corrected(plan, far_off, bulk, (0.0, 0.0), True) == (0.0, 1.1 * side)
    command = corrected(plan, by_the_nose, bulk, (0.0, 0.0), True)
    held, refused = (integrate(np.array([each])) for each in (command, spin[0]))
    assert any(command)
    assert clearances(by_the_nose, bulk, refused) < 0.04 < clearances(by_the_nose, bulk, held)


@pytest.mark.parametrize("side", [-1, 1])
def test_it_turns_to_an_unseen_side_until_that_is_in_view_and_only_once(side):
    look, bulk, unseen = Look(SENSOR), Bulk(0.4, 0.9, 1.0, 0.02), np.zeros((SIDE, SIDE), bool)
    assert look.turn(AHEAD, unseen, bulk, (0.0, 0.0, 0.0)) is None
    unseen[:, ::side][:, SIDE // 2 :] = True
    v, w = look.turn(AHEAD, unseen, bulk, (0.0, 0.0, 0.0))
    assert v == 0 < side * w
    for yaw in (0.6 * side, 0.0):
        assert look.turn(AHEAD, unseen, bulk, (0.0, 0.0, yaw)) is None


def test_a_base_that_cannot_reverse_is_not_asked_to():
    plan, bulk = AHEAD._replace(at_risk=True, yaw_rad=None), Bulk(0.6, 0.4, 1.0, 0.02)
    wall = np.column_stack([np.full(41, 0.32), np.linspace(-1, 1, 41)])
    assert corrected(plan, wall, bulk, (0.0, 0.0), True)[0] < 0
    assert corrected(plan, wall, bulk, (0.0, 0.0), False)[0] == 0


def test_a_wedged_body_backs_out_until_it_has_room_to_turn():
    back_out, bulk, pose = BackOut(), Bulk(0.8, 0.4, 1.0, 0.02), (0.0, 0.0, 0.0)
    jambs, commands = np.array([(0.2, 0.26), (0.2, -0.26)]), []
    for _ in range(100):
        commands.append(back_out.command(0.2, pose, points_to_local(pose, jambs), bulk, (0, 0)))
        v, w = commands[-1] or (0.0, 0.0)
        pose = along_arc(pose, 0.2 * v, 0.2 * w)
        assert clearances(jambs, bulk, np.array([pose])) > 0.03
    assert commands[:30] == commands[-30:] == [None] * 30
    assert 0 < np.hypot(*(jambs - pose[:2]).T).min() - bulk.turning_radius_m < 0.15


def test_detours_lead_round_a_dead_end_and_leave_a_free_way_alone():
    """A stand-in for the model heads straight for its aim, and stops before a wall."""

    def drive(wall):
        detour, place, aims, goal = Detour(), np.zeros(2), [], (5.0, 0.0)
        while len(aims) < 400 and np.hypot(*(place - goal)) > 0.2:
            pose = (*place.tolist(), 0.0)
            aim = detour.aim(0.2, pose, to_local(pose, *goal), wall - place, Bulk(0.4, 0.4, 1, 0))
            ahead = place + 0.1 * np.array(aim) / np.hypot(*aim)
            place = ahead if np.hypot(*(wall - ahead).T).min() > 0.15 else place
            aims.append(to_outer(pose, *aim))
        return np.array(aims) - goal

    wall = np.column_stack([np.full(61, 2.0), np.linspace(-1.5, 1.5, 61)])
    assert np.allclose(drive(np.add(wall, (0, 3))), 0)
    assert len(off := drive(wall)) < 400 and np.allclose(off[:50], 0) and np.allclose(off[-5:], 0)


def test_a_long_wait_does_not_push_out_what_was_seen_before(model):
    policy, eye = VisualPolicy(model, ROBOT, Settings(pictures=False), False, False), camera()
    away, name = (*START[:2], 2.5), camera_of(ROBOT)[0]
    depths = {pose: eye.shoot(0, pose) for pose in (START, away)}
    for step, pose in enumerate([START] + [away] * 2 * FUSED_FRAMES):
        sight = Sight(depths[pose], pose, 3.0 * step)
        observation = Observation(np.empty((0, 2)), (1.0, 0.0), (0.0, 0.0), pose, {name: sight})
        scene = policy._scene(sight, sight.reading, observation)
    assert np.hypot(*(points_to_outer(away, scene.obstacles_m) - KERB[:2]).T).min() < 0.3


def test_what_the_body_stands_on_is_no_obstacle(model):
    policy = VisualPolicy(model, ROBOT, Settings(pictures=False), True, True)
    sight, points = Sight(camera().shoot(0, START), START, 0.0), np.array([(0.2, 0.1), (0.3, 0.1)])
    scene = policy._scene(sight, sight.reading, Observation(points, (1.0, 0.0), (0.0, 0.0), START))
    assert scene.obstacles_m.tolist() == [[0.3, 0.1]]


def test_no_task_ends_on_a_kerb_that_depth_cannot_tell_from_an_obstacle():
    k1 = load_robot("k1")  # which steps over 8 cm, beside kerbs of 7
    for index in range(6):
        task = Trial("medium", k1).setting(index)[1]
        solid = Room(task.world, task.blocks).solid_for(Bulk(0.9, 0.7, k1.height, 0.05))
        assert gap_to_world(solid, circle(0.3), (*task.goal, 0.0), 1.0) > 0


def test_pictures_and_body_both_reach_the_plan(model):
    navigator, depth, plans = VisualNavigator(ROBOT, model), camera().shoot(0, START), []
    for change in ("none", "none", "colour", "body"):
        if change == "body":
            navigator.set_footprint({"radius": 0.45})
        first_step(navigator, replace(depth, colour=~depth.colour) if change == "colour" else depth)
        plans.append(navigator.visual.plan.actions)
    assert [np.array_equal(plans[0], plan) for plan in plans[1:]] == [True, False, False]


def test_bad_images_stop_the_robot_with_a_reason(model):
    navigator, depth = VisualNavigator(ROBOT, model), camera().shoot(0, START)
    colours = [None, depth.colour / 255, depth.colour[..., 0], depth.colour[:0], "red"]
    for reading in [*(replace(depth, colour=c) for c in colours), Scan(np.full(90, 5.0), -1, 0.02)]:
        command = first_step(navigator, reading)
        assert command[:3] == (0, 0, "fault") and "colour" in command.reason
    in_metres = np.where(depth.image % 7, depth.image / 1000, np.nan)
    assert first_step(navigator, replace(depth, image=in_metres)).status == "driving"


def test_a_robot_without_a_camera_and_an_unfinished_model_are_refused(run_folder):
    with pytest.raises(InputError, match="depth camera"):
        VisualNavigator.open(run_folder / "model.safetensors", "jackal")
    with pytest.raises(InputError, match="not fine-tuned"):
        VisualNavigator.open(run_folder / "pretrained.safetensors", "k1")


def test_the_table_drives_no_task_twice(run_folder, monkeypatch):
    first = table.Table(run_folder).part("sparse, shield and memory", 1)
    monkeypatch.setattr(table, "_drive", lambda *_: pytest.fail("it drove again"))
    assert table.Table(run_folder).part("sparse, shield and memory", 1) == first
    monkeypatch.setattr(table, "_drive", lambda trial, *_: {"seed": trial.seed})
    assert table.Table(run_folder, 5).part("sparse, shield and memory", 1)["seed"] == 5


def test_the_table_trains_and_measures_its_ablations(recipe, run_folder, tmp_path):
    shutil.copytree(run_folder / "lessons", tmp_path / "lessons")
    build(tmp_path, recipe.model_copy(update={"pretraining_updates": 2, "updates": 2}))
    measured = table.Table(tmp_path)
    parts = {name: measured.part(name, 1) for name in ("validation loss", "risk recall")}
    assert parts["validation loss"]["whole"] != parts["validation loss"]["no_geometry"]
    assert len(table.as_text(parts).splitlines()) == 3 + 2 * 5
    navigator, plans = (
        VisualNavigator.open(tmp_path / "no_geometry.safetensors", ROBOT, False, False),
        [],
    )
    for radius in (0.2, 0.45):
        navigator.set_footprint({"radius": radius})
        first_step(navigator, camera().shoot(0, START))
        plans.append(navigator.visual.plan.clearances_m)
    assert np.allclose(*plans, atol=1e-3)
    with pytest.raises(InputError, match="other settings"):
        build(tmp_path, recipe)
