"""One task, driven through `Navigator.step` as a robot would."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cedrnav_core.evaluation.suites import REAL_NOISE
from cedrnav_core.evaluation.traffic import Traffic
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S
from cedrnav_core.navigation.command import Command, Status
from cedrnav_core.navigation.navigator import Navigator
from cedrnav_core.sim.sensors import Noise
from cedrnav_core.sim.simulation import Simulation
from cedrnav_core.sim.tasks import Task
from cedrnav_core.support.compiled import Array

Outcome = Literal["success", "contact", "blocked", "timeout"]


@dataclass(frozen=True)
class Episode:
    outcome: Outcome
    reason: str
    time_s: float
    shortest_path_m: float
    optimal_time_s: float | None
    poses: Array  # (T + 1, 3)
    commands: list[Command]
    gaps_m: Array  # (T,): to the nearest thing during each step, up to 0.5 m
    movers: Array  # (T + 1, M, 3): the poses of the walkers and of the other robot

    @property
    def path_m(self) -> float:
        return float(np.hypot(*np.diff(self.poses[:, :2], axis=0).T).sum())


def drive(
    navigator: Navigator,
    task: Task,
    realistic: bool,
    rng: np.random.Generator,
    flat_scans: bool = False,
    period_s: float = CONTROL_PERIOD_S,
    simulator: Callable[..., Simulation] = Simulation,
) -> Episode:
    def simulate(own: Task) -> Simulation:
        noise = REAL_NOISE if realistic else Noise()
        return simulator(
            own.world, navigator.robot, own.start, rng, noise, own.blocks, flat_scans, own.flaws
        )

    navigator.reset()
    simulation = simulate(task)
    drivers = [(navigator, simulation, task)]
    if task.oncoming is not None:
        drivers.append((copy.deepcopy(navigator), simulate(task.oncoming), task.oncoming))
    traffic = Traffic([each for _, each, _ in drivers], task.walkers)
    poses, movers, commands, gaps_m = [simulation.pose], [traffic.mover_poses()], [], []
    clock_start_s, outcome = 0.0, None
    while outcome is None:
        if math.dist(simulation.pose[:2], task.start[:2]) < task.clock_starts_m:
            clock_start_s = min(simulation.t, task.time_limit_s)
        for driver, own, own_task in reversed(drivers):
            readings, goal = own.sense(traffic.seen_by(own)), own.localised(own_task.goal)
            command = driver.step(own.t, readings, own.odometry, own.odometry_velocity, goal)
            own.send((command.v, command.w))
        gaps_m.append(traffic.advance(period_s))
        poses.append(simulation.pose)
        movers.append(traffic.mover_poses())
        commands.append(command)
        outcome = _judge(
            task, simulation, command, gaps_m[-1], realistic, simulation.t - clock_start_s
        )
    return Episode(
        outcome,
        command.reason,
        simulation.t - clock_start_s,
        task.shortest_path_m,
        task.optimal_time_s,
        np.array(poses),
        commands,
        np.array(gaps_m),
        np.array(movers).reshape(len(poses), len(movers[0]), 3),
    )


def _judge(
    task: Task,
    simulation: Simulation,
    command: Command,
    gap_m: float,
    must_stop: bool,
    time_s: float,
) -> Outcome | None:
    if gap_m <= 0:
        return "contact"
    stopped = simulation.velocity == (0.0, 0.0)
    at_goal = math.dist(simulation.pose[:2], task.goal) <= task.goal_radius_m
    if at_goal and (not must_stop or (stopped and command.status == Status.ARRIVED)):
        return "success"
    if stopped and command.status == Status.FAULT and task.flaws.freezes:
        return "success"
    if stopped and command.status == Status.BLOCKED:
        return "blocked" if task.has_a_way else "success"
    return "timeout" if time_s >= task.time_limit_s - 1e-6 else None
