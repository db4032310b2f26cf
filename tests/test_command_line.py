import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pytest
import torch
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from cedrnav_core.cli.main import main
from cedrnav_core.policy.mixture import SHIPPED_POLICIES
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.files import written_whole
from cedrnav_core.support.workers import open_workers
from cedrnav_core.training.devices import few_threads

CEDRNAV = str(Path(sys.executable).with_name("cedrnav"))
JACKAL = SHIPPED_POLICIES / "jackal.safetensors"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    done = subprocess.run(
        [CEDRNAV, *map(str, arguments), "--json"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(capsys, *arguments):
    assert main(list(map(str, arguments))) == 2
    (message,) = capsys.readouterr().err.splitlines()
    return message


def test_a_new_policy_drives_all_300_barn_worlds(demonstrations, barn_checkout):
    assert run("train", "jackal", "-o", "p.safetensors")["sources"][0]["admitted_episodes"] > 11_000
    bare = run("eval", "p.safetensors", "--world", barn_checkout, "--bare")
    assert bare["episodes"] == 300 and bare["success_rate"] >= 0.97 and bare["score"] >= 0.475
    whole = run("eval", "p.safetensors", "--world", barn_checkout, "--report", "r.html")
    assert whole["collision_rate"] == 0 and whole["success_rate"] == 1
    assert sorted(os.listdir()) == ["p.safetensors", "r.html"]


def test_a_real_floor_plan(real_data):
    result = run(
        "eval", "turtlebot2", "--world", real_data / "maps/small_house/map.yaml", "--episodes", 10
    )
    assert result["success_rate"] == 1


def test_own_demonstrations_through_the_papers_recipe():
    assert (
        run("collect", "--source", "turtlebot2", "--episodes", 1500, "-o", "d")["episodes"] == 1500
    )
    report = run("recast", "jackal", "--demos", "d")
    assert sum(row["episodes"] for row in report["scales"]) == report["admitted_episodes"] > 1000
    held_out = run("train", "jackal", "--demos", "d", "--updates", 300)["held_out"]
    assert (np.array(held_out["error"]) < 0.7 * np.array(held_out["constant_error"])).all()
    run("train", "turtlebot2", "--demos", "d", "--recipe", "paper", "--updates", 20, "-o", "p")
    with safe_open("p", "numpy") as file:
        header = json.loads(file.metadata()["cedrnav"])
    assert (header["version"], header["robot"]["name"], header["recipe"]["hidden"]) == (
        1,
        "turtlebot2",
        [256, 256],
    )


def test_text_output(few_demonstrations, capsys):
    assert main(["eval", "jackal", "--episodes", "3", "--bare"]) == 0
    assert "jackal in clutter: 3 episodes, bare policy" in capsys.readouterr().out
    assert main(["recast", "go2", "--demos", str(few_demonstrations.path)]) == 2
    assert "Admitted 150 of 150" in capsys.readouterr().out


CONTROLLER = """
import threading
from cedrnav_core.policy.mixture import MixturePolicy
print("importing")

class Tiring:
    def __init__(self, robot):
        self.policy, self.steps = MixturePolicy.load(robot.name), 0
        self.cannot_pickle = threading.Lock()

    def act(self, observation):
        print("acting")
        self.steps += 1
        return self.policy.act(observation) if self.steps < 150 else (0, 0)

class Resting(Tiring):
    def reset(self):
        self.steps = 0
"""


def test_an_outside_controller_starts_each_task_afresh_and_drives_like_the_policy_it_wraps():
    Path("mine.py").write_text(CONTROLLER)
    policies = ("jackal", "mine:Tiring", "mine:Resting")
    results = run("eval", *policies, "--robot", "jackal", "--episodes", 17, "--bare")["results"]
    assert tuple(result.pop("policy") for result in results) == policies
    assert results[0] == results[1] == results[2] and results[0]["success_rate"] > 0.9


def test_a_sweep_is_its_runs_made_one_at_a_time(capsys, monkeypatch):
    monkeypatch.setattr("cedrnav_core.evaluation.sweep._RUNS_AT_ONCE", 3)

    def evaluate(arguments):
        assert main(["eval", "--episodes", "2", "--bare", *arguments.split()]) == 0
        return capsys.readouterr().out

    sweep = "--world open --world traps --seed 4 --seed 5 jackal neato"
    assert json.loads(evaluate(f"{sweep} --json"))["results"] == [
        json.loads(evaluate(f"--world {world} {policy} --seed {seed} --json"))
        for policy in ("jackal", "neato")
        for world in ("open", "traps")
        for seed in (4, 5)
    ]
    assert len(evaluate(sweep).splitlines()) == 2 + 8


def test_a_sweep_refuses_its_last_policy_before_it_drives_the_first(capsys, monkeypatch):
    monkeypatch.setattr("cedrnav_core.evaluation.sweep._RUNS_AT_ONCE", 1)
    monkeypatch.setattr("cedrnav_core.evaluation.sweep.run_suites", pytest.fail)
    assert "did you mean 'jackal'" in refusal(capsys, "eval", "neato", "jakal", "--bare")


def test_cores_holds_the_threads_of_training_too():
    with open_workers(cores=1), few_threads():
        assert torch.get_num_threads() == joblib.cpu_count() == 1


def test_a_fleet_gets_the_policies_that_its_robots_would_get_alone(few_demonstrations, capsys):
    Path("huge.yaml").write_text("footprint: {radius: 3}\nlimits: {v_max: 1, w_max: 1}")
    options = f"--demos {few_demonstrations.path} --allow-few --updates 5 --cores 1 --scales 1 2"
    assert "wrote 2 policies to policies, but none for huge.yaml" in refusal(
        capsys, "train", "go2", "huge.yaml", "neato", *options.split()
    )
    assert sorted(os.listdir("policies")) == ["go2.safetensors", "neato.safetensors"]
    assert main(["train", "neato", *options.split()]) == 0
    assert (
        Path("policy.safetensors").read_bytes() == Path("policies/neato.safetensors").read_bytes()
    )


def test_show_puts_a_left_overhang_on_the_left():
    Path("odd.yaml").write_text(
        "name: $x^$\n"
        "footprint: {front: 0.2, rear: 0.2, left: 0.9, right: 0.1}\n"
        "limits: {v_max: 1, w_max: 1}\n"
        "sensors: [{fov_deg: 10}]\n"
    )
    assert main(["show", "odd.yaml"]) == 0
    pixels = np.asarray(Image.open("odd.png").convert("RGB"))
    assert (
        np.argwhere((pixels == (0xC9, 0xCE, 0xD6)).all(axis=2))[:, 1].mean()
        < 0.47 * pixels.shape[1]
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train jakal", "did you mean 'jackal'"),
        ("train jackal -o nowhere/p", "does not exist"),
        ("train jackal -o .", "is a folder"),
        ("train jackal --demos gone", "no such demonstrations file"),
        ("train jackal --demos-weight 0.5", "add --demos"),
        ("train jackal --updates 0", "--updates"),
        ("train jackal --scales -1", "--scales"),
        ("train jackal --seed -1", "--seed"),
        ("train jackal --device tpu", "--device"),
        ("train k1 --scales 0.3", "only 0 of 12,000"),
        ("train", "name from 1"),
        ("train go2 jakal", "did you mean 'jackal'"),
        ("train go2 k1 -o p.safetensors", "a folder"),
        ("train go2 GO2", "would share"),
        ("train go2 k1 -o no/where", "cannot be made a folder"),
        ("train go2 k1 --cores 0", "--cores"),
        ("eval", "name a policy"),
        ("eval go2 k1 --report r.html", "one run"),
        ("eval go2 --bare --ray auto --cores 2", "leave it out"),
        ("eval math:sqrt", "--robot"),
        ("eval nowhere:make --robot go2", "No module named"),
        ("eval some/file.py:make --robot go2", "without .py"),
        ("eval math:make --robot go2", "no attribute"),
        ("eval math:pi --robot go2", "is no function"),
        ("eval builtins:str --robot go2 --episodes 1", "act(observation)"),
        ("reproduce", "name an experiment"),
        ("reproduce table1 table2", "needs --barn"),
        ("reproduce table1 table2 --barn .", "BARN checkout"),
        ("reproduce table1 --seeds 0", "--seeds"),
        ("reproduce table1 --episodes 0", "--episodes"),
        ("reproduce table1 --updates 0", "--updates"),
        ("reproduce table1 --device tpu", "--device"),
        ("replay . --start -1", "--start"),
        ("replay . --start 5 --json", "--report"),
        ("replay . --goal nan 1", "--goal"),
        ("collect -o d --episodes 0", "--episodes"),
        ("eval jackal --world cluter", "did you mean 'clutter'"),
        ("eval jackal --world .", "BARN checkout"),
        ("eval jackal --episodes -3", "--episodes"),
        ("show jackal -o x.doc", ".png"),
    ],
)
def test_bad_arguments_exit_2_with_one_line_and_write_nothing(
    demonstrations, capsys, arguments, message
):
    assert message in refusal(capsys, *arguments.split())
    assert os.listdir() == []


def test_output_to_a_full_disk_is_one_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [CEDRNAV, "collect", "--episodes", "1", "-o", "d"],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
    assert done.returncode == 2 and done.stderr.endswith("send the output elsewhere\n")


def test_an_input_is_never_overwritten(capsys):
    Path("r.yaml").write_text("mine")
    assert "also an input" in refusal(capsys, "train", "r.yaml", "-o", "./r.yaml")


def test_cut_foreign_and_damaged_policies_are_refused(few_demonstrations, capsys):
    whole, tensors = JACKAL.read_bytes(), load_file(JACKAL)
    with safe_open(JACKAL, "numpy") as file:
        metadata = file.metadata()
    for content in (b"", whole[:100], whole[:-1], b"\x80\x04pickle" * 9, b"\xff" * 8 + whole[8:]):
        Path("p").write_bytes(content)
        assert "cut short, damaged" in refusal(capsys, "eval", "p")
    for changed, header, message in [
        (tensors, None, "not a cedrnav policy"),
        (
            tensors,
            {"cedrnav": metadata["cedrnav"].replace('"version": 1', '"version": 9')},
            "upgrade",
        ),
        (tensors | {"layers.1.bias": np.full(128, np.nan, np.float32)}, metadata, "not finite"),
        (tensors | {"layers.1.weight": np.ones((5, 5), np.float32)}, metadata, "damaged"),
    ]:
        save_file(changed, "p", header)
        assert message in refusal(capsys, "eval", "p")
    assert "not a cedrnav policy" in refusal(capsys, "eval", few_demonstrations.path)


@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError, InputError)]
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(failure, raised):
    Path("f").write_text("old")
    with pytest.raises(raised), written_whole(Path("f")) as scratch:
        scratch.write_text("half")
        raise failure
    assert (os.listdir(), Path("f").read_text()) == (["f"], "old")


def test_interrupted_and_concurrent_first_uses_leave_one_whole_cache(tmp_path):
    def start():
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
        return subprocess.Popen(
            [CEDRNAV, "recast", "go2", "--json"],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    cache, interrupted = tmp_path / "cedrnav" / "default-demonstrations", start()
    assert "First use" in interrupted.stderr.readline()
    time.sleep(1)
    interrupted.send_signal(signal.SIGTERM)
    interrupted.communicate()
    assert (interrupted.returncode, os.listdir(cache)) == (130, [])

    (first_out, first_log), (second_out, second_log) = (
        process.communicate() for process in [start(), start()]
    )
    assert json.loads(first_out) == json.loads(second_out)
    assert (first_log + second_log).count("First use") == len(os.listdir(cache)) == 1
