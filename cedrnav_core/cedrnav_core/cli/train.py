"""`cedrnav train`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from tyro.conf import arg

from cedrnav_core.cli import printing
from cedrnav_core.cli.commands import (
    OptionalOutput,
    RayAddress,
    RecipeName,
    check_output,
    make_folder,
)
from cedrnav_core.support.errors import InputError

MAX_ROBOTS = 10_000


def train(
    robots: Annotated[tuple[str, ...], arg(metavar="ROBOT ...")],
    /,
    output: OptionalOutput = None,
    recipe: RecipeName = "default",
    demos: tuple[Path, ...] = (),
    demos_weight: float = 1.0,
    allow_few: bool = False,
    scales: tuple[float, ...] = (),
    updates: int | None = None,
    point_encoder: bool = False,
    seed: int = 0,
    device: str = "cpu",
    cores: int | None = None,
    ray: RayAddress = None,
    json: bool = False,
) -> None:
    """Train a policy for a robot, or one for each of a fleet.

    Args:
        robots: Robot YAMLs, or shipped names such as go2.
        output: By default policy.safetensors; for several robots, a folder, by default policies.
        recipe: Ours, or the paper's, which takes minutes.
        demos: Files from `collect` or `recast-bag`, in place of the built-in demonstrations.
        demos_weight: Their share of the training pairs; the built-in ones make up the rest.
        allow_few: Train on too few demonstrations, for an experiment. The policy will be poor.
        scales: Candidate scales, in place of the recipe's.
        updates: Gradient updates, in place of the recipe's.
        point_encoder: Also learn an encoding of each point; many times slower.
        seed: The same seed gives the same policy on the same machine.
        device: cpu, cuda or cuda:N.
        cores: How many to use; by default, all. A fleet trains one robot on each.
        ray: A Ray cluster to train on, as HOST:PORT or auto.
        json: Print one JSON object.
    """
    from cedrnav_core.embodiment.robot import load_robot
    from cedrnav_core.support.workers import Cores, open_workers
    from cedrnav_core.training.fleet import Course, train_fleet
    from cedrnav_core.training.recipe import choose_recipe
    from cedrnav_core.training.train import check_device

    if not 1 <= len(robots) <= MAX_ROBOTS:
        raise InputError(f"train: name from 1 to {MAX_ROBOTS:,} robots, as in `cedrnav train go2`")
    if not 0 < demos_weight <= 1:
        raise InputError(f"--demos-weight: is {demos_weight:g}; give a share above 0, up to 1")
    if demos_weight < 1 and not demos:
        raise InputError("--demos-weight: is the share of your own demonstrations; add --demos")
    chosen = choose_recipe(recipe, scales, updates, point_encoder, seed)
    alone, paths = len(robots) == 1, _paths(robots, output)
    if alone:
        check_output(paths[0], *robots, *demos)
    fleet = [load_robot(robot) for robot in robots]
    if ray is None:
        check_device(device)
    course = Course(chosen, demos, demos_weight, allow_few, device)

    results: dict[int, dict[str, Any]] = {}
    refusals: dict[int, InputError] = {}
    with open_workers(ray, cores) as workers:
        if not alone:
            make_folder(paths[0].parent)
            for path, robot in zip(paths, robots, strict=True):
                check_output(path, robot, *demos)
        for index, done in train_fleet(fleet, course, Cores(1) if alone and not ray else workers):
            if isinstance(done, InputError):
                refusals[index] = done
                continue
            done.policy.save(paths[index])
            results[index] = {
                "policy": str(paths[index]),
                "updates": chosen.updates,
                "sources": done.sources,
                "held_out": done.held_out,
            }
    if refusals and not alone:
        names = ", ".join(robots[index] for index in sorted(refusals))
        raise InputError(
            f"wrote {len(results)} policies to {paths[0].parent}, but none for {names}; "
            f"{refusals[min(refusals)]}"
        )
    if refusals:
        raise refusals[0]
    printing.show_each([results[index] for index in sorted(results)], json, printing.training)


def _paths(robots: Sequence[str], output: Path | None) -> list[Path]:
    if len(robots) == 1:
        return [output or Path("policy.safetensors")]
    folder = output or Path("policies")
    if folder.suffix == ".safetensors":
        raise InputError(f"{folder}: several robots need a file each; give -o a folder")
    ((stem, uses),) = Counter(Path(robot).stem.lower() for robot in robots).most_common(1)
    if uses > 1:
        raise InputError(f"{uses} robots would share {folder / stem}.safetensors; rename a YAML")
    return [folder / f"{Path(robot).stem}.safetensors" for robot in robots]
