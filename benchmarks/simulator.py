"""Steps per second, through Python on one core, against ir-sim in the same room."""

import json
import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import irsim
import numpy as np

from cedrnav_core import Robot
from cedrnav_core.sim.simulation import Simulation
from cedrnav_core.sim.world import build_world, discs, segments

COMMAND = (0.2, 0.8)  # a small circle in the middle of the room, which is kept clear
BOX = np.array([(0.4, 0.25), (-0.4, 0.25), (-0.4, -0.25), (0.4, -0.25)])
WALLS = np.array([(0, 0), (10, 0), (10, 10), (0, 10)], float)


def steps_per_second(step: Callable[[], object], seconds: float = 4.0) -> float:
    step()
    steps, start = 0, time.perf_counter()
    while time.perf_counter() - start < seconds:
        step()
        steps += 1
    return steps / (time.perf_counter() - start)


def ours(places: np.ndarray, beams: int) -> float:
    world = build_world(
        segments(WALLS), discs(places[::2], 0.3), *(segments(BOX + p) for p in places[1::2])
    )
    limits = {"v_max": 1, "w_max": 2}
    robot = Robot.model_validate(
        {"footprint": BOX.tolist(), "limits": limits, "sensors": [{"beams": beams}]}
    )
    simulation = Simulation(world, robot, (5.0, 5.0, 0.0), np.random.default_rng(0))

    def step() -> object:
        simulation.send(COMMAND)
        simulation.advance(0.2)
        assert simulation.gap_m > 0
        return simulation.sense()

    return steps_per_second(step)


def theirs(places: np.ndarray, beams: int) -> float:
    box = {"name": "rectangle", "length": 0.8, "width": 0.5}
    obstacles = [
        {"shape": box if index % 2 else {"name": "circle", "radius": 0.3}, "state": [x, y, 0]}
        for index, (x, y) in enumerate(places.tolist())
    ]
    obstacles.append(
        {"shape": {"name": "linestring", "vertices": [*WALLS.tolist(), [0, 0]]}, "state": [0, 0, 0]}
    )
    lidar = {"name": "lidar2d", "range_max": 20, "angle_range": math.tau, "number": beams}
    robot = {
        "kinematics": {"name": "diff"},
        "shape": box,
        "state": [5, 5, 0],
        "goal": [9, 9, 0],
        "sensors": [lidar],
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "room.yaml"
        path.write_text(
            json.dumps(
                {
                    "world": {"height": 10, "width": 10, "step_time": 0.2},
                    "robot": [robot],
                    "obstacle": obstacles,
                }
            )
        )
        env = irsim.make(str(path), display=False, disable_all_plot=True, log_level="ERROR")

    def step() -> object:
        env.step(np.array(COMMAND)[:, None])
        assert not env.robot.collision
        return env.get_lidar_scan()

    return steps_per_second(step)


def main() -> None:
    for obstacles, beams in ((22, 360), (22, 3600), (220, 360)):
        places = np.random.default_rng(0).uniform(0.5, 9.5, (4 * obstacles, 2))
        places = places[np.hypot(*(places - 5).T) > 1.6][:obstacles]
        our_rate, their_rate = ours(places, beams), theirs(places, beams)
        cells = (obstacles, beams, our_rate, their_rate, our_rate / their_rate)
        print("|", " | ".join(f"{cell:,.0f}" for cell in cells), "|")


if __name__ == "__main__":
    main()
