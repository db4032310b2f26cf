"""One task for one driver, timed."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from cedrnav_core import Navigator, Robot
from cedrnav_core.evaluation.episode import drive
from cedrnav_core.evaluation.metrics import barn_score
from cedrnav_core.evaluation.suites import Suite
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S
from cedrnav_core.navigation.command import Command, Status
from cedrnav_core.policy.protocol import Policy
from cedrnav_core.sim.seeds import Purpose, generator

Factory = Callable[[Robot], Policy]
_STUCK = "cut short: stuck"
_HEADWAY_M = 0.25


class TimedNavigator(Navigator):
    """Keeps each step's CPU time, and ends a trip that stays in one place for `patience_s`."""

    patience_s = math.inf

    def reset(self) -> None:
        super().reset()
        self.steps_s: list[float] = []
        self._place, self._since_s = (math.inf, math.inf), 0.0

    def step(self, t: float, scan: Any, pose: Any, *args: Any, **kwargs: Any) -> Command:
        if math.dist(pose[:2], self._place) > _HEADWAY_M:
            self._place, self._since_s = pose[:2], t
        if t - self._since_s > self.patience_s:
            return Command(0.0, 0.0, Status.BLOCKED, _STUCK)
        start_s = time.process_time()
        command = super().step(t, scan, pose, *args, **kwargs)
        self.steps_s.append(time.process_time() - start_s)
        return command


def trial(navigator: TimedNavigator, factory: Factory, suite: Suite, index: int) -> dict[str, Any]:
    """A policy is made anew for each task, and runs at its own `period_s` if it has one."""
    navigator.policy = factory(navigator.robot)
    episode = drive(
        navigator,
        suite.task(index),
        suite.realistic,
        generator(Purpose.NOISE, suite.seed, index),
        period_s=getattr(navigator.policy, "period_s", CONTROL_PERIOD_S),
    )
    was_cut = episode.reason == _STUCK and episode.outcome != "contact"
    return {
        "outcome": "stuck" if was_cut else episode.outcome,
        "time_s": episode.time_s,
        "score": barn_score(episode),
        "step_ms": 1000 * float(np.median(navigator.steps_s)),
    }
