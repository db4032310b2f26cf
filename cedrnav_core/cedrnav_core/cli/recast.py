"""`cedrnav recast`."""

from pathlib import Path

from cedrnav_core.cli import printing
from cedrnav_core.cli.commands import RecipeName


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
    from cedrnav_core.demos.builtin import builtin_demonstrations
    from cedrnav_core.demos.recast import recast, require_enough
    from cedrnav_core.demos.store import Demonstrations
    from cedrnav_core.embodiment.robot import load_robot
    from cedrnav_core.training.recipe import choose_recipe

    rules, target = choose_recipe(recipe, scales).recasting, load_robot(robot)
    source = Demonstrations.open(demos) if demos else builtin_demonstrations()
    recasting = recast(source, target, rules)
    printing.show(recasting.summary(), json, printing.recasting)
    require_enough([recasting])
