import json
import subprocess
import sys

import numpy as np
import pytest
import torch

from cedrnav_core import InputError
from cedrnav_core.visual.data.lessons import read_lessons
from cedrnav_core.visual.model import train as training
from cedrnav_core.visual.model.backbones import Backbones
from cedrnav_core.visual.model.batches import draw
from cedrnav_core.visual.model.losses import losses
from cedrnav_core.visual.model.network import Network
from cedrnav_core.visual.model.recipe import RECIPES
from cedrnav_core.visual.model.store import Model

LOOPBACK_UP = (
    "import fcntl, socket, struct; "
    "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 0x41))"
)


@pytest.fixture(scope="module")
def files(run_folder):
    return sorted(run_folder.glob("lessons/*"), reverse=True)


@pytest.fixture(scope="module")
def lessons(files, recipe):
    return read_lessons(files[0], recipe.eyes)


def weights(model):
    return torch.cat([each.flatten() for each in model.network.state_dict().values()])


def test_the_papers_preset_has_130_tokens_of_width_384_and_no_outline(lessons):
    paper = RECIPES["paper"].model_copy(update={"batch": 4, "layers": 1})
    network, batch = Network(paper, (16, 8)).eval(), draw(lessons, paper, np.random.default_rng(0))
    context = network.context(batch.pictures, batch.goal, batch.bulk)
    assert torch.cat([context.pictures[0], context.own[0, 0]]).shape == (130, 384)
    assert batch.scene.shape[-1] == 4
    assert network.actions(context, batch.goal, batch.scene)[1].shape[-2:] == (8, 2)
    risk = network.risk(context, batch.path, batch.scene_along_path)
    assert [each.shape[-1] for each in risk] == [8, 19]


def test_each_loss_trains_its_own_head_and_correction_leaves_the_context_alone(model, lessons):
    network, batch = model.network, draw(lessons, model.recipe, np.random.default_rng(0))
    names, parameters = zip(*network.named_parameters(), strict=True)
    context = {"colour", "depth", "places", "goal", "geometry", "norm"}
    for head, loss in losses(network, batch, True).items():
        gradients = torch.autograd.grad(loss, parameters, retain_graph=True, allow_unused=True)
        reached = {n.split(".")[0] for n, g in zip(names, gradients, strict=True) if g is not None}
        assert reached == {head} | (set() if head == "correction" else context)


def test_examples_that_share_a_frame_do_not_see_each_other(model, lessons):
    batch = draw(lessons, model.recipe, np.random.default_rng(0))

    def act(count):
        goal, bulk, scene = (each[:, :count] for each in (batch.goal, batch.bulk, batch.scene))
        context = model.network.context(batch.pictures, goal, bulk)
        return model.network.actions(context, goal, scene)[1][:, 0]

    assert torch.allclose(act(1), act(4), atol=1e-4)


def test_fine_tuning_lowers_every_loss(model, run_folder, lessons):
    pretrained = Model.load(run_folder / "pretrained.safetensors")._replace(knows_risk=True)
    before, after = (training.validation_losses(m, lessons, 3) for m in (pretrained, model))
    assert all(after[name] < 0.8 * before[name] for name in ("action", "clearance", "correction"))


def test_an_interrupted_run_resumes_to_the_same_weights(recipe, files, tmp_path, monkeypatch):
    recipe, drawn = recipe.model_copy(update={"updates": 6}), []
    whole = training.train(files, tmp_path / "whole", recipe)

    def interrupted(*arguments):
        drawn.append(None)
        if len(drawn) == 4:
            raise KeyboardInterrupt
        return draw(*arguments)

    monkeypatch.setattr(training, "SAVE_EVERY", 3)
    monkeypatch.setattr(training, "draw", interrupted)
    with pytest.raises(KeyboardInterrupt):
        training.train(files, tmp_path / "parts", recipe)
    with pytest.raises(InputError, match="other settings"):
        training.train(files[:1], tmp_path / "parts", recipe)
    resumed = training.train(files, tmp_path / "parts", recipe)
    assert len(drawn) == 7
    assert torch.equal(weights(whole), weights(resumed))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["parts", "whole"]


def test_two_processes_under_torchrun_learn_the_same_weights(recipe, files, tmp_path):
    isolate = ["unshare", "--net", "--map-root-user"]  # torchrun listens on every interface
    if subprocess.run([*isolate, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this system cannot make a network namespace")
    recipe = recipe.model_copy(update={"updates": 3})
    (tmp_path / "job.py").write_text(f"""
import os, pathlib
from cedrnav_core.visual.model.train import Recipe, train
files = [pathlib.Path(name) for name in {json.dumps(list(map(str, files)))}]
model = train(files, pathlib.Path("both"), Recipe(**{recipe.model_dump()}))
model.save(pathlib.Path(os.environ["RANK"]))
""")
    torchrun = "-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 job.py"
    script = f'"$0" -c "$1" && GLOO_SOCKET_IFNAME=lo exec "$0" {torchrun}'
    command = [*isolate, "sh", "-c", script, sys.executable, LOOPBACK_UP]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr.decode()
    both, first, second = (weights(Model.load(tmp_path / name)) for name in ("both", "0", "1"))
    assert torch.equal(both, first) and torch.equal(first, second)
    assert (both - weights(training.train(files, tmp_path / "one", recipe))).abs().max() > 1e-5


def test_dinov3_serves_as_the_colour_backbone(recipe, tmp_path):
    from transformers import DINOv3ViTConfig, DINOv3ViTModel

    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
    config = DINOv3ViTConfig(num_hidden_layers=1, num_register_tokens=4, **sizes)
    DINOv3ViTModel(config).save_pretrained(tmp_path)
    eyes = recipe.eyes.model_copy(update={"colour": str(tmp_path), "colour_px": 64})
    tokens = Backbones(eyes, torch.device("cpu")).colour_tokens([np.zeros((9, 12, 3), np.uint8)])
    assert tokens.shape == (1, 16, 16)
