"""Someone else's controller as a policy, named as `module:factory`."""

import os
import pkgutil
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.planar import Twist
from cedrnav_core.policy.protocol import Observation, Policy
from cedrnav_core.support.errors import InputError


def names_a_factory(text: str) -> bool:
    return not os.path.isfile(text) and bool(re.fullmatch(r".+:\w+(\.\w+)*", text))


class OutsidePolicy:
    """Calls `factory(robot)` where the driving is done, so the controller need not pickle.

    No task inherits state from another: between them, the controller's `reset()` is called, or it
    is made anew if it has none. What it prints goes to standard error, clear of any JSON.
    """

    def __init__(self, factory: str, robot: Robot, folder: str | None = None) -> None:
        self._name, self._robot, self._folder = factory, robot, folder or os.getcwd()
        self._controller: Policy | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return OutsidePolicy, (self._name, self._robot, self._folder)

    def reset(self) -> None:
        if reset := getattr(self._controller, "reset", None):
            with redirect_stdout(sys.stderr):
                reset()
        else:
            self._controller = None

    def act(self, observation: Observation) -> Twist:
        try:
            with redirect_stdout(sys.stderr):
                if self._controller is None:
                    self._controller = self._make()
                command = self._controller.act(observation)
        except ModuleNotFoundError as error:
            raise InputError(f"{self._name}: needs {error.name}; install that") from error
        try:
            v, w = command
            return float(v), float(w)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{self._name}: act() gave {type(command).__name__}; return two numbers, (v, w)"
            ) from error

    def find_factory(self) -> Callable[[Robot], Policy]:
        if self._folder not in sys.path:
            sys.path.append(self._folder)
        try:
            with redirect_stdout(sys.stderr):
                factory: Callable[[Robot], Policy] = pkgutil.resolve_name(self._name)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"{self._name}: {error}; give MODULE:FUNCTION, without .py, for a module in this "
                "folder or on PYTHONPATH (with --ray, on every node)"
            ) from error
        if not callable(factory):
            raise InputError(f"{self._name}: is no function; name one that takes the robot")
        return factory

    def _make(self) -> Policy:
        controller = self.find_factory()(self._robot)
        if not callable(getattr(controller, "act", None)):
            raise InputError(
                f"{self._name}: gave {type(controller).__name__}; "
                "return an object with a method act(observation)"
            )
        return controller
