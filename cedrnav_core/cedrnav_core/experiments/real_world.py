"""Tables V and VI: the paper's seven real robots, simulated with noise, drift and delay."""

from cedrnav_core.embodiment.robot import load_robot
from cedrnav_core.experiments import published
from cedrnav_core.experiments.lab import PEDESTRIAN, TWO_GOALS, Lab, Tally
from cedrnav_core.experiments.layout import (
    DRIVERS,
    OUTCOMES,
    SHORT_UPDATES,
    Settings,
    Table,
    by_driver,
    conditions,
    counted,
    records,
    slashed,
    spread,
)

_TRIALS = 50
_PUBLISHED = "Published, real robot"
_ALL_TEN = slashed((10, 0, 0), 0)


def table5(lab: Lab, settings: Settings) -> Table:
    scenes = [(name, TWO_GOALS) for name in published.TABLE_V_PATH_M]
    tallies, described = _measure(lab, settings, scenes)
    rows = []
    for name, path_m in published.TABLE_V_PATH_M.items():
        rows.append([name, _PUBLISHED, _ALL_TEN, _ALL_TEN, _plus_minus(*path_m)])
        for driver in DRIVERS:
            tally = tallies[name, TWO_GOALS, driver]
            second = [tally[f"second_{outcome}"] for outcome in OUTCOMES]
            first = [sum(second), *(tally[o] - tally[f"second_{o}"] for o in OUTCOMES[1:])]
            path = spread(tally, "path_m", "episodes")
            rows.append(["", driver, slashed(first, 0), slashed(second, 0), path])
    return Table(
        "Table V: two goals in turn, simulated. Trials that succeed / touch / time out",
        described,
        ["Robot", "Driver", "First goal", "Second goal", "Path (m)"],
        rows,
        2,
        records(tallies, "robot", "world", "driver"),
    )


def table6(lab: Lab, settings: Settings) -> Table:
    theirs = {
        (name, PEDESTRIAN if with_pedestrian else "robots"): figures
        for (name, with_pedestrian), figures in published.TABLE_VI_PATH_M_AND_TIME_S.items()
    }
    tallies, described = _measure(lab, settings, list(theirs))
    rows = []
    for (name, world), (path_m, time_s) in theirs.items():
        label = f"{name}, pedestrian" if world == PEDESTRIAN else name
        rows.append([label, _PUBLISHED, _ALL_TEN, _plus_minus(*path_m), _plus_minus(*time_s)])
        for driver in DRIVERS:
            tally = tallies[name, world, driver]
            spreads = spread(tally, "path_m", "episodes"), spread(tally, "trip_s", "success")
            rows.append(["", driver, slashed((tally[o] for o in OUTCOMES), 0), *spreads])
    return Table(
        "Table VI: Go2 and K1, simulated. Trials that succeed / touch / time out",
        described,
        ["Robot", "Driver", "Trials", "Path (m)", "Time (s)"],
        rows,
        2,
        records(tallies, "robot", "world", "driver"),
    )


def _measure(
    lab: Lab, settings: Settings, scenes: list[tuple[str, str]]
) -> tuple[dict[tuple[str, str, str], Tally], str]:
    updates, seeds = settings.updates or SHORT_UPDATES, settings.seeds or 1
    trials = settings.episodes or _TRIALS
    cells = {
        (name, world, driver): cell
        for name, world in scenes
        for driver, cell in by_driver(load_robot(name), world, updates, seeds, trials).items()
    }
    return lab.measure(cells), conditions(updates, seeds, counted(trials, "trial"))


def _plus_minus(mean: float, deviation: float) -> str:
    return f"{mean:.1f} ± {deviation:.1f}"
