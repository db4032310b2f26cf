"""What every experiment takes and gives."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple

from cedrnav_core.embodiment.robot import Robot, load_robot
from cedrnav_core.experiments.lab import Measurement, Tally
from cedrnav_core.experiments.policies import Order
from cedrnav_core.experiments.variants import DEFAULT, PAPER

SHORT_UPDATES = 10_000
OUTCOMES = ("success", "contact", "timeout")
DRIVERS = ("`paper`, bare", "`default`, bare", "`default`, whole")


class Settings(NamedTuple):
    """None leaves the choice to each experiment."""

    updates: int | None = None  # of the paper's recipe
    seeds: int | None = None
    episodes: int | None = None
    barn: Path | None = None


class Table(NamedTuple):
    title: str
    conditions: str
    header: list[str]
    rows: list[list[str]]
    labels: int  # how many columns, from the first, are not figures
    data: list[dict[str, Any]]  # our figures, as numbers


def five_bodies() -> list[Robot]:
    return [load_robot(path) for path in sorted(Path(__file__).parent.glob("bodies/*.yaml"))]


def size_of(robot: Robot) -> str:
    length_m, width_m = 2 * robot.footprint.shape().corners_m.max(axis=0)
    return f"{length_m:.1f} × {width_m:.1f} m"


def by_driver(
    robot: Robot, world: str, updates: int, seeds: int, episodes: int | None
) -> dict[str, list[Measurement]]:
    """The paper's recipe as the paper drives it, and beside it ours."""

    def each_seed(order: Order, driver: Literal["bare", "whole"]) -> list[Measurement]:
        orders = (order._replace(seed=seed) for seed in range(seeds))
        return [Measurement(each, robot, world, episodes, driver) for each in orders]

    papers, ours = Order(PAPER, robot, 0, updates), Order(DEFAULT, robot, 0)
    cells = each_seed(papers, "bare"), each_seed(ours, "bare"), each_seed(ours, "whole")
    return dict(zip(DRIVERS, cells, strict=True))


def conditions(updates: int, seeds: int, tasks: str) -> str:
    short = f", not its full {PAPER.recipe.updates:,}" * (updates < PAPER.recipe.updates)
    return (
        f"The `paper` recipe has {updates:,} updates{short}. "
        f"{counted(seeds, 'training seed')}, with {tasks} for each."
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def percentages(tally: Tally) -> list[float]:
    return [100 * tally[outcome] / tally["episodes"] for outcome in OUTCOMES]


def slashed(values: Iterable[float], digits: int = 1) -> str:
    return " / ".join(f"{value:.{digits}f}" for value in values)


def spread(tally: Tally, quantity: str, count: str) -> str:
    """The mean and standard deviation."""
    if not tally[count]:
        return ""
    mean = tally[quantity] / tally[count]
    return f"{mean:.1f} ± {math.sqrt(max(tally[f'{quantity}2'] / tally[count] - mean**2, 0)):.1f}"


def records(tallies: dict[Any, Tally], *key_names: str) -> list[dict[str, Any]]:
    """The cells under the names that `cedrnav eval --json` uses."""
    return [
        {
            **{name: part.replace("`", "") for name, part in zip(key_names, key, strict=True)},
            "episodes": tally["episodes"],
            "success_rate": tally["success"] / tally["episodes"],
            "collision_rate": tally["contact"] / tally["episodes"],
            "timeout_rate": tally["timeout"] / tally["episodes"],
            "mean_trip_s": tally["trip_s"] / tally["success"] if tally["success"] else None,
            **({"score": tally["score"] / tally["episodes"]} if tally["score"] else {}),
        }
        for key, tally in tallies.items()
    ]
