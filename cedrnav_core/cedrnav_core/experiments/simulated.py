"""Tables I to III: five bodies, BARN, and the ablations."""

from statistics import mean
from typing import Literal

import numpy as np

from cedrnav_core.embodiment.robot import Robot, load_robot
from cedrnav_core.experiments import published, variants
from cedrnav_core.experiments.lab import Lab, Measurement, Tally
from cedrnav_core.experiments.layout import (
    DRIVERS,
    SHORT_UPDATES,
    Settings,
    Table,
    by_driver,
    conditions,
    counted,
    five_bodies,
    percentages,
    records,
    size_of,
    slashed,
)
from cedrnav_core.experiments.policies import Order

_SEEDS, _EPISODES = 3, 100
_POINT_ENCODER_UPDATES = 1500  # each costs as much as twenty without it
_ABLATIONS: dict[str, tuple[variants.Variant, Literal["bare", "scaled"]]] = {
    "No recasting": (variants.UNSCALED, "bare"),
    "All at λ_ref": (variants.ALL_AT_REFERENCE, "bare"),
    "Admitted at 1.5": (variants.ADMITTED_AT_LARGEST, "bare"),
    "Plain MLP": (variants.PLAIN_MLP, "bare"),
    "Scaled at deployment": (variants.UNSCALED, "scaled"),
    "Full": (variants.PAPER, "bare"),
}


def table1(lab: Lab, settings: Settings) -> Table:
    updates = settings.updates or variants.PAPER.recipe.updates
    seeds, episodes, bodies = (
        settings.seeds or _SEEDS,
        settings.episodes or _EPISODES,
        five_bodies(),
    )
    tallies = lab.measure(
        {
            (world, body.name, driver): cell
            for world in published.TABLE_I
            for body in bodies
            for driver, cell in by_driver(body, world, updates, seeds, episodes).items()
        }
    )
    rows = []
    for world, theirs in published.TABLE_I.items():
        for body, rates in zip(bodies, theirs, strict=True):
            ours = [slashed(percentages(tallies[world, body.name, driver])) for driver in DRIVERS]
            rows.append([f"`{world}`", size_of(body), slashed(rates, 0), *ours])
        sums = [sum((tallies[world, b.name, d] for b in bodies), Tally()) for d in DRIVERS]
        ours = [slashed(percentages(tally)) for tally in sums]
        rows.append([f"`{world}`", "Mean", slashed(np.mean(theirs, axis=0)), *ours])
        rows.append([f"`{world}`", "Mean trip (s)", "", *map(_trip, sums)])
    return Table(
        "Table I: five bodies. Success / contact / time-out, in per cent",
        conditions(updates, seeds, counted(episodes, "task")),
        ["Rooms", "Body", "Published", *DRIVERS],
        rows,
        2,
        records(tallies, "world", "robot", "driver"),
    )


def table2(lab: Lab, settings: Settings) -> Table:
    updates, seeds = settings.updates or SHORT_UPDATES, settings.seeds or _SEEDS
    cells = by_driver(load_robot("jackal"), str(settings.barn), updates, seeds, settings.episodes)
    tallies = lab.measure({(driver,): cell for driver, cell in cells.items()})
    rows = [
        [f"{method}, published (Gazebo)", slashed(rates), f"{score:.4f}", ""]
        for method, (*rates, score) in published.TABLE_II.items()
    ]
    for (driver,), tally in tallies.items():
        score = tally["score"] / tally["episodes"]
        rows.append([driver, slashed(percentages(tally)), f"{score:.4f}", _trip(tally)])
    return Table(
        "Table II: the Jackal in BARN, in our own simulator",
        conditions(updates, seeds, counted(tally["episodes"] // seeds, "world")),
        ["Method", "Success / contact / time-out (%)", "Score", "Trip (s)"],
        rows,
        1,
        records(tallies, "driver"),
    )


def table3(lab: Lab, settings: Settings) -> Table:
    updates, seeds = settings.updates or SHORT_UPDATES, settings.seeds or _SEEDS
    episodes, bodies, source = settings.episodes or _EPISODES, five_bodies(), load_robot("source")
    brief = min(updates, _POINT_ENCODER_UPDATES)

    def cell(
        body: Robot,
        variant: variants.Variant,
        driver: Literal["bare", "scaled"],
        count: int,
        n: int,
    ) -> list[Measurement]:
        trained_for = source if variant is variants.UNSCALED else body
        orders = (Order(variant, trained_for, seed, count) for seed in range(n))
        return [Measurement(order, body, "clutter", episodes, driver) for order in orders]

    plans = {name: (*ablation, updates, seeds) for name, ablation in _ABLATIONS.items()}
    for name, variant in (("Full", variants.PAPER), ("Point encoder", variants.WITH_POINT_ENCODER)):
        plans[f"{name}, {counted(brief, 'update')}, 1 seed"] = (variant, "bare", brief, 1)
    plans["`default` recipe"] = (variants.DEFAULT, "bare", variants.DEFAULT.recipe.updates, seeds)
    tallies = lab.measure(
        {(name, body.name): cell(body, *plan) for name, plan in plans.items() for body in bodies}
    )
    rows = []
    for name in plans:
        own = [tallies[name, body.name] for body in bodies]
        total, theirs = sum(own, Tally()), published.TABLE_III.get(name)
        success, contact, _ = percentages(total)
        figures = [f"{value:.1f}" for value in (*(percentages(each)[0] for each in own), success)]
        rows.append(
            [
                name,
                *figures,
                f"{mean(theirs):.1f}" if theirs else "",
                f"{contact:.1f}",
                _trip(total),
            ]
        )
    return Table(
        "Table III: ablations, bare in `clutter`. Success, in per cent",
        conditions(updates, seeds, counted(episodes, "task")),
        ["Variant", *map(size_of, bodies), "Mean", "Published mean", "Contact", "Trip (s)"],
        rows,
        1,
        records(tallies, "variant", "robot"),
    )


def _trip(tally: Tally) -> str:
    return f"{tally['trip_s'] / tally['success']:.1f}" if tally["success"] else ""
