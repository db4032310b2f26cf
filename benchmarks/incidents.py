"""What the flight recorder costs, and whether its files replay exactly."""

import gc
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import tyro

from cedrnav_core import FlightRecorder, Navigator, load_robot
from cedrnav_core.evaluation.episode import drive
from cedrnav_core.evaluation.suites import REAL_NOISE, open_suite
from cedrnav_core.incidents.account import Account
from cedrnav_core.incidents.replay import replay_incident
from cedrnav_core.sim.simulation import Simulation

SENSORS = {"turtlebot2": ("40 Hz laser", 40), "go2": ("10 Hz cloud", 10), "k1": ("30 Hz depth", 30)}
SUITES = ("people", "squeezes", "sealed", "detours", "traps", "mismatch")


def shuttle(navigator: Navigator, name: str, hz: int) -> Iterator[tuple[float, float]]:
    """Drive to and fro as the node would. Yields each call's CPU time and wall time, in ms."""
    robot = load_robot(name)
    task = open_suite("robots", robot, 1).task(0)
    world = Simulation(
        task.world, robot, task.start, np.random.default_rng(0), REAL_NOISE, task.blocks
    )
    goals, tick = [task.goal, task.start[:2]], 0
    while True:
        readings = {key: replace(each, stamp=world.t) for key, each in world.sense().items()}
        inputs = (world.t, readings, world.odometry, world.odometry_velocity)
        cpu_s, wall_s = time.thread_time(), time.perf_counter()
        is_step = tick % (hz // 5) == 0
        command = navigator.step(*inputs, goals[0]) if is_step else navigator.check(*inputs)
        yield 1000 * (time.thread_time() - cpu_s), 1000 * (time.perf_counter() - wall_s)
        if command:
            world.send(command[:2])
            goals = goals[::-1] if command.status in ("arrived", "blocked") else goals
        world.advance(1 / hz)
        tick += 1


def replayed(recorder: FlightRecorder) -> dict:
    replay_incident(recorder.save().result(), account := Account(None))
    return account.summary()


def cost(folder: str) -> None:
    print("| Sensor | Median | Worst | Worst while saving | Memory | File | Exact |")
    for name, (what, hz) in SENSORS.items():
        recorder = FlightRecorder(Navigator.load(name), folder, report=str)
        plain, calls = shuttle(Navigator.load(name), name, hz), shuttle(recorder, name, hz)
        next(plain), next(calls)
        gc.collect()
        gc.freeze()
        without, within = np.array([(next(plain)[0], next(calls)[0]) for _ in range(44 * hz)]).T
        saving, meanwhile = recorder.save(), [0.0]
        while not saving.done():
            meanwhile.append(next(calls)[1])
            time.sleep(1 / hz)
        print(
            f"| {what} | {np.median(without):.2f} → {np.median(within):.2f} ms "
            f"| {without.max():.1f} → {within.max():.1f} ms | {max(meanwhile):.1f} ms "
            f"| {recorder._log.size / 1e6:.0f} MB | {saving.result().stat().st_size / 1e6:.1f} MB "
            f"| {replayed(recorder)['exact']} |",
            flush=True,
        )


def exactness(folder: str) -> None:
    recorder = FlightRecorder(Navigator.load("turtlebot2"), folder, report=str)
    calls = shuttle(recorder, "turtlebot2", 10)
    for _ in range(36_000):
        next(calls)
    result = replayed(recorder)
    print(f"After an hour: {result['decisions_differing']} of {result['decisions_checked']} differ")
    results = []
    for name in ("turtlebot2_c3", "go2", "k1"):
        recorder = FlightRecorder(Navigator.load(name), folder, report=str)
        for suite in (open_suite(world, recorder.robot, 3) for world in SUITES):
            for index in range(3):
                drive(recorder, suite.task(index), True, np.random.default_rng(index))
                results.append(replayed(recorder))
    differing, checked = (
        sum(result[f"decisions_{key}"] for result in results) for key in ("differing", "checked")
    )
    print(f"{len(results)} files from {len(SUITES)} suites: {differing} of {checked:,} differ")


def main(only_cost: bool = False) -> None:
    with tempfile.TemporaryDirectory() as folder:
        cost(folder)
        if not only_cost:
            exactness(folder)


if __name__ == "__main__":
    tyro.cli(main)
