import ast
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import shipped

import cedrnav_core
from cedrnav_core import Goal, Navigator
from cedrnav_core.evaluation.run import run_suite
from cedrnav_core.evaluation.suites import open_suite

LAYERS = [
    "support",
    "geometry",
    "embodiment",
    "sensing",
    "policy",
    "navigation",
    "sim",
    "demos",
    "recordings",
    "incidents",
    "training",
    "evaluation",
    "experiments",
    "visual",
    "cli",
]
FORBIDDEN = {("sim", "policy"), ("sim", "navigation"), ("evaluation", "training")}

REPLAY = """
import pickle, sys
from cedrnav_core import Navigator

def compiled():
    modules = [m for name, m in list(sys.modules.items()) if name.startswith("cedrnav_core")]
    kernels = [k for m in modules for k in vars(m).values() if hasattr(k, "py_func")]
    return {(k.__name__, str(signature)) for k in kernels for signature in k.signatures}

navigator = Navigator.load(sys.argv[1])
ready = compiled()
for inputs in pickle.load(sys.stdin.buffer):
    if inputs[0] == 0:
        navigator.reset()
    navigator.step(*inputs)
assert compiled() == ready, {name for name, _ in compiled() - ready}
heavy = {"torch", "matplotlib", "joblib", "tyro", "tqdm", "jinja2", "PIL", "cedrnav_core.sim"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
"""


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way_and_never_reach_ros():
    package = Path(cedrnav_core.__file__).parent
    for file in package.glob("*/**/*.py"):
        layer = file.relative_to(package).parts[0]
        for name in imports_of(file):
            top, used = [*name.split("."), ""][:2]
            assert top not in ("rclpy", "cedrnav_ros") and not top.endswith("_msgs"), (file, name)
            if top == "cedrnav_core" and layer != LAYERS[-1]:
                assert used in LAYERS[: LAYERS.index(layer) + 1], f"{file} imports {name}"
                assert (layer, used) not in FORBIDDEN, f"{file} imports {name}"


def test_the_architecture_page_lists_the_layers_in_order():
    page = (Path(__file__).parents[1] / "docs/architecture.md").read_text()
    assert re.findall(r"^\| `([a-z]+)` \|", page, re.MULTILINE) == LAYERS


@pytest.mark.parametrize("name", ["turtlebot2_c3", "go2", "k1"])
def test_driving_compiles_nothing_and_imports_nothing_heavy(name, monkeypatch):
    navigator, step, recorded = shipped(name), Navigator.step, []
    monkeypatch.setattr(
        Navigator, "step", lambda self, *inputs: recorded.append(inputs) or step(self, *inputs)
    )
    for world in ("squeezes", "sealed", "people"):
        run_suite(navigator, open_suite(world, navigator.robot, 1), flat_scans=world != "squeezes")
    t, readings, pose, *_ = recorded[-1]
    recorded += [(t + 0.2, readings, pose, None, Goal(pose[0] + 0.1, pose[1], 1, tolerance=0.03))]
    done = subprocess.run(
        [sys.executable, "-c", REPLAY, name],
        input=pickle.dumps(recorded),
        capture_output=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr.decode()
