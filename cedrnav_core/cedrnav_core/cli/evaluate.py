"""`cedrnav eval`."""

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from tyro.conf import UseAppendAction, arg

from cedrnav_core.cli import printing
from cedrnav_core.cli.commands import RayAddress, check_output
from cedrnav_core.support.errors import InputError

if TYPE_CHECKING:
    from cedrnav_core.navigation.navigator import Navigator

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

    Args:
        policies: Policy files, shipped names such as go2, or controllers as MODULE:FACTORY.
            Give several, or repeat --robot, --world or --seed, to run every combination.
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
    from cedrnav_core.evaluation.metrics import summarise
    from cedrnav_core.evaluation.run import Run, run_suites
    from cedrnav_core.evaluation.suites import open_suite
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

    shield, memory = not (bare or no_shield), not (bare or no_memory)
    runs: list[Run] = []
    summaries: list[dict[str, Any]] = []
    for policy, body in product(policies, bodies):
        navigator = _navigator(policy, body, shield, memory)
        for each_world, each_seed in product(worlds, seeds):
            suite = open_suite(each_world, navigator.robot, episodes, each_seed)
            runs.append(Run(navigator, suite, flat_scans))
            names = {"policy": policy, "robot": navigator.robot.name, "world": suite.name}
            summaries.append(names | {"seed": each_seed, "shield": shield, "memory": memory})

    with open_workers(ray, cores) as workers:
        for index, results in run_suites(runs, workers):
            summaries[index] |= summarise(results, runs[index].navigator.robot)
    if report is not None:
        write_report(report, navigator.robot, suite, results, summaries[0])
        summaries[0]["report"] = str(report)
    if count == 1:
        printing.show(summaries[0], json, printing.evaluation)
    else:
        printing.show({"results": summaries}, json, printing.sweep)


def _navigator(name: str, robot: str | None, shield: bool, memory: bool) -> "Navigator":
    from cedrnav_core.embodiment.robot import load_robot
    from cedrnav_core.navigation.navigator import Navigator
    from cedrnav_core.policy.mixture import MixturePolicy
    from cedrnav_core.policy.outside import OutsidePolicy, names_a_factory

    if names_a_factory(name):
        if robot is None:
            raise InputError(f"{name}: a controller needs a robot to drive; add --robot ROBOT")
        body = load_robot(robot)
        controller = OutsidePolicy(name, body)
        controller.find_factory()
        return Navigator(body, controller, shield, memory)
    policy = MixturePolicy.load(name)
    return Navigator(load_robot(robot) if robot else policy.robot, policy, shield, memory)
