"""One view under three bodies: what each plans, and how it then drives."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cedrnav_core.evaluation.suites import REAL_NOISE
from cedrnav_core.geometry.footprint import outline
from cedrnav_core.geometry.planar import points_to_outer
from cedrnav_core.sensing.readings import Depth
from cedrnav_core.sim.blocks import outline_of
from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.support.files import written_whole
from cedrnav_core.visual.body import camera_of
from cedrnav_core.visual.driving.navigator import VisualNavigator
from cedrnav_core.visual.measuring.trial import Trial
from cedrnav_core.visual.model.store import Model
from cedrnav_core.visual.scenes.gap import WIDTHS_M
from cedrnav_core.visual.scenes.simulation import RenderedSimulation

_PLAN_COLOUR, _DRIVE_COLOUR = "#ff7f0e", "#1f77b4"


def draw_three_bodies(model: Model, path: Path, index: int = 0) -> None:
    figure = Figure((10.5, 6.2), layout="constrained")
    for (view, above), name in zip(figure.subplots(2, 3).T, WIDTHS_M, strict=True):
        trial = Trial(name)
        robot, task = trial.setting(index)
        rng = generator(Purpose.NOISE, trial.seed, index)
        simulation = RenderedSimulation(task.world, robot, task.start, rng, REAL_NOISE, task.blocks)
        (depth,) = simulation.sense().values()
        navigator = VisualNavigator(robot, model, shield=False, memory=False)
        navigator.step(0.0, depth, task.start, (0.0, 0.0), task.goal)
        plan, mount = navigator.visual.plan, camera_of(robot)[1].mount
        assert plan is not None and isinstance(depth, Depth)

        view.imshow(np.asarray(depth.colour))
        view.autoscale(False)
        for side in (-1, 1):
            x, y, yaw = plan.waypoints.T
            edge_m = side * WIDTHS_M[name] / 2
            floor_m = np.column_stack([x - edge_m * np.sin(yaw), y + edge_m * np.cos(yaw), 0 * x])
            seen_m = (floor_m - mount[:3]) @ mount.rotation()
            ahead, left, up = seen_m[seen_m[:, 0] > 0.1].T
            columns, rows = depth.cx - depth.fx * left / ahead, depth.cy - depth.fy * up / ahead
            view.plot(columns, rows, ".-", color=_PLAN_COLOUR, linewidth=2)
        view.set(title=f"{name}, {WIDTHS_M[name]:.2f} m wide", xticks=[], yticks=[])

        episode = trial.run(model, index)
        for block in task.blocks:
            above.fill(*outline_of(block).T, color="0.2")
        for pose in episode.poses[::8].tolist():
            body_m = points_to_outer(tuple(pose), outline(robot.footprint.shape()))
            above.fill(*body_m.T, color=_DRIVE_COLOUR, alpha=0.15)
        above.plot(*episode.poses[:, :2].T, color=_DRIVE_COLOUR, label=f"drive: {episode.outcome}")
        first_m = points_to_outer(task.start, plan.waypoints)
        above.plot(*first_m.T, ".-", color=_PLAN_COLOUR, label="first plan")
        above.plot(*task.goal, "k*", markersize=11)
        above.set(xlim=(0.5, 7.5), ylim=(0.8, 7.2), aspect="equal", xlabel="m")
        above.legend(loc="upper left", fontsize="small")
    with written_whole(path) as scratch:
        figure.savefig(scratch, format="png", dpi=90)
