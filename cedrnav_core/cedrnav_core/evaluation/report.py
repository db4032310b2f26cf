"""One HTML file that shows an evaluation: no scripts, and nothing loaded from elsewhere."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.evaluation.episode import Episode
from cedrnav_core.evaluation.suites import Suite
from cedrnav_core.evaluation.wording import figures, title
from cedrnav_core.geometry.footprint import outline
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S
from cedrnav_core.sim.blocks import in_the_way, outline_of
from cedrnav_core.sim.tasks import Task
from cedrnav_core.sim.walkers import WALKER_RADIUS_M
from cedrnav_core.sim.world import bounds
from cedrnav_core.support.pages import pairs, write_page

MAX_FAILURES_DRAWN = 60
SUCCESSES_DRAWN = 12
_WORST_FIRST = ("contact", "blocked", "timeout", "success")
_LONGEST_ANIMATION_S = 20.0


def write_report(
    path: Path, robot: Robot, suite: Suite, episodes: Sequence[Episode], summary: dict[str, Any]
) -> None:
    order = sorted(range(len(episodes)), key=lambda i: _WORST_FIRST.index(episodes[i].outcome))
    failures = sum(episode.outcome != "success" for episode in episodes)
    drawn = order[: min(failures, MAX_FAILURES_DRAWN)] + order[failures:][:SUCCESSES_DRAWN]
    write_page(
        path,
        Path(__file__).with_name("report.html"),
        title=title(summary),
        figures=figures(summary),
        failures=failures,
        failures_drawn=min(failures, MAX_FAILURES_DRAWN),
        body=outline(robot.footprint.shape()),
        walker_radius=WALKER_RADIUS_M,
        scenes=[_scene(index, suite.task(index), episodes[index], robot) for index in drawn],
    )


def _scene(index: int, task: Task, episode: Episode, robot: Robot) -> dict[str, Any]:
    radius_m, shapes = robot.footprint.shape().turning_radius_m, task.world.shapes
    visited_m = np.vstack([episode.poses[:, :2], task.goal])
    low, high = visited_m.min(axis=0) - 3 * radius_m, visited_m.max(axis=0) + 3 * radius_m
    world_low, world_high = bounds(shapes)
    if (world_high - world_low).max() < 40 * radius_m:
        low, high = np.minimum(low + radius_m, world_low), np.maximum(high - radius_m, world_high)
    side_m = 1.04 * float((high - low).max())
    corner = (low + high - side_m) / 2
    ends = shapes[:, :4].reshape(-1, 2, 2)
    shapes = shapes[
        ((ends.max(axis=1) > corner - 1) & (ends.min(axis=1) < corner + side_m + 1)).all(axis=1)
    ]

    poses = episode.poses * (1, 1, 180 / np.pi)
    moved_m = np.hypot(*np.diff(episode.poses[:, :2], axis=0).T) + radius_m * abs(
        np.diff(episode.poses[:, 2])
    )
    spacing_m = max(1.5 * radius_m, moved_m.sum() / 150)
    stamps = np.flatnonzero(np.diff(np.cumsum(moved_m) // spacing_m, prepend=-1))
    solid = in_the_way(task.blocks, robot.step_height, robot.height)
    return {
        "index": index,
        "episode": episode,
        "task": task,
        "view": f"{corner[0]:.2f} {-corner[1] - side_m:.2f} {side_m:.2f} {side_m:.2f}",
        "side_m": side_m,
        "walls": "".join(f"M{pairs(row.reshape(2, 2))}" for row in shapes[shapes[:, 4] == 0, :4]),
        "discs": shapes[shapes[:, 4] > 0][:, [0, 1, 4]].round(3).tolist(),
        "blocks": zip(map(outline_of, task.blocks), solid, strict=True),
        "footprints": poses[[*stamps, -1]].round(2).tolist(),
        "poses": poses,
        "movers": (episode.movers * (1, 1, 180 / np.pi)).swapaxes(0, 1),
        "duration_s": round(min(len(poses) * CONTROL_PERIOD_S, _LONGEST_ANIMATION_S), 1),
    }
