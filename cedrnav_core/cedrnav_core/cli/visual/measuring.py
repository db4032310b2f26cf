"""The subcommands that measure a model."""

from pathlib import Path
from typing import Any, Literal

from cedrnav_core.cli import printing
from cedrnav_core.cli.commands import Output, check_output
from cedrnav_core.cli.visual.options import MAX_TASKS
from cedrnav_core.support.errors import InputError, suggest
from cedrnav_core.support.limits import check_count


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
    check_count("--episodes", episodes, MAX_TASKS)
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
    from cedrnav_core.visual.measuring.trial import Trial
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
    folder: Path, /, tasks: int = 100, only: tuple[str, ...] = (), seed: int = 0, json: bool = False
) -> None:
    """Measure the full table, and train the two ablated models for it. Run it again to resume.

    Args:
        folder: One that `run` has finished in.
        tasks: For each cell.
        only: Measure just the rows whose names contain one of these.
        seed: Chooses the tasks and the noise.
        json: Print one JSON object.
    """
    check_count("--tasks", tasks, MAX_TASKS)
    from cedrnav_core.visual.measuring.table import PARTS, Table, as_text

    names = [name for name in PARTS if not only or any(word in name for word in only)]
    if not names:
        raise InputError(f"--only: no row is named so; {suggest(only[0], PARTS)}")
    measured = Table(folder, seed)
    printing.show({name: measured.part(name, tasks) for name in names}, json, as_text)


def picture(model: Path, /, output: Output = Path("three_bodies.png")) -> None:
    """Draw what a model does with one view of a gap, under three bodies.

    Args:
        model: A model file.
        output: The PNG to write.
    """
    check_output(output, model)
    from cedrnav_core.visual.measuring.picture import draw_three_bodies
    from cedrnav_core.visual.model.store import Model

    draw_three_bodies(Model.load(model), output)
    printing.say(f"Wrote {output}")
