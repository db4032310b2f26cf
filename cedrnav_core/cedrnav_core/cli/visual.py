"""The `visual` subcommands. Their signatures and docstrings are the help text."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import tyro

from cedrnav_core.cli import printing
from cedrnav_core.cli.commands import Output, check_output
from cedrnav_core.support.errors import InputError, suggest

if TYPE_CHECKING:
    from cedrnav_core.visual.model.recipe import Recipe

CategoryName = Literal["person", "cat", "dog", "horse", "bicycle", "kart", "car"]


@dataclass(frozen=True)
class Preset:
    preset: Literal["small", "paper"] = "small"
    """Sized for two CPU cores, or as in the paper."""
    colour_backbone: str | None = None
    """A DINOv2 or DINOv3, by its Hugging Face name or folder."""
    depth_backbone: str | None = None
    """A ConvNeXt, likewise."""
    rooms: int | None = None
    """How many rooms to collect, of 100 frames each."""
    pictured_rooms: int | None = None
    """How many of those go through the backbones."""
    pretraining_updates: int | None = None
    """Gradient updates of the action head alone."""
    updates: int | None = None
    """Gradient updates in fine-tuning."""
    seed: int = 0
    """Chooses the rooms and the first weights."""
    device: str = "cpu"
    """cpu, cuda or cuda:N."""

    def recipe(self) -> "Recipe":
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # or threads crawl on a busy machine
        from cedrnav_core.sim.seeds import Purpose, generator
        from cedrnav_core.training.devices import find_device
        from cedrnav_core.visual.model.recipe import RECIPES

        generator(Purpose.TRAINING, self.seed)  # refuses a bad seed before any work
        find_device(self.device)
        recipe, changes = RECIPES[self.preset], {}
        for name in ("rooms", "pictured_rooms", "pretraining_updates", "updates"):
            if (count := getattr(self, name)) is not None:
                changes[name] = _count(name.replace("_", "-"), count, 1_000_000)
        names = {"colour": self.colour_backbone, "depth": self.depth_backbone}
        eyes = recipe.eyes.model_copy(update={key: name for key, name in names.items() if name})
        return recipe.model_copy(update={**changes, "eyes": eyes, "seed": self.seed})


Options = Annotated[Preset, tyro.conf.arg(name="")]
_SMALL = Preset()


def run(folder: Path, /, options: Options = _SMALL, episodes: int = 20, json: bool = False) -> None:
    """Collect, pretrain, fine-tune and briefly evaluate. Run it again to resume.

    Args:
        folder: Where the lessons and model.safetensors go.
        episodes: Tasks to drive at the end, behind the shield.
        json: Print one JSON object.
    """
    recipe, episodes = options.recipe(), _count("episodes", episodes)
    from cedrnav_core.visual.stages import build

    evaluate(build(folder, recipe, options.device), episodes=episodes, json=json)


def collect(folder: Path, /, options: Options = _SMALL) -> None:
    """Make lessons from generated rooms, for many bodies.

    Args:
        folder: They go into its folder `lessons`.
    """
    recipe = options.recipe()
    from cedrnav_core.visual.data.collect import collect
    from cedrnav_core.visual.stages import lessons_folder

    files = collect(lessons_folder(folder), recipe, options.device)
    print(f"{len(files)} lesson files are in {files[0].parent}")


def video(
    videos: tuple[Path, ...],
    /,
    output: Output,
    category: CategoryName,
    labeller: str = "depth-anything/DA3-BASE",
    options: Options = _SMALL,
) -> None:
    """Make lessons from first-person video, labelled by Depth Anything 3.

    Args:
        videos: Video files.
        output: The lesson file to write.
        category: Who or what carried the camera.
        labeller: A Depth Anything 3 model that gives camera poses.
    """
    check_output(output, *videos)
    recipe = options.recipe()
    from cedrnav_core.visual.data.lessons import write_lessons
    from cedrnav_core.visual.data.video import CATEGORIES, depth_anything, video_clips

    model = depth_anything(labeller, options.device)
    clips = chain.from_iterable(video_clips(path, CATEGORIES[category], model) for path in videos)
    lessons = write_lessons(output, clips, recipe.eyes, options.device)
    print(f"Wrote {len(lessons.frames):,} examples to {output}")


def train(
    lessons: tuple[Path, ...],
    /,
    output: Output,
    stage: Literal["pretrain", "finetune"] = "finetune",
    start: Path | None = None,
    options: Options = _SMALL,
) -> None:
    """Run one stage of training. It resumes, and runs under torchrun.

    Args:
        lessons: Lesson files.
        output: The model file to write.
        stage: The action head alone, or all three heads.
        start: A model to go on from.
    """
    check_output(output, start, *lessons)
    recipe = options.recipe()
    from cedrnav_core.visual.model.train import train

    train(lessons, output, recipe, stage == "pretrain", start, options.device)
    if os.environ.get("RANK", "0") == "0":
        print(f"Wrote {output}")


def evaluate(
    model: Path,
    /,
    robot: str | None = None,
    world: Literal["sparse", "medium", "dense"] = "medium",
    episodes: int = 100,
    bare: bool = False,
    no_correction: bool = False,
    risk_threshold: float | None = None,
    seed: int = 0,
    report: Path | None = None,
    json: bool = False,
) -> None:
    """Drive a model through rendered rooms, and say how it did.

    Args:
        model: A model file.
        robot: A robot YAML with a depth camera, or k1. By default, a random body for each task.
        world: The level of clutter.
        episodes: How many tasks.
        bare: The model alone, with neither shield nor memory.
        no_correction: Never apply a yaw correction.
        risk_threshold: The clearance in metres, from the body's side, under which it corrects.
        seed: Chooses the tasks and the noise.
        report: An HTML file to write, with the trajectories. It needs --robot.
        json: Print one JSON object.
    """
    _count("episodes", episodes)
    if report is not None:
        check_output(report, model, robot)
        if robot is None:
            raise InputError("--report: draws one body; give --robot too")
    from cedrnav_core.embodiment.robot import load_robot
    from cedrnav_core.evaluation.metrics import summarise
    from cedrnav_core.evaluation.report import write_report
    from cedrnav_core.evaluation.suites import Suite
    from cedrnav_core.support.progress import progress
    from cedrnav_core.visual.driving.planner import RISK_THRESHOLD_M
    from cedrnav_core.visual.driving.policy import Settings
    from cedrnav_core.visual.driving.trial import Trial
    from cedrnav_core.visual.model.store import Model

    threshold_m = RISK_THRESHOLD_M if risk_threshold is None else risk_threshold
    settings, loaded = Settings(not no_correction, threshold_m), Model.load(model)
    trial = Trial(world, load_robot(robot) if robot else None, not bare, not bare, settings, seed)
    results = [trial.run(loaded, index) for index in progress(range(episodes), "driving", episodes)]
    body = trial.setting(0)[0]
    summary: dict[str, Any] = {"model": str(model), "robot": body.name, "world": world}
    summary |= {"shield": not bare, "memory": not bare} | summarise(results, body)
    if report is not None:
        suite = Suite(world, episodes, lambda index: trial.setting(index)[1], True, seed)
        write_report(report, body, suite, results, summary)
        summary["report"] = str(report)
    printing.show(summary, json, printing.evaluation)


def table(
    folder: Path, /, tasks: int = 100, only: tuple[str, ...] = (), json: bool = False
) -> None:
    """Measure the full table, and train the two ablated models for it. Run it again to resume.

    Args:
        folder: One that `run` has finished in.
        tasks: For each cell.
        only: Measure just the rows whose names contain one of these.
        json: Print one JSON object.
    """
    _count("tasks", tasks)
    from cedrnav_core.visual.driving.table import PARTS, Table, as_text

    names = [name for name in PARTS if not only or any(word in name for word in only)]
    if not names:
        raise InputError(f"--only: no row is named so; {suggest(only[0], PARTS)}")
    measured = Table(folder)
    printing.show({name: measured.part(name, tasks) for name in names}, json, as_text)


def picture(model: Path, /, output: Output = Path("three_bodies.png")) -> None:
    """Draw what a model does with one view of a gap, under three bodies.

    Args:
        model: A model file.
        output: The PNG to write.
    """
    check_output(output, model)
    from cedrnav_core.visual.driving.picture import draw_three_bodies
    from cedrnav_core.visual.model.store import Model

    draw_three_bodies(Model.load(model), output)
    print(f"Wrote {output}")


def _count(option: str, count: int, most: int = 10_000) -> int:
    if not 1 <= count <= most:
        raise InputError(f"--{option}: is {count}; give a number from 1 to {most:,}")
    return count


COMMANDS: dict[str, Callable[..., None]] = {
    "run": run,
    "collect": collect,
    "video": video,
    "train": train,
    "eval": evaluate,
    "table": table,
    "picture": picture,
}


def visual() -> None:
    """Navigate from a camera, with one model for every body (EA-Nav)."""
