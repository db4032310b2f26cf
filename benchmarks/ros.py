"""The policy node over real DDS. Run it as `tests/ros/run benchmarks/ros.py [goals|stops|load]`."""

import itertools
import math
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from geometry_msgs.msg import Point32, Polygon, Twist
from stack import FIRST_START_S, Bench, Stack, pose
from std_msgs.msg import UInt32
from std_srvs.srv import Trigger

from cedrnav_core import load_robot
from cedrnav_core.geometry.grid import sample
from cedrnav_core.geometry.planar import to_local
from cedrnav_core.sim.free_space import clearance_grid
from cedrnav_core.sim.tasks import SPARE_M, task_from
from cedrnav_core.sim.world import bounds
from cedrnav_msgs.action import Drive
from cedrnav_ros.pilot.holds import LATCHED
from cedrnav_ros.profiles import PROFILES
from cedrnav_ros.sim.node import task_for

GOALS = 30
TRAINER = str(Path(__file__).parents[1] / ".venv" / "bin" / "python")


def cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def tour(profile: str) -> str:
    """Goals in turn round one room, each at least 2 m from the last, with a final heading."""
    robot = load_robot(profile)
    task, rng = task_for(robot, "robots", 0), np.random.default_rng(0)
    radius_m = robot.footprint.shape().turning_radius_m + SPARE_M / 2
    clearance = clearance_grid(task.world, *bounds(task.world.shapes), 0.05, 2 * radius_m)
    with Stack() as stack:
        stack.launch(profile, sim="true")
        contacts = stack.record(UInt32, "simulator/contacts", LATCHED)
        stack.until("idle", timeout_s=FIRST_START_S)
        pid, place, arrived = stack.processes["policy_node"].pid, task.start[:2], 0
        started_s, spent_s = time.monotonic(), cpu_s(pid)
        for _ in range(GOALS):
            legs = (
                task_from(rng, task.world, clearance, radius_m, np.array(place), 2.0, 6.0)
                for _ in range(999)
            )
            place = next(leg.goal for leg in legs if sample(clearance, *leg.goal) > radius_m + 0.2)
            goal = pose(
                *to_local(task.start, *place),
                rng.uniform(-math.pi, math.pi),
                PROFILES[profile].fixed_frame,
            )
            result = stack.finish(
                stack.send(Drive.Goal(poses=[goal], use_heading=True)), 200
            ).result
            arrived += result.state == "arrived"
        share = (cpu_s(pid) - spent_s) / (time.monotonic() - started_s)
        return (
            f"| {profile} | {arrived} of {GOALS} | {contacts[-1].data} "
            f"| {share:.1%} | {peak_mb(pid):.0f} MB |"
        )


def goals() -> list[str]:
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        return list(pool.map(tour, ("turtlebot2", "go2", "k1")))


def on_blocks(stack: Stack, **parameters: object) -> tuple[Bench, list[tuple[float, Twist]], float]:
    bench, heard, started_s = Bench(stack, hz=40), [], time.monotonic()
    stack.node.create_subscription(
        Twist, "cmd_vel", lambda m: heard.append((time.monotonic(), m)), 10
    )
    stack.start("policy_node", {"robot": "turtlebot2"} | parameters)
    stack.until("idle", timeout_s=FIRST_START_S)
    return bench, heard, time.monotonic() - started_s


def stops() -> list[str]:
    rng = np.random.default_rng(0)
    with Stack() as stack:
        bench, _, ready_s = on_blocks(stack)
        stack.start("kobuki_bridge", {})
        at_base = stack.record(Twist, "commands/velocity")
        stack.set_off()

        def time_to_stop(spoil, is_stopped=lambda: not stack.speed()) -> float:
            stack.call(Trigger, "cedrnav/clear_memory")  # or, on blocks, it would give up
            stack.wait(lambda: stack.commands[-1].linear.x > 0.3)
            due_s = time.monotonic() + rng.uniform(0, 0.2)
            stack.wait(lambda: time.monotonic() > due_s)
            started_s = time.monotonic()
            spoil()
            stack.wait(is_stopped)
            delay_s, bench.ranges[:], bench.scans, bench.odometry = (
                time.monotonic() - started_s,
                5.0,
                True,
                True,
            )
            return 1000 * delay_s

        def obstacle() -> None:
            bench.ranges[300:420] = 0.2
            bench.tick()

        sudden = [time_to_stop(obstacle) for _ in range(100)]
        silent = [
            time_to_stop(lambda n=name: setattr(bench, n, False))
            for name in ("scans", "odometry") * 8
        ]
        killed = time_to_stop(stack.processes["policy_node"].kill, lambda: at_base[-1] == Twist())
    return [
        f"| Start to ready | {ready_s:.1f} s |",
        f"| Scan out to stop in, median and 99th percentile of 100 "
        f"| {np.median(sudden):.1f} ms, {np.percentile(sudden, 99):.1f} ms |",
        f"| Scans or odometry end, to the stop; worst of 16 | {max(silent):.0f} ms |",
        f"| Policy node killed, to the bridge's stop | {killed:.0f} ms |",
    ]


def load() -> list[str]:
    with Stack() as stack:
        _, heard, _ = on_blocks(stack, trainer_python=TRAINER)
        stack.set_off()
        corners = [Point32(x=x, y=y) for x, y in itertools.product((0.4, -0.3), (0.3, -0.2))]
        stack.publish("footprint", Polygon(points=[corners[i] for i in (0, 1, 3, 2)]))
        started_s = time.monotonic()
        stack.until("paused")
        stack.until("driving", timeout_s=2 * FIRST_START_S)
        took_s = time.monotonic() - started_s
        stack.cycles(5)
    periods_s = np.diff([at_s for at_s, _ in heard if at_s > started_s + 0.3])
    return [
        f"| New footprint to a trained and checked policy | {took_s:.0f} s |",
        f"| Worst error of the 200 ms cycle meanwhile "
        f"| {1000 * np.abs(periods_s - 0.2).max():.1f} ms |",
    ]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (stops, load, goals)}
    print("\n".join([row for name in sys.argv[1:] or parts for row in parts[name]()]))
