"""The same policies on the same tasks in ir-sim and in our simulator, as a Markdown table."""

import json
import math
import tempfile
from collections import deque
from pathlib import Path
from typing import Any

import irsim
import numpy as np
import shapely
import tyro

from cedrnav_core import Navigator, Robot, Scan
from cedrnav_core.evaluation.episode import drive
from cedrnav_core.evaluation.suites import open_suite
from cedrnav_core.geometry.footprint import outline
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S
from cedrnav_core.geometry.planar import Pose
from cedrnav_core.sim.tasks import Task
from cedrnav_core.sim.world import World

STEP_S = 0.05
ROBOTS = ("jackal", "turtlebot2_c1", "turtlebot2_c2", "turtlebot2_c3", "turtlebot2_c4")


def make_env(world: World, robot: Robot, start: Pose, step_s: float = STEP_S) -> Any:
    """For a robot with one level laser."""
    is_disc = world.shapes[:, 4] > 0
    obstacles = [
        {"shape": {"name": "circle", "radius": radius}, "state": [x, y, 0]}
        for x, y, _, _, radius in world.shapes[is_disc].tolist()
    ]
    edges = shapely.MultiLineString(world.shapes[~is_disc, :4].reshape(-1, 2, 2).tolist())
    obstacles += [
        {"shape": {"name": "linestring", "vertices": list(line.coords)}, "state": [0, 0, 0]}
        for line in shapely.get_parts(shapely.line_merge(edges))
    ]
    (laser,), limits = robot.sensors, robot.limits.drive()
    lidar = {
        "name": "lidar2d",
        "range_min": laser.range_min,
        "range_max": laser.range_max,
        "angle_range": math.radians(laser.fov_deg),
        "number": laser.beams,
        "offset": [laser.x, laser.y, laser.yaw],
    }
    body = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "polygon", "vertices": outline(robot.footprint.shape()).tolist()},
        "state": list(start),
        "vel_min": [-limits.v_reverse, -limits.w_max],
        "vel_max": [limits.v_max, limits.w_max],
        "acce": [limits.accel, limits.angular_accel],
        "sensors": [lidar],
    }
    scene = {"world": {"step_time": step_s}, "robot": [body], "obstacle": obstacles}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "room.yaml"
        path.write_text(json.dumps(scene))
        return irsim.make(str(path), display=False, disable_all_plot=True, log_level="ERROR")


def drive_in_irsim(navigator: Navigator, task: Task) -> tuple[str, float]:
    """The outcome and its time. ir-sim moves the robot, casts the beams and judges contact."""
    env = make_env(task.world, navigator.robot, task.start)
    pending = deque([(0.0, 0.0)] * round(navigator.robot.latency / STEP_S))
    navigator.reset()
    for step in range(round(task.time_limit_s / CONTROL_PERIOD_S)):
        env.robot.sensor_step()
        raw = env.get_lidar_scan()
        scan = Scan(
            raw["ranges"].copy(),
            raw["angle_min"],
            raw["angle_increment"],
            raw["range_min"],
            raw["range_max"],
        )
        pose, velocity = env.robot.state[:3, 0], env.robot.velocity[:, 0]
        command = navigator.step(step * CONTROL_PERIOD_S, scan, pose, velocity, task.goal)
        for _ in range(round(CONTROL_PERIOD_S / STEP_S)):
            pending.append((command.v, command.w))
            env.robot.step(np.array(pending.popleft())[:, None], sensor_step=False)
            env.robot.check_status()
        time_s = (step + 1) * CONTROL_PERIOD_S
        if env.robot.collision:
            return "contact", time_s
        if math.dist(env.robot.state[:2, 0], task.goal) <= task.goal_radius_m:
            return "success", time_s
        if command.status == "blocked":
            return "blocked", time_s
    return "timeout", task.time_limit_s


def in_both(navigator: Navigator, task: Task) -> list[tuple[str, float]]:
    ours = drive(navigator, task, False, np.random.default_rng(0))
    return [(ours.outcome, ours.time_s), drive_in_irsim(navigator, task)]


def main(tasks: int = 10, seed: int = 0) -> None:
    """Takes about two minutes on one core.

    Args:
        tasks: For each of five robots, in each of `clutter` and `traps`.
        seed: Of the rooms.
    """
    print("| Driver | Simulator | Tasks | Success | Contacts | Trip (s) |")
    print("|---|---|--:|--:|--:|--:|")
    for driver, whole in (("whole", True), ("bare", False)):
        pairs = []
        for name in ROBOTS:
            navigator = Navigator.load(name, shield=whole, memory=whole)
            for offset, world in enumerate(("clutter", "traps")):
                suite = open_suite(world, navigator.robot, tasks, seed + offset)
                pairs += [in_both(navigator, suite.task(index)) for index in range(tasks)]
        for simulator, results in zip(("ours", "ir-sim"), zip(*pairs, strict=True), strict=True):
            trips_s = [time_s for outcome, time_s in results if outcome == "success"]
            contacts = sum(outcome == "contact" for outcome, _ in results)
            print(
                f"| {driver} | {simulator} | {len(results)} | {len(trips_s) / len(results):.1%} "
                f"| {contacts} | {np.mean(trips_s):.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    tyro.cli(main)
