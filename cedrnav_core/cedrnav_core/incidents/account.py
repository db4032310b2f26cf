"""What a replay found: each decision, and for those on the page, what the robot knew."""

import base64
import math
from collections import Counter
from typing import Any

import numpy as np

from cedrnav_core.geometry.footprint import outline
from cedrnav_core.geometry.planar import Pose, to_outer
from cedrnav_core.geometry.points import NO_POINTS, near_body, within
from cedrnav_core.navigation.command import Command, Source, Status
from cedrnav_core.navigation.goal import Goal, Path
from cedrnav_core.navigation.navigator import Navigator
from cedrnav_core.support.compiled import Array, floats

MOST_DRAWN = 1500
_DRAWN_WITHIN_M = 10.0
_DOT_CM = 2


class Account:
    """Decisions are drawn from `start_s` on, and not at all if that is None."""

    def __init__(self, start_s: float | None = 0.0) -> None:
        self.facts: dict[str, Any] = {}
        self.warnings: list[str] = []
        self.decisions: list[dict[str, Any]] = []
        self.pictures: list[dict[str, Any]] = []
        self.steps = self._steps_with_points_inside = 0
        self._start_s, self._cautions = start_s, tuple[str, ...]()

    def add(
        self,
        at_s: float,
        navigator: Navigator,
        method: str,
        command: Command,
        goal: Any = None,
        recorded: Command | None = None,
    ) -> None:
        """`recorded` is what the robot decided, if that was something else."""
        is_step, state = method == "step", navigator.state
        decision = {"t": round(at_s, 3), "call": method, **_fields(command)}
        decision["wish"] = navigator.wish if is_step else None
        decision["recorded"] = _fields(recorded) if recorded else None
        last = self.decisions[-1] if self.decisions else {}
        is_repeat = last.get("status") == command.status == Status.FAULT and not is_step
        if is_repeat and at_s - last["t"] < 0.15 and method == last["call"]:
            return  # a quick sensor repeats a fault with each reading
        self.decisions.append(decision)
        self.steps, self._cautions = self.steps + is_step, navigator.cautions
        if is_step and state and command.status != Status.FAULT:
            body = navigator.robot.footprint.shape()
            inside_m = near_body(navigator.obstacles_m, body, state.pose, 0.0)
            self._steps_with_points_inside += len(inside_m) > 0
        if self._start_s is not None and at_s >= self._start_s and len(self.pictures) < MOST_DRAWN:
            self.pictures.append(decision | _picture(navigator, command, goal))

    def summary(self) -> dict[str, Any]:
        steps = [each for each in self.decisions if each["call"] == "step"]
        faults = (each for each in self.decisions if each["status"] == Status.FAULT)
        return self.facts | {
            "duration_s": self.decisions[-1]["t"] if self.decisions else 0.0,
            "steps": self.steps,
            "statuses": dict(Counter(each["status"] for each in steps)),
            "shield_interventions": sum(each["source"] == "shield" for each in self.decisions),
            "faults": dict(Counter(each["reason"] for each in faults).most_common()),
            "steps_with_points_inside": self._steps_with_points_inside,
            "cautions": list(self._cautions),
            "warnings": self.warnings,
            "decisions": self.decisions,
        }


def _fields(command: Command) -> dict[str, Any]:
    source = command.source.name.lower() if command.source else None
    return command._asdict() | {"status": command.status.value, "source": source}


def _picture(navigator: Navigator, command: Command, goal: Any) -> dict[str, Any]:
    state, seen = navigator.state, navigator.observation
    pose = state.pose if state else (0.0, 0.0, 0.0)
    picture = {
        "pose": pose,
        "ahead": state.pose_ahead if state else pose,
        "velocity": state.velocity if state else None,
        "body": outline(navigator.robot.footprint.shape()).round(3).tolist(),
        "seen": _packed(np.concatenate([NO_POINTS, *navigator.sighted_m]), pose),
        "known": _packed(navigator.obstacles_m, pose),
        "goal": _places(goal),
    }
    asked = command.source in (Source.POLICY, Source.RAMP, Source.SHIELD)
    if asked and seen and state and seen.pose == state.pose_ahead:
        picture["sub_goal"] = to_outer(seen.pose, *seen.goal_m)
    return picture


def _packed(points_m: Array, pose: Pose) -> str:
    """Centimetres from the robot, as 16-bit pairs."""
    offsets_m = within(floats(points_m), pose[:2], _DRAWN_WITHIN_M) - pose[:2]
    dots_cm = (np.round(100 * offsets_m / _DOT_CM) * _DOT_CM).astype("<i2")
    return base64.b64encode(np.unique(dots_cm.view("<i4")).tobytes()).decode()


def _places(mission: Any) -> list[list[float]]:
    """A few points along a mission, if it is one."""
    try:
        if isinstance(mission, Path):
            mission = list(np.asarray(mission.points))
        elif isinstance(mission, Goal) or np.isscalar(mission[0]):
            mission = [mission]
        some = [*mission[: -1 : len(mission) // 100 + 1], mission[-1]]
        places = [(p.x, p.y) if isinstance(p, Goal) else p[:2] for p in some]
        return [[round(float(x), 2), round(float(y), 2)] for x, y in places if math.isfinite(x + y)]
    except (TypeError, ValueError, LookupError):
        return []
