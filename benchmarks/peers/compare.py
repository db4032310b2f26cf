"""Controllers on the same tasks, as Markdown tables. An interrupted run goes on where it was."""

import json
import math
import pkgutil
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tyro
from trial import Factory, TimedNavigator, trial

from cedrnav_core import Robot, load_robot
from cedrnav_core.evaluation.suites import MAX_EPISODES, open_suite
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.policy.protocol import StandStill

sys.path.append(str(Path(__file__).parents[1]))
from driving import TABLE_IV, trained

TABLE_I = tuple(map(str, sorted(Path(__file__).parents[1].glob("robots/*.yaml"))))
BODIES = {
    "BARN": ("jackal",),
    **dict.fromkeys(("open", "clutter", "traps"), TABLE_I),
    **dict.fromkeys(
        ("robots", "doors", "squeezes", "detours", "sealed", "people", "mismatch"), TABLE_IV
    ),
}
Row = dict[str, Any]


@cache
def learned(robot: Robot) -> MixturePolicy:
    return MixturePolicy.load(robot.name) if robot.name in (*TABLE_IV, "jackal") else trained(robot)


def run(
    results: Path,
    controller: str,
    /,
    name: str,
    barn: Path,
    tasks: int = 50,
    suites: tuple[str, ...] = tuple(BODIES),
    whole: bool = False,
    patience_s: float = math.inf,
    seed: int = 0,
) -> None:
    """Drive each suite's first tasks. Each is a new room, and the bodies take turns.

    Args:
        results: A file of JSON lines to add to.
        controller: `module:factory`, which makes a policy from a `Robot`; or `learned` for ours.
        name: Its name in the tables.
        barn: A checkout of the-barn-challenge, whose 50 test worlds are driven.
        tasks: In each suite.
        suites: Which ones.
        whole: Put our shield and memory round it.
        patience_s: End a trip that stays in one place this long, to save a slow controller time.
        seed: Of the rooms.
    """
    factory: Factory = learned if controller == "learned" else pkgutil.resolve_name(controller)
    done = {(row["name"], row["suite"], row["seed"], row["index"]) for row in _read(results)}

    @cache
    def navigator_for(body: str) -> TimedNavigator:
        return TimedNavigator(load_robot(body), StandStill(), whole, whole)

    for index in range(tasks):
        for suite in suites:
            world, count = (str(barn), 50) if suite == "BARN" else (suite, MAX_EPISODES)
            if index >= count or (name, suite, seed, index) in done:
                continue
            navigator = navigator_for(BODIES[suite][index % len(BODIES[suite])])
            navigator.patience_s = patience_s
            row = trial(navigator, factory, open_suite(world, navigator.robot, count, seed), index)
            with results.open("a") as file:
                key = {"name": name, "suite": suite, "seed": seed, "index": index}
                print(json.dumps(key | row), file=file)


def table(results: Path, names: tuple[str, ...], /) -> None:
    """Print successes, contacts and mean trip, over the tasks that all these controllers drove."""
    rows: dict[tuple[str, str], dict[tuple[int, int], Row]] = defaultdict(dict)
    for row in _read(results):
        rows[row["suite"], row["name"]][row["seed"], row["index"]] = row
    print(f"| Suite | Tasks | {' | '.join(names)} |\n|---|--:|{'--:|' * len(names)}")
    steps_ms = []
    for suite in BODIES:
        if shared := set.intersection(*(set(rows[suite, name]) for name in names)):
            by_name = [[rows[suite, name][task] for task in shared] for name in names]
            steps_ms += zip(*([row["step_ms"] for row in each] for each in by_name), strict=True)
            label = suite if suite == "BARN" else f"`{suite}`"
            print(f"| {label} | {len(shared)} | {' | '.join(map(_cell, by_name))} |")
    medians = (f"{np.median(each):.2f} ms" for each in zip(*steps_ms, strict=True))
    print(f"| Median step | {len(steps_ms)} | {' | '.join(medians)} |")


def steps(controllers: tuple[str, ...], /, tasks: int = 7) -> None:
    """Print the median step of the whole navigator and of each bare controller, taking turns."""
    factories = {"cedrnav": learned} | {name: pkgutil.resolve_name(name) for name in controllers}
    steps_ms = defaultdict(list)
    for index in range(tasks):
        robot = load_robot(TABLE_I[index % len(TABLE_I)])
        for name, factory in factories.items():
            navigator = TimedNavigator(robot, StandStill(), *[factory is learned] * 2)
            navigator.patience_s = 5.0
            row = trial(navigator, factory, open_suite("clutter", robot), index)
            steps_ms[name].append(row["step_ms"])
    for name, each in steps_ms.items():
        ratio = np.median(each) / np.median(steps_ms["cedrnav"])
        print(f"| {name} | {np.median(each):.2f} | {ratio:.1f} |")


def _cell(rows: list[Row]) -> str:
    trips_s = [row["time_s"] for row in rows if row["outcome"] == "success"]
    parts = [f"{len(trips_s)}", f"{sum(row['outcome'] == 'contact' for row in rows)}"]
    if trips_s:
        parts.append(f"{np.mean(trips_s):.1f} s")
    if rows[0]["suite"] == "BARN":
        parts.append(f"{np.mean([row['score'] for row in rows]):.3f}")
    return " / ".join(parts)


def _read(results: Path) -> list[Row]:
    return list(map(json.loads, results.read_text().splitlines())) if results.exists() else []


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({"run": run, "table": table, "steps": steps})
