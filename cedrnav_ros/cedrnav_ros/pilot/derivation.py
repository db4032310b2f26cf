"""A policy for a new body, trained and checked in simulation by other processes."""

import hashlib
import json
import os
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from cedrnav_core import InputError, Robot
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.support.files import written_whole
from cedrnav_ros.running import home

_CHECK = ("--world", "robots", "--episodes", "40", "--flat-scans", "--json")
_LEAST_SUCCESS = 0.95


class Derivation:
    """Starts at once. When `is_done`, there is either a `policy` or a `failure`."""

    def __init__(self, robot: Robot, python: str) -> None:
        self.policy: MixturePolicy | None = None
        self.failure = "its trainer crashed"
        self._python, self._cancelled = os.path.expanduser(python), False
        self._process: subprocess.Popen[str] | None = None
        self._thread = threading.Thread(target=self._derive, args=(robot,), daemon=True)
        self._thread.start()

    @property
    def is_done(self) -> bool:
        return not self._thread.is_alive()

    def cancel(self) -> None:
        self._cancelled = True
        if self._process:
            self._process.terminate()

    def _derive(self, robot: Robot) -> None:
        description = robot.model_dump_json(exclude_none=True)  # JSON is YAML too
        kept = home() / f"{hashlib.sha256(description.encode()).hexdigest()[:16]}.safetensors"
        with suppress(InputError):  # a damaged one is made again
            self.policy = MixturePolicy.load(kept)
            return
        try:
            self._train(description, kept)
            self.policy = MixturePolicy.load(kept)
        except (InputError, OSError) as error:
            self.failure = str(error)

    def _train(self, description: str, kept: Path) -> None:
        kept.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(kept) as new:
            (yaml := new.with_name("robot.yaml")).write_text(description, encoding="utf-8")
            self._run("train", str(yaml), "-o", str(new))
            result = json.loads(self._run("eval", str(new), *_CHECK))
            if result["collision_rate"] or result["success_rate"] < _LEAST_SUCCESS:
                raise InputError(
                    f"in simulation it had {result['success_rate']:.0%} success "
                    f"and {result['collision_rate']:.0%} contact"
                )

    def _run(self, *arguments: str) -> str:
        if self._cancelled:
            raise InputError("cancelled")
        # One core at the lowest priority leaves the control cycle undisturbed.
        environment = os.environ | {"OMP_NUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"}
        command = ["nice", "-n", "19", self._python, "-m", "cedrnav_core.cli", *arguments]
        self._process = subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        output, log = self._process.communicate()
        if self._process.returncode:
            raise InputError(log.strip().rpartition("\n")[2].removeprefix("cedrnav: "))
        return output
