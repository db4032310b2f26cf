"""A navigator that saves its last half minute when something goes wrong."""

import inspect
import logging
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from cedrnav_core.incidents.incident_file import write_incident
from cedrnav_core.incidents.keeping import Keeper
from cedrnav_core.incidents.log import Call, Log, Stretch
from cedrnav_core.incidents.shelf import Shelf
from cedrnav_core.incidents.stand_ins import overheard
from cedrnav_core.navigation.command import Command, Status
from cedrnav_core.navigation.goal import Mission
from cedrnav_core.navigation.navigator import Navigator
from cedrnav_core.policy.protocol import Policy
from cedrnav_core.sensing.sensors import Readings
from cedrnav_core.support.errors import InputError

_LOGGER = logging.getLogger(__name__)
_BYTES_PER_CALL = 600
_MOST_SAVES_WAITING = 2


class FlightRecorder:
    """Use it in place of the navigator that it is given: it has all the same methods.

    Files are written on another thread. `report` is told of each, or of why there is none.
    """

    def __init__(
        self,
        navigator: Navigator,
        folder: str | os.PathLike[str],
        max_disk_mb: float = 500.0,
        max_memory_mb: float = 100.0,
        report: Callable[[str], object] = _LOGGER.warning,
    ) -> None:
        if not (max_disk_mb >= 1 and max_memory_mb >= 1):
            raise InputError("flight recorder: give max_disk_mb and max_memory_mb of 1 or more")
        self._navigator, self._policy, self._report = navigator, navigator.policy, report
        self._shelf = Shelf(Path(folder).expanduser(), 1e6 * max_disk_mb)
        self._log, self._keeper = Log(1e6 * min(max_memory_mb, max_disk_mb)), Keeper()
        self._writer, self._saves = ThreadPoolExecutor(1), list[Future[Path]]()
        self._now_s, self._t, self._was_fine, self._was_blocked = 0.0, math.nan, False, False
        self._log.turn_over(0.0, navigator, [])

    def __getattr__(self, name: str) -> Any:
        found = getattr(object.__getattribute__(self, "_navigator"), name)
        if not callable(found):
            return found

        def recorded(*arguments: Any, **named: Any) -> Any:
            arguments = (
                inspect.signature(found).bind(*arguments, **named).args if named else arguments
            )
            given = tuple(map(self._keeper.lasting, arguments))
            result = found(*given)
            self._add(Call(self._now_s, name, self._keeper.value(given)))
            return result

        return recorded

    @property
    def policy(self) -> Policy:
        return self._navigator.policy

    @policy.setter
    def policy(self, policy: Policy) -> None:
        self._navigator.policy = self._policy = policy
        self._add(Call(self._now_s, "policy", (policy,)))

    def step(
        self,
        t: float,
        scan: Readings,
        pose: Sequence[float],
        velocity: Sequence[float] | None = None,
        goal: Mission | None = None,
        pose_stamp: float | None = None,
    ) -> Command:
        goal = self._keeper.lasting(goal)
        command = self._decide("step", t, scan, pose, velocity, goal, pose_stamp)
        assert command is not None
        if command.status == Status.BLOCKED and not self._was_blocked:
            self._save_unless_repeated(command.status, command.reason)
        self._was_blocked = command.status == Status.BLOCKED
        return command

    def check(
        self,
        t: float,
        scan: Readings,
        pose: Sequence[float],
        velocity: Sequence[float] | None = None,
        pose_stamp: float | None = None,
    ) -> Command | None:
        return self._decide("check", t, scan, pose, velocity, pose_stamp)

    def fault(self, t: float, reason: str) -> None:
        """Say that the caller stopped the robot for a fault that it found itself."""
        self._tick(t)
        self._add(Call(self._now_s, "note", (), Command(0.0, 0.0, Status.FAULT, reason)))
        self._on_fault(reason)

    def incident(self, t: float, reason: str) -> None:
        """The same for what is worth a file even during a fault, such as a bumper press."""
        self._was_fine = True
        self.fault(t, reason)

    def save(self, reason: str = "") -> "Future[Path]":
        """Save now. The future gives the file, or raises `InputError`."""
        return self._save("request", reason)

    def close(self) -> None:
        """Wait for the files being written."""
        wait(self._saves)

    def _decide(self, method: str, t: float, scan: Readings, *rest: Any) -> Command | None:
        navigator, keeper, command = self._navigator, self._keeper, None
        if navigator.policy is not self._policy:
            self.policy = navigator.policy
        self._tick(t)
        live, stored = keeper.readings(scan, navigator.robot)
        arguments = (keeper.value(t), stored, *map(keeper.value, rest))
        with overheard(navigator) as heard:
            try:
                command = getattr(navigator, method)(t, live, *rest)
            finally:  # the inputs of a crash are the most wanted
                wish = navigator.wish if method == "step" else None
                self._add(Call(self._now_s, method, arguments, command, wish, heard.acted))
        if command and command.status == Status.FAULT:
            self._on_fault(command.reason)
        else:
            self._was_fine = True
        return command

    def _tick(self, t: float) -> None:
        try:
            passed_s, self._t = float(t) - self._t, float(t)
        except (TypeError, ValueError, OverflowError):
            return
        self._now_s += min(passed_s, 1.0) if passed_s > 0 else 0.0

    def _add(self, call: Call) -> None:
        self._log.add(call, _BYTES_PER_CALL + self._keeper.new_bytes)
        self._keeper.new_bytes = 0
        self._log.turn_over(self._now_s, self._navigator, self._keeper.unchanging)

    def _on_fault(self, reason: str) -> None:
        """Only its start counts, and waiting for the first readings is no incident."""
        if self._was_fine:
            self._was_fine = False
            self._save_unless_repeated(Status.FAULT, reason)

    def _save_unless_repeated(self, kind: Status, reason: str) -> None:
        if self._has_room() and self._shelf.is_due(self._now_s, kind.value, reason):
            self._save(kind.value, reason)

    def _has_room(self) -> bool:
        self._saves = [save for save in self._saves if not save.done()]
        return len(self._saves) <= _MOST_SAVES_WAITING

    def _save(self, kind: str, reason: str) -> "Future[Path]":
        if not self._has_room():
            raise InputError("earlier records are still being written; try again in a moment")
        self._saves.append(self._writer.submit(self._write, self._log.whole(), kind, reason))
        return self._saves[-1]

    def _write(self, stretch: Stretch, kind: str, reason: str) -> Path:
        try:
            path = self._shelf.new_path(kind, reason)
            write_incident(path, stretch, self._navigator.options, kind, reason)
            self._shelf.make_room(path)
        except Exception as error:
            self._report(f"the flight recorder could not save: {error}")
            raise InputError(f"the flight recorder could not save: {error}") from error
        self._report(f"saved {path}; see it with `cedrnav replay`")
        return path
