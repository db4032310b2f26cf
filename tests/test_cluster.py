import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from cedrnav_core.cli.main import main
from cedrnav_core.embodiment.robot import SHIPPED_ROBOTS
from cedrnav_core.policy.mixture import SHIPPED_POLICIES

ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
NOTICE_A_DEATH_SOON = {
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "300",
}
WORLD = """<sdf><world><model><pose>-2.3 {y}</pose><link><collision><geometry>
<cylinder><radius>0.3</radius></cylinder></geometry></collision></link></model></world></sdf>"""


@pytest.fixture
def isolated(tmp_path, monkeypatch):
    """Runs Python where there is only loopback, and where every process ends with it."""
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], check=False).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("cannot make a network namespace")
    monkeypatch.chdir(tmp_path)

    def python(*arguments):
        with tempfile.TemporaryDirectory() as short_path:  # for Ray's sockets
            own = {"RAY_TMPDIR": short_path, "RAY_AUTH_MODE": "token"}
            own["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
            return subprocess.run(
                [*ISOLATED, sys.executable, *arguments],
                env=os.environ | NOTICE_A_DEATH_SOON | own,
                capture_output=True,
                text=True,
                timeout=600,
                check=False,
            )

    return python


def test_a_cluster_that_loses_a_node_gives_the_local_results(isolated, few_demonstrations, capsys):
    shutil.copy(few_demonstrations.path, "demos")
    shutil.copy(SHIPPED_ROBOTS / "neato.yaml", "mine.yaml")
    shutil.copy(SHIPPED_POLICIES / "jackal.safetensors", "policy")
    Path("BARN/path_files").mkdir(parents=True)
    for number in range(12):
        Path(f"BARN/world_{number}.world").write_text(WORLD.format(y=5 + number / 2))
        np.save(f"BARN/path_files/path_{number}.npy", [[15, 15]])
    commands = [
        "train mine.yaml go2 k1 --demos demos --allow-few --updates 20 --json",
        "eval policy --world BARN --world robots --episodes 12 --bare --json",
    ]

    done = isolated(Path(__file__).with_name("two_nodes.py"), *commands)
    assert done.returncode == 0, done.stderr
    assert "marked dead" in done.stderr
    os.rename("policies", "from_cluster")
    assert [main([*command.split(), "--cores", "1"]) for command in commands] == [0, 0]
    assert done.stdout == capsys.readouterr().out
    assert [len(json.loads(line)["results"]) for line in done.stdout.splitlines()] == [3, 2]
    for name in ("mine.safetensors", "go2.safetensors", "k1.safetensors"):
        assert Path("from_cluster", name).read_bytes() == Path("policies", name).read_bytes()


def test_an_absent_cluster_is_refused_at_once(isolated):
    arguments = "-m cedrnav_core.cli train go2 k1 --ray 127.0.0.1:6379"
    done = isolated(*arguments.split())
    assert (done.returncode, os.listdir()) == (2, [])
    assert "no cluster at '127.0.0.1:6379'" in done.stderr


def test_without_ray_the_error_says_how_to_install_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert main(["train", "go2", "--ray", "auto"]) == 2
    assert "pip install '.[ray]'" in capsys.readouterr().err
