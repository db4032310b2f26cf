"""`cedrnav eval`."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any

from tyro.conf import UseAppendAction, arg

from cedrnav_core.cli import printing
from cedrnav_core.cli.commands import RayAddress, check_output
from cedrnav_core.support.errors import InputError

MAX_RUNS = 10_000


def evaluate(
    policies: Annotated[tuple[str, ...], arg(metavar="POLICY ...")],
    /,
    world: UseAppendAction[tuple[str, ...]] = (),
    robot: UseAppendAction[tuple[str, ...]] = (),
    episodes: int | None = None,
    bare: bool = False,
    no_shield: bool = False,
    no_memory: bool = False,
    flat_scans: bool = False,
    seed: UseAppendAction[tuple[int, ...]] = (),
    report: Path | None = None,
    cores: int | None = None,
    ray: RayAddress = None,
    json: bool = False,
) -> None:
    """Drive a policy through simulated worlds, and say how it did.

    Give several, or repeat --robot, --world or --seed, to run every combination.

    Args:
        policies: Policy files, shipped names such as go2, or controllers as MODULE:FACTORY.
        world: A map_server YAML, a BARN checkout, or a suite: clutter (the default), open, traps,
            cylinders, robots, doors, squeezes, detours, sealed, aisles, people, head_on, heights,
            mismatch.
        robot: The robot to drive; by default, the policy's own. FACTORY is called with it.
        episodes: By default 100, or every BARN world.
        bare: The policy alone, with neither shield nor memory.
        no_shield: Without the shield.
        no_memory: Without memory and guidance.
        flat_scans: Give 3-D lidars and cameras a flattened laser scan, as in the paper.
        seed: Chooses the tasks and the noise; by default 0.
        report: An HTML file to write, with the trajectories.
        cores: How many processes to drive in; by default, one on each core.
        ray: A Ray cluster to drive on, as HOST:PORT or auto.
        json: Print one JSON object.
    """
    from cedrnav_core.evaluation.sweep import Combination, Conditions, sweep
    from cedrnav_core.support.workers import open_workers

    bodies, worlds, seeds = robot or (None,), world or ("clutter",), seed or (0,)
    count = len(policies) * len(bodies) * len(worlds) * len(seeds)
    if not policies:
        raise InputError("eval: name a policy, as in `cedrnav eval go2`")
    if count > MAX_RUNS:
        raise InputError(f"eval: {count:,} combinations; split them into sweeps of {MAX_RUNS:,}")
    if report is not None:
        from cedrnav_core.evaluation.report import write_report

        if count > 1:
            raise InputError(f"--report: shows one run, but these are {count}; run that one alone")
        check_output(report, *policies, *robot, *world)

    combinations = list(map(Combination._make, product(policies, bodies, worlds, seeds)))
    conditions = Conditions(episodes, not (bare or no_shield), not (bare or no_memory), flat_scans)
    summaries: list[dict[str, Any]] = [{} for _ in combinations]
    with open_workers(ray, cores) as workers:
        for index, (run, driven, summary) in sweep(combinations, conditions, workers):
            summaries[index] = summary
            if report is not None:
                write_report(report, run.navigator.robot, run.suite, driven, summary)
                summary["report"] = str(report)
    if count == 1:
        printing.show(summaries[0], json, printing.evaluation)
    else:
        printing.show({"results": summaries}, json, printing.sweep)
