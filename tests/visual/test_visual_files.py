"""Models, lessons and checkpoints: earlier ones open, and damaged ones are refused."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from filmed import SENSOR

from cedrnav_core import InputError
from cedrnav_core.cli.main import main
from cedrnav_core.visual.body import Bulk, robot_of
from cedrnav_core.visual.data.lessons import FORMAT, read_lessons
from cedrnav_core.visual.driving.navigator import VisualNavigator
from cedrnav_core.visual.driving.planner import Planner, Scene
from cedrnav_core.visual.measuring.trial import Trial
from cedrnav_core.visual.model.checkpoint import Checkpoint
from cedrnav_core.visual.model.network import Network
from cedrnav_core.visual.model.recipe import RECIPES
from cedrnav_core.visual.model.store import Model
from cedrnav_core.visual.space.unseen import SIDE

STORED = Path(__file__).parent / "stored" / "model-1.safetensors"  # from before the probes
BULK = Bulk(0.5, 0.4, 0.58, 0.02)


@pytest.fixture(scope="module")
def lesson_file(run_folder):
    return next(run_folder.glob("lessons/pictured*"))


def test_a_stored_model_answers_as_it_did_when_it_was_made():
    scene = Scene(None, np.array([[1.2, 0.1], [1.0, -0.9]]), np.ones((SIDE, SIDE), bool))
    plan = Planner(Model.load(STORED), scene, BULK, (4.0, 0.0)).plan(0.6)
    then_m = [0.538, 0.4447, 0.2729, 0.0601, -0.0991, -0.1069, 0.0139, 0.1711]
    assert np.allclose(plan.actions[0], (0.5783, 0.1276), atol=1e-3)
    assert np.allclose(plan.clearances_m, then_m, atol=1e-3)
    assert np.isclose(plan.yaw_rad, np.radians(-20))


def test_a_stored_model_drives(recipe, monkeypatch):
    monkeypatch.chdir(Path(recipe.eyes.colour).parent)  # it names its backbones' folders from there
    trial = Trial("sparse", robot_of(BULK, SENSOR), shield=True, memory=True)
    assert trial.run(Model.load(STORED), 0).outcome == "success"


def test_wrong_and_damaged_models_are_refused(model, run_folder, lesson_file, tmp_path):
    (tmp_path / "cut").write_bytes((run_folder / "model.safetensors").read_bytes()[:-9])
    lies = {"width": 96, "layers": 12, "outline": False, "rooms": 10**12}
    for name, lie in lies.items():
        model._replace(recipe=model.recipe.model_copy(update={name: lie})).save(tmp_path / name)
    for path in (*tmp_path.iterdir(), tmp_path / "absent", lesson_file):
        with pytest.raises(InputError, match="cedrnav visual run"):
            Model.load(path)


def test_a_model_is_refused_beside_backbones_of_another_size(recipe):
    with pytest.raises(InputError, match="other backbones"):
        VisualNavigator(robot_of(BULK, SENSOR), Model(recipe, Network(recipe, (24, 8)), True))


def test_lessons_whose_parts_disagree_are_refused(recipe, lesson_file, tmp_path):
    whole, path = read_lessons(lesson_file, recipe.eyes), tmp_path / "lessons"
    changes = [{name: values[:-1]} for name, values in whole._asdict().items()]
    changes += [{"frames": whole.frames + 1000}, {"frames": whole.frames[::-1].copy()}]
    changes += [{"history": whole.history - 1}, {"goals": whole.goals * np.float32("nan")}]
    for change in changes:
        whole._replace(**change).save(path, recipe.eyes)
        with pytest.raises(InputError, match="damaged"):
            read_lessons(path, recipe.eyes)
    path.write_bytes(lesson_file.read_bytes()[:-9])
    with pytest.raises(InputError, match="cut short"):
        read_lessons(path, recipe.eyes)
    with pytest.raises(InputError, match="other backbones"):
        read_lessons(lesson_file, RECIPES["small"].eyes)


def test_lessons_from_before_the_unseen_mask_open(recipe, lesson_file, tmp_path):
    tensors = read_lessons(lesson_file, recipe.eyes)._asdict()
    del tensors["unseen"]
    FORMAT.write(tmp_path / "earlier", tensors, {"eyes": recipe.eyes.model_dump()})
    assert not read_lessons(tmp_path / "earlier", recipe.eyes).unseen_cells(0).any()


def test_a_checkpoint_whose_moments_do_not_fit_is_refused(recipe, tmp_path):
    model = Model(recipe, Network(recipe, (16, 8)), False)
    moments = {f"0.{name}": np.ones(3, "f4") for name in ("step", "exp_avg", "exp_avg_sq")}
    model.save(tmp_path / "resume", moments, job="job", done=1)
    optimizer = torch.optim.AdamW(model.network.parameters())
    with pytest.raises(InputError, match="wrong shape"):
        Checkpoint(tmp_path / "resume", "job", model, optimizer).resume()


def test_a_missing_extra_gives_the_install_command(model, tmp_path, monkeypatch, capsys):
    eyes = model.recipe.eyes.model_copy(update={"colour_px": 28})  # so that none are cached
    model._replace(recipe=model.recipe.model_copy(update={"eyes": eyes})).save(tmp_path / "model")
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert main(["visual", "eval", str(tmp_path / "model")]) == 2
    assert "pip install '.[visual]'" in capsys.readouterr().err
