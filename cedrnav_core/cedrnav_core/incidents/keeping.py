"""Inputs as the recorder keeps them: safe from the caller's later edits, and small."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.incidents.codec import Foreign
from cedrnav_core.incidents.copying import Copier
from cedrnav_core.navigation.goal import Goal, Path
from cedrnav_core.navigation.keep_out import KeepOutMask
from cedrnav_core.sensing.readings import Cloud, Reading, Scan, Untrusted
from cedrnav_core.sensing.sensors import Readings, Sensors


class _Kept(NamedTuple):
    given: object
    live: Any  # what the navigator gets
    stored: Any


class Keeper:
    """What is given again as the same object is kept once, and stays one object."""

    def __init__(self) -> None:
        self.new_bytes = 0
        self._robot: Robot | None = None
        self._readings: dict[str, _Kept] = {}
        self._lasting: dict[type, _Kept] = {}

    @property
    def unchanging(self) -> list[object]:
        return [kept.stored for kept in self._lasting.values()]

    def readings(self, given: Readings, robot: Robot) -> tuple[Any, Any]:
        """For the navigator, and for the log, where a cloud or image is cut down to its digest."""
        if robot is not self._robot:
            self._robot, self._readings = robot, {}
            self._sensors, self._footprint = Sensors(robot), robot.footprint.shape()
        try:
            named = self._sensors.named(given)
        except Untrusted:
            return given, self.value(given)
        for name, reading in named.items():
            is_known = name in self._readings and self._readings[name].given is reading
            if not is_known or getattr(reading, "stamp", None) is None:
                self._readings[name] = self._reading(name, reading)
        kept = [(name, self._readings[name]) for name in named]
        return {name: k.live for name, k in kept}, {name: k.stored for name, k in kept}

    def lasting(self, given: Any) -> Any:
        """A route or a mask, which the navigator knows again by identity, as a copy of our own."""
        if isinstance(given, KeepOutMask):
            return given._replace(cells=self._once(np.ndarray, given.cells))
        is_goals = type(given) is tuple and set(map(type, given)) == {Goal}
        return self._once(Path, given) if is_goals or isinstance(given, Path) else given

    def value(self, given: Any) -> Any:
        """A copy of anything. It never raises, since bad input must end in a fault."""
        copier = Copier(self.unchanging)
        try:
            kept = copier.copy(given)
        except Exception:
            return Foreign(type(given).__name__)
        self.new_bytes += copier.size
        return kept

    def _once(self, kind: type, given: Any) -> Any:
        if kind not in self._lasting or self._lasting[kind].given is not given:
            self._lasting[kind] = _Kept(given, None, self.value(given))
        return self._lasting[kind].stored

    def _reading(self, name: str, given: Reading) -> _Kept:
        if isinstance(given, Scan) or not isinstance(given, Reading):
            return _Kept(given, given, self.value(given))
        digest = given.digest or self._sensors.digest(name, given, self._footprint)
        self.new_bytes += sum(getattr(part, "nbytes", 0) for part in digest.sweep)
        stored = Cloud((), self.value(given.stamp), self.value(given.mount), digest)
        return _Kept(given, replace(given, digest=digest), stored)
