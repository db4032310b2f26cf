"""The subcommands. Their signatures and docstrings are the help text."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import tyro

from cedrnav_core.cli import printing
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.files import check_writable

if TYPE_CHECKING:
    from cedrnav_core.demos.recast import Recasting
    from cedrnav_core.training.recipe import Recipe

Output = Annotated[Path, tyro.conf.arg(aliases=["-o"])]
OptionalOutput = Annotated[Path | None, tyro.conf.arg(aliases=["-o"])]
RecipeName = Literal["default", "paper"]


def train(
    robot: str,
    /,
    output: Output = Path("policy.safetensors"),
    recipe: RecipeName = "default",
    demos: tuple[Path, ...] = (),
    demos_weight: float = 1.0,
    allow_few: bool = False,
    scales: tuple[float, ...] = (),
    updates: int | None = None,
    point_encoder: bool = False,
    seed: int = 0,
    device: str = "cpu",
    json: bool = False,
) -> None:
    """Train a policy for a robot.

    Args:
        robot: A robot YAML, or a shipped name such as go2.
        output: The policy file to write.
        recipe: Ours, or the paper's, which takes minutes.
        demos: Files from `collect` or `recast-bag`, in place of the built-in demonstrations.
        demos_weight: Their share of the training pairs; the built-in ones make up the rest.
        allow_few: Train on too few demonstrations, for an experiment. The policy will be poor.
        scales: Candidate scales, in place of the recipe's.
        updates: Gradient updates, in place of the recipe's.
        point_encoder: Also learn an encoding of each point; many times slower.
        seed: The same seed gives the same policy on the same machine.
        device: cpu, cuda or cuda:N.
        json: Print one JSON object.
    """
    from cedrnav_core.demos.recast import require_enough
    from cedrnav_core.training import recipe as recipes
    from cedrnav_core.training.dataset import Lesson
    from cedrnav_core.training.own_drives import prediction_errors, split_lessons
    from cedrnav_core.training.train import train

    check_output(output, robot, *demos)
    if not 0 < demos_weight <= 1:
        raise InputError(f"--demos-weight: is {demos_weight:g}; give a share above 0, up to 1")
    chosen = replace(_recipe(recipe, scales), seed=seed)
    if updates is not None:
        if updates < 1:
            raise InputError(f"--updates: is {updates}; give 1 or more")
        chosen = replace(chosen, updates=updates)
    if point_encoder:
        chosen = replace(chosen, point_encoder=recipes.POINT_ENCODER)
    own = [_recast(robot, path, chosen) for path in demos]
    lessons, held_out = split_lessons(own, demos_weight)
    recastings = own if own and demos_weight == 1 else [*own, _recast(robot, None, chosen)]
    if own and not lessons:
        require_enough(own)
    if len(recastings) > len(own):
        lessons.append(Lesson(recastings[-1], 1 - demos_weight if own else 1.0))
    if not (allow_few and lessons[0].recasting.pair_count):
        require_enough(recastings)
    policy = train(lessons, chosen, device)
    policy.save(output)
    result: dict[str, Any] = {
        "policy": str(output),
        "updates": chosen.updates,
        "sources": [each.summary() for each in recastings],
    }
    result["held_out"] = prediction_errors(policy, held_out, chosen)
    printing.show(result, json, printing.training)


def evaluate(
    policy: str,
    /,
    world: str = "clutter",
    episodes: int | None = None,
    bare: bool = False,
    no_shield: bool = False,
    no_memory: bool = False,
    flat_scans: bool = False,
    seed: int = 0,
    report: Path | None = None,
    json: bool = False,
) -> None:
    """Drive a policy through simulated worlds, and say how it did.

    Args:
        policy: A policy file, or a shipped name such as go2.
        world: A map_server YAML, a BARN checkout, or a suite: clutter, open, traps, cylinders,
            robots, doors, squeezes, detours, sealed, aisles, people, head_on, heights.
        episodes: By default 100, or every BARN world.
        bare: The policy alone, with neither shield nor memory.
        no_shield: Without the shield.
        no_memory: Without memory and guidance.
        flat_scans: Give 3-D lidars and cameras a flattened laser scan, as in the paper.
        seed: Chooses the tasks and the noise.
        report: An HTML file to write, with the trajectories.
        json: Print one JSON object.
    """
    from cedrnav_core.evaluation.metrics import summarise
    from cedrnav_core.evaluation.run import run_suite
    from cedrnav_core.evaluation.suites import open_suite
    from cedrnav_core.navigation.navigator import Navigator

    if report is not None:
        check_output(report, policy, world)
    shield, memory = not (bare or no_shield), not (bare or no_memory)
    navigator = Navigator.load(policy, shield, memory)
    suite = open_suite(world, navigator.robot, episodes, seed)
    results = run_suite(navigator, suite, flat_scans)
    summary = {
        "robot": navigator.robot.name,
        "world": suite.name,
        "shield": shield,
        "memory": memory,
    }
    summary |= summarise(results, navigator.robot)
    if report is not None:
        from cedrnav_core.evaluation.report import write_report

        write_report(report, navigator.robot, suite, results, summary)
        summary["report"] = str(report)
    printing.show(summary, json, printing.evaluation)


def show(robot: str, /, output: OptionalOutput = None) -> None:
    """Draw a robot's body, drive axis and sensor views, to check them before it moves.

    Args:
        robot: A robot YAML, or a shipped name such as go2.
        output: A PNG, SVG or PDF file; by default, a PNG named after the YAML, in this folder.
    """
    from cedrnav_core.embodiment.robot import load_robot

    loaded, path = load_robot(robot), output or Path(f"{Path(robot).stem}.png")
    from cedrnav_core.evaluation.portrait import draw_robot

    draw_robot(loaded, path)
    print(f"Drew {loaded.name} in {path}")


def collect(
    output: Output,
    source: str = "source",
    episodes: int = 12_000,
    seed: int = 0,
    json: bool = False,
) -> None:
    """Collect demonstrations from the expert, for `train --demos`.

    Args:
        output: The demonstration file to write.
        source: The robot that drives: a YAML, or a shipped name.
        episodes: How many successful episodes to keep.
        seed: Chooses the worlds.
        json: Print one JSON object.
    """
    from cedrnav_core.demos.collect import collect
    from cedrnav_core.demos.store import Demonstrations, write_demonstrations
    from cedrnav_core.embodiment.robot import load_robot

    check_output(output, source)
    robot = load_robot(source)
    write_demonstrations(output, robot, collect(robot, episodes, seed))
    result = {"file": str(output), "episodes": episodes, "pairs": Demonstrations.open(output).pairs}
    printing.show(result, json, printing.collection)


def recast(
    robot: str,
    /,
    recipe: RecipeName = "default",
    demos: Path | None = None,
    scales: tuple[float, ...] = (),
    json: bool = False,
) -> None:
    """Report how many demonstrations fit a robot, and at which scales.

    Args:
        robot: A robot YAML, or a shipped name such as go2.
        recipe: Whose rules to recast by.
        demos: A file from `cedrnav collect`, in place of the built-in demonstrations.
        scales: Candidate scales, in place of the recipe's.
        json: Print one JSON object.
    """
    from cedrnav_core.demos.recast import require_enough

    recasting = _recast(robot, demos, _recipe(recipe, scales))
    printing.show(recasting.summary(), json, printing.recasting)
    require_enough([recasting])


def _recipe(name: RecipeName, scales: tuple[float, ...]) -> "Recipe":
    from cedrnav_core.training.recipe import RECIPES

    if not all(0 < scale < math.inf for scale in scales):
        raise InputError("--scales: each must be a positive number, such as 1.0 1.2 1.4")
    recipe = RECIPES[name]
    return replace(recipe, recasting=replace(recipe.recasting, scales=scales)) if scales else recipe


def _recast(robot: str, demos: Path | None, recipe: "Recipe") -> "Recasting":
    from cedrnav_core.demos.builtin import builtin_demonstrations
    from cedrnav_core.demos.recast import recast
    from cedrnav_core.demos.store import Demonstrations
    from cedrnav_core.embodiment.robot import load_robot

    target = load_robot(robot)
    source = Demonstrations.open(demos) if demos else builtin_demonstrations()
    return recast(source, target, recipe.recasting)


def check_output(output: Path, *inputs: Any) -> None:
    check_writable(output)
    if any(given and Path(given).resolve() == output.resolve() for given in inputs):
        raise InputError(f"{output}: is also an input, and would be lost; choose another name")
