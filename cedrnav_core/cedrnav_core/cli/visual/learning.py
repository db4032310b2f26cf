"""The subcommands that make lessons and models."""

import os
from itertools import chain
from pathlib import Path
from typing import Literal

from cedrnav_core.cli.commands import Output, check_output
from cedrnav_core.cli.printing import say
from cedrnav_core.cli.visual.measuring import evaluate
from cedrnav_core.cli.visual.options import MAX_TASKS, SMALL, Options
from cedrnav_core.support.limits import check_count

CategoryName = Literal["person", "cat", "dog", "horse", "bicycle", "kart", "car"]


def run(folder: Path, /, options: Options = SMALL, episodes: int = 20, json: bool = False) -> None:
    """Collect, pretrain, fine-tune and briefly evaluate. Run it again to resume.

    Args:
        folder: Where the lessons and model.safetensors go.
        episodes: Tasks to drive at the end, behind the shield.
        json: Print one JSON object.
    """
    check_count("--episodes", episodes, MAX_TASKS)
    recipe = options.recipe()
    from cedrnav_core.visual.stages import build

    evaluate(build(folder, recipe, options.device), episodes=episodes, json=json)


def collect(folder: Path, /, options: Options = SMALL) -> None:
    """Make lessons from generated rooms, for many bodies.

    Args:
        folder: They go into its folder `lessons`.
    """
    recipe = options.recipe()
    from cedrnav_core.visual.data.collect import collect
    from cedrnav_core.visual.stages import lessons_folder

    files = collect(lessons_folder(folder), recipe, options.device)
    say(f"{len(files)} lesson files are in {files[0].parent}")


def bag(
    bags: tuple[Path, ...],
    /,
    output: Output,
    robot: str,
    depth_topic: str | None = None,
    colour_topic: str | None = None,
    odom_topic: str | None = None,
    options: Options = SMALL,
) -> None:
    """Make lessons from bags of drives with an RGB-D camera.

    Args:
        bags: ROS 1 or ROS 2 bags.
        output: The lesson file to write.
        robot: The YAML of the robot that drove.
        depth_topic: By default, the one most like the YAML's.
        colour_topic: An Image or CompressedImage topic; by default, the most like color/image_raw.
        odom_topic: By default, the one most like odom.
    """
    check_output(output, robot, *bags)
    recipe = options.recipe()
    from cedrnav_core.embodiment.robot import load_robot
    from cedrnav_core.recordings.recording import Choices
    from cedrnav_core.visual.data.bags import bag_clips
    from cedrnav_core.visual.data.prepare import write_lessons

    body, choices = load_robot(robot), Choices(depth_topic, odom_topic)
    clips = chain.from_iterable(bag_clips(path, body, choices, colour_topic) for path in bags)
    lessons = write_lessons(output, clips, recipe.eyes, options.device)
    say(f"Wrote {len(lessons.frames):,} examples to {output}")


def video(
    videos: tuple[Path, ...],
    /,
    output: Output,
    category: CategoryName,
    labeller: str = "depth-anything/DA3-BASE",
    options: Options = SMALL,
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
    from cedrnav_core.visual.data.prepare import write_lessons
    from cedrnav_core.visual.data.video import CATEGORIES, depth_anything, video_clips

    model = depth_anything(labeller, options.device)
    clips = chain.from_iterable(video_clips(path, CATEGORIES[category], model) for path in videos)
    lessons = write_lessons(output, clips, recipe.eyes, options.device)
    say(f"Wrote {len(lessons.frames):,} examples to {output}")


def train(
    lessons: tuple[Path, ...],
    /,
    output: Output,
    stage: Literal["pretrain", "finetune"] = "finetune",
    start: Path | None = None,
    options: Options = SMALL,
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
        say(f"Wrote {output}")
