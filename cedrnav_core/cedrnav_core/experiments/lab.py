"""Measurements that are kept as they finish, so that an experiment resumes where it stopped."""

import json
import zlib
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.evaluation.episode import Episode
from cedrnav_core.evaluation.metrics import barn_score
from cedrnav_core.evaluation.run import Run, run_suites
from cedrnav_core.evaluation.suites import open_suite
from cedrnav_core.experiments import trials
from cedrnav_core.experiments.policies import Order, train_missing
from cedrnav_core.experiments.variants import ScaledAtDeployment
from cedrnav_core.navigation.navigator import Navigator
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.support.digest import code_digest
from cedrnav_core.support.files import written_whole
from cedrnav_core.support.workers import Workers

Key = TypeVar("Key", bound=Hashable)
# Sums over episodes, so that those of several seeds or bodies simply add.
Tally = Counter[str]
TWO_GOALS, PEDESTRIAN = "two goals", "pedestrian"
_DRIVING_FOLDERS = ("geometry", "sensing", "policy", "navigation", "sim", "evaluation")
_DRIVING_CODE = (
    *(f"{folder}/**/*.py" for folder in _DRIVING_FOLDERS),
    *(f"experiments/{name}.py" for name in ("lab", "trials", "variants")),
)


class Measurement(NamedTuple):
    """One policy on one robot in one suite. Its seed also chooses the tasks."""

    order: Order
    robot: Robot
    world: str
    episodes: int | None
    driver: Literal["bare", "whole", "scaled"] = "bare"


@dataclass(frozen=True)
class Lab:
    folder: Path
    workers: Workers
    device: str = "cpu"

    def measure(self, cells: Mapping[Key, Sequence[Measurement]]) -> dict[Key, Tally]:
        """The sum of each cell's measurements."""
        wanted = [each for cell in cells.values() for each in cell]
        for name in ("policies", "results"):
            (self.folder / name).mkdir(exist_ok=True)
        orders = [each.order for each in wanted]
        train_missing(orders, self.folder / "policies", self.workers, self.device)

        by_path = {self._path(each): each for each in wanted}
        tallies = {path: tally for path in by_path if (tally := _read(path))}
        missing = [path for path in by_path if path not in tallies]
        runs = [self._run(by_path[path]) for path in missing]
        for index, episodes in run_suites(runs, self.workers):
            tallies[missing[index]] = tally = _tally(episodes)
            with written_whole(missing[index]) as scratch:
                scratch.write_text(json.dumps(tally))
        return {
            key: sum((tallies[self._path(each)] for each in cell), Tally())
            for key, cell in cells.items()
        }

    def _path(self, measurement: Measurement) -> Path:
        """Another policy, setting or version of the driving code gives another name."""
        order, robot, *settings = measurement
        inputs = repr((robot.model_dump(), settings, code_digest(*_DRIVING_CODE))).encode()
        digest = zlib.crc32(inputs + order.path(self.folder / "policies").read_bytes())
        return self.folder / "results" / f"{order.name}-{digest:08x}.json"

    def _run(self, measurement: Measurement) -> Run:
        order, robot, world, episodes, driver = measurement
        learnt, whole = MixturePolicy.load(order.path(self.folder / "policies")), driver == "whole"
        scaled = ScaledAtDeployment.onto(learnt, robot) if driver == "scaled" else None
        navigator = Navigator(robot, scaled or learnt, shield=whole, memory=whole)
        suite = open_suite(
            "robots" if world in (TWO_GOALS, PEDESTRIAN) else world, robot, episodes, order.seed
        )
        if world == TWO_GOALS:
            return Run(navigator, suite, True, trials.drive_two_goals)
        if world == PEDESTRIAN:
            corners = trials.blind_corners(robot, suite.episodes, order.seed)
            return Run(navigator, corners, True, trials.drive_into_pedestrian)
        return Run(navigator, suite, flat_scans=True)


def _tally(episodes: Sequence[Episode]) -> Tally:
    sums: dict[str, Any] = Counter()
    for episode in episodes:
        outcome = "timeout" if episode.outcome == "blocked" else episode.outcome
        sums.update({"episodes": 1, outcome: 1, "score": barn_score(episode)})
        sums.update({"path_m": episode.path_m, "path_m2": episode.path_m**2})
        if isinstance(episode, trials.SecondLeg):
            sums.update({f"second_{outcome}": 1})
        if outcome == "success":
            sums.update({"trip_s": episode.time_s, "trip_s2": episode.time_s**2})
    return Counter(sums)


def _read(path: Path) -> Tally | None:
    with suppress(OSError, ValueError, TypeError, AttributeError):
        sums = json.loads(path.read_text())
        if all(value >= 0 for value in sums.values()) and sums.get("episodes"):
            return Counter(sums)
    return None
