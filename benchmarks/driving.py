"""Success and contact in every suite, as rows of a Markdown table."""

import math
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tyro

from cedrnav_core import InputError, Navigator, Robot, load_robot
from cedrnav_core.demos.builtin import builtin_demonstrations
from cedrnav_core.demos.recast import recast
from cedrnav_core.evaluation.metrics import summarise
from cedrnav_core.evaluation.mismatch import CONDITIONS
from cedrnav_core.evaluation.run import run_suite
from cedrnav_core.evaluation.suites import open_suite
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.training.dataset import Lesson
from cedrnav_core.training.recipe import RECIPES
from cedrnav_core.training.train import train

TABLE_IV = (
    "turtlebot2_c1",
    "turtlebot2_c2",
    "turtlebot2_c3",
    "turtlebot2_c4",
    "go2",
    "go2_cargo",
    "k1",
)
DRIVERS = {"bare": (False, False), "+ shield": (True, False), "whole": (True, True)}


def trained(robot: Robot) -> MixturePolicy:
    recipe = RECIPES["default"]
    return train([Lesson(recast(builtin_demonstrations(), robot, recipe.recasting))], recipe)


def random_robot(index: int, length_m: float) -> Robot:
    rng = np.random.default_rng([2027, index])
    width_m, ahead, aside = (
        length_m * rng.uniform(0.4, 1.1),
        rng.uniform(0.25, 0.75),
        rng.uniform(0.35, 0.65),
    )
    sides = (length_m * ahead, length_m * (1 - ahead), width_m * aside, width_m * (1 - aside))
    ranges = {"v_max": (0.4, 2), "w_max": (0.7, 3), "accel": (0.5, 3), "angular_accel": (1, 6)}
    return Robot.model_validate(
        {
            "footprint": dict(zip(("front", "rear", "left", "right"), sides, strict=True)),
            "limits": {name: rng.uniform(*bounds) for name, bounds in ranges.items()},
            "latency": rng.uniform(0, 0.4),
            "sensors": [
                {"x": sides[0] * rng.random(), "fov_deg": float(rng.choice([180, 270, 360]))}
            ],
        }
    )


def row(
    label: str,
    policies: Sequence[MixturePolicy],
    worlds: Sequence[str],
    episodes: int,
    driver: str = "whole",
) -> None:
    summaries = []
    for policy in policies:
        navigator = Navigator(policy.robot, policy, *DRIVERS[driver])
        for world in worlds:
            try:
                results = run_suite(navigator, open_suite(world, policy.robot, episodes))
            except InputError as error:  # a map too small for the body
                print(f"{policy.robot.name}: {error}", file=sys.stderr)
                continue
            summaries.append(summarise(results, policy.robot))

    def mean(name: str) -> float:
        return float(np.nanmean([math.nan if s.get(name) is None else s[name] for s in summaries]))

    total = sum(summary["episodes"] for summary in summaries)
    score = f", score {mean('score'):.4f}" if "score" in summaries[0] else ""
    cells = [
        label,
        driver,
        f"{total:,}",
        f"{mean('success_rate'):.2%}{score}",
        f"{round(mean('collision_rate') * total)}",
        f"{mean('mean_trip_s'):.1f}",
        f"{mean('near_miss_rate'):.1%}",
        f"{mean('policy_share'):.0%}",
        f"{mean('stop_go_per_min'):.1f}",
        f"{mean('wobbles_per_min'):.1f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main(barn: Path, maps: Path) -> None:
    """Takes about half an hour on two cores.

    Args:
        barn: A checkout of the-barn-challenge.
        maps: A folder of folders that each hold a map.yaml.
    """
    table_iv = [MixturePolicy.load(name) for name in TABLE_IV]
    row("`heights`, Go2 and K1", table_iv[4:], ["heights"], 100)
    for condition in CONDITIONS:
        row(f"`mismatch:{condition}`", table_iv, [f"mismatch:{condition}"], 100)
    table_i = [
        trained(load_robot(path)) for path in sorted(Path(__file__).parent.glob("robots/*.yaml"))
    ]
    for world in ("head_on", "people"):
        row(f"`{world}`", table_iv, [world], 100)
    row("Floor plans", table_iv, sorted(map(str, maps.glob("*/map.yaml"))), 12)
    for driver in DRIVERS:
        row("BARN", [MixturePolicy.load("jackal")], [str(barn)], 300, driver)
    for world in ("clutter", "traps"):
        for driver in DRIVERS:
            row(f"`{world}`", table_i, [world], 300, driver)
    for driver in DRIVERS:
        row("`robots`", table_iv, ["robots"], 100, driver)
    others = [
        trained(random_robot(i, length_m)) for i, length_m in enumerate(np.geomspace(0.2, 2, 10))
    ]
    row("`robots`, ten random bodies", others, ["robots"], 100)
    for world in ("doors", "detours", "squeezes", "sealed"):
        row(f"`{world}`", table_iv, [world], 100)
    row("`aisles`", table_iv, ["aisles"], 100)


if __name__ == "__main__":
    tyro.cli(main)
