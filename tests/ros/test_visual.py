import os
import subprocess
import time
from array import array
from pathlib import Path

import numpy as np
import pytest
from sensor_msgs.msg import CameraInfo, Image
from stack import FIRST_START_S, Bench, Stack, stamp
from std_srvs.srv import Trigger
from test_restrictions import replayed

MAIN_ENVIRONMENT = Path(__file__).parents[2] / ".venv"
ROBOT = """
footprint: {radius: 0.2}
limits: {v_max: 0.5, w_max: 1.0}
sensors: [{type: depth, topic: depth/image, x: 0.15, z: 0.4, fov_deg: 90, beams: 64}]
"""
UNTRAINED_MODEL = """
import pathlib, torch, transformers as t
from cedrnav_core.visual.model.recipe import Eyes, Recipe
from cedrnav_core.visual.model.store import Model, Network

torch.manual_seed(0)
here = pathlib.Path.cwd()
dino = t.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=1)
t.Dinov2Model(dino).save_pretrained("dino")
convnext = t.ConvNextConfig(num_stages=3, hidden_sizes=[8] * 3, depths=[1] * 3)
t.ConvNextModel(convnext).save_pretrained("convnext")
recipe = Recipe(eyes=Eyes(colour=f"{here}/dino", depth=f"{here}/convnext"))
Model(recipe, Network(recipe, (16, 8)), True).save(here / "model.safetensors")
"""


def test_a_visual_model_drives_only_while_colour_arrives(tmp_path, monkeypatch):
    packages = list(MAIN_ENVIRONMENT.glob("lib/*/site-packages/transformers"))
    if not packages:
        pytest.skip("the visual extra is not in .venv; run `make test`")
    monkeypatch.setenv("PYTHONPATH", f"{os.environ['PYTHONPATH']}:{packages[0].parent}")
    subprocess.run(["python3", "-c", UNTRAINED_MODEL], cwd=tmp_path, check=True)
    (tmp_path / "robot.yaml").write_text(ROBOT)
    rows = np.arange(48)[:, None] - 23.5 + np.zeros(64)
    floor_mm = np.where(rows > 2, 400 * 32 / rows, 6000).astype(np.uint16)
    messages = {
        "depth/camera_info": CameraInfo(k=np.array([32, 0, 31.5, 0, 32, 23.5, 0, 0, 1])),
        "depth/image": Image(encoding="16UC1", step=128, data=array("B", floor_mm.tobytes())),
        "color/image_raw": Image(encoding="bgr8", step=192, data=array("B", bytes(192 * 48))),
    }
    with Stack() as stack:
        Bench(stack).scans, silent = False, {"color/image_raw"}
        out = {t: stack.node.create_publisher(type(m), t, 1) for t, m in messages.items()}

        def publish():
            noisy_mm = floor_mm + np.random.default_rng().integers(3, size=(48, 64), dtype="u2")
            messages["depth/image"].data = array("B", noisy_mm.tobytes())
            for topic, message in messages.items():
                message.header.stamp, message.height, message.width = stamp(time.time()), 48, 64
                if topic not in silent:
                    out[topic].publish(message)

        stack.node.create_timer(0.1, publish)
        files = {"robot": f"{tmp_path}/robot.yaml", "policy": f"{tmp_path}/model.safetensors"}
        stack.start("policy_node", files)
        stack.until("fault", "color/image_raw: no message yet", FIRST_START_S)
        silent.clear()
        stack.until("idle")
        stack.set_off()
        silent.add("color/image_raw")
        stack.until("fault", "color/image_raw: the last message")
        stack.cycles(2)
        assert stack.speed() == 0
        result = replayed(stack.call(Trigger, "cedrnav/save_incident").message)
        assert result["exact"] and result["statuses"]["driving"] and not result["warnings"]
