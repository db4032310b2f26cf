"""BARN's 50 test worlds in gz-sim, under the challenge's rules. Start it with `run`."""

import math
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tyro
from jackal import Jackal

from cedrnav_core import Navigator
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S
from cedrnav_core.sim.barn import find_worlds, read_task
from cedrnav_core.sim.world import gap_to_world

TEST_WORLDS = tuple(range(0, 300, 6))
_SETTLING_S = 0.4
_SLICE_S = 0.02
_GAP_HORIZON_M = 0.5


class Run(NamedTuple):
    outcome: str
    time_s: float
    score: float
    gap_m: float  # the least between the footprint and a cylinder
    drift_m: float  # of the odometry, at the end


def drive(barn: Path, policy: str, bare: bool, number: int) -> Run:
    os.environ["GZ_PARTITION"] = str(os.getpid())  # or parallel worlds would hear each other
    navigator = Navigator.load(policy, shield=not bare, memory=not bare)
    task = read_task(find_worlds(barn)[number])
    jackal, footprint = Jackal(task), navigator.robot.footprint.shape()
    jackal.advance(_SETTLING_S)
    slices, delay = round(CONTROL_PERIOD_S / _SLICE_S), round(navigator.robot.latency / _SLICE_S)
    clock_start_s, gap_m, outcome, count = jackal.t, _GAP_HORIZON_M, None, 0
    due = {}
    while outcome is None:
        if count % slices == 0:
            scan = jackal.scan()
            command = navigator.step(jackal.t, scan, jackal.odometry, jackal.velocity, task.goal)
            due[count + delay] = (command.v, command.w)
        if count in due:
            jackal.send(due.pop(count))
        if math.dist(jackal.pose[:2], task.start[:2]) < task.clock_starts_m:
            clock_start_s = min(jackal.t, task.time_limit_s)
        jackal.advance(_SLICE_S)
        count, time_s = count + 1, jackal.t - clock_start_s
        gap_m = gap_to_world(task.world, footprint, jackal.pose, gap_m)
        if jackal.touched:
            outcome = "contact"
        elif math.dist(jackal.pose[:2], task.goal) <= task.goal_radius_m:
            outcome = "success"
        elif time_s >= task.time_limit_s:
            outcome = "timeout"
    jackal.close()
    best_s = task.optimal_time_s
    score = best_s / np.clip(time_s, 2 * best_s, 8 * best_s) if outcome == "success" else 0.0
    return Run(outcome, time_s, score, gap_m, math.dist(jackal.pose[:2], jackal.odometry[:2]))


def main(
    barn: Path,
    /,
    worlds: tuple[int, ...] = TEST_WORLDS,
    policy: str = "jackal",
    bare: bool = False,
    jobs: int = 1,
) -> None:
    """Drive the Jackal once through each world. Takes about five minutes on one core.

    Args:
        barn: A checkout of the-barn-challenge.
        worlds: Their numbers; by default the test set, which is every sixth.
        policy: A policy file for the Jackal, or the shipped one.
        bare: Leave out the shield and the memory.
        jobs: How many worlds run at once.
    """
    runs = []
    with ProcessPoolExecutor(jobs, max_tasks_per_child=1) as pool:  # one Gazebo to a process
        results = pool.map(partial(drive, barn, policy, bare), worlds)
        for number, run in zip(worlds, results, strict=True):
            print(
                f"world {number}: {run.outcome} in {run.time_s:.2f} s, score {run.score:.3f}, "
                f"least gap {run.gap_m:.3f} m, drift {run.drift_m:.2f} m",
                flush=True,
            )
            runs.append(run)
    outcomes = Counter(run.outcome for run in runs)
    trips_s = [run.time_s for run in runs if run.outcome == "success"] or [math.nan]
    print(
        f"{outcomes['success']} of {len(runs)} reached, {outcomes['contact']} contacts, "
        f"score {np.mean([run.score for run in runs]):.4f}, trip {np.mean(trips_s):.1f} s"
    )


if __name__ == "__main__":
    tyro.cli(main)
