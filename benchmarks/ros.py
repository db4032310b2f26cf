"""The nodes over real DDS. Run it as `tests/ros/run benchmarks/ros.py [PART...]`.

The parts `starts sizes stops load` take under 4 minutes together, and `goals` takes about 7.
"""

import itertools
import math
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
from geometry_msgs.msg import Point32, Polygon, Twist
from ros_sizes import cpu_s, peak_mb, sizes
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
from cedrnav_ros.profiles import PROFILES
from cedrnav_ros.sim.node import task_for
from cedrnav_ros.wiring import LATCHED

GOALS, SUDDEN_STOPS, SILENCES = 30, 50, 8
TRAINER = str(Path(__file__).parents[1] / ".venv" / "bin" / "python")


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
        node, place, arrived = stack.processes["policy_node"], task.start[:2], 0
        started_s, spent_s = time.monotonic(), cpu_s(node)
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
        share = (cpu_s(node) - spent_s) / (time.monotonic() - started_s)
        return (
            f"| {profile} | {arrived} of {GOALS} | {contacts[-1].data} "
            f"| {share:.1%} | {peak_mb(node):.0f} MB |"
        )


def goals() -> list[str]:
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        return list(pool.map(tour, ("turtlebot2", "go2", "k1")))


def starts() -> list[str]:
    """A cold start has nothing compiled. The bridges compile nothing."""

    def start(executable: str, topic: str) -> str:
        with Stack() as stack:
            started_s, process = time.monotonic(), stack.start(executable, {"robot": "turtlebot2"})
            stack.wait(lambda: stack.node.count_publishers(topic), FIRST_START_S)
            return f"{time.monotonic() - started_s:.1f} s, {cpu_s(process):.1f} s of CPU"

    rows = []
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
        for program in (("policy_node", "cedrnav/status"), ("simulator", "simulator/world")):
            rows.append(f"| {program[0]} | {start(*program)} | {start(*program)} |")
    return [*rows, f"| k1_bridge | | {start('k1_bridge', 'odom')} |"]


def on_blocks(stack: Stack, **parameters: object) -> Bench:
    bench = Bench(stack, hz=40)
    stack.start("policy_node", {"robot": "turtlebot2"} | parameters)
    stack.until("idle", timeout_s=FIRST_START_S)
    return bench


def stops() -> list[str]:
    rng = np.random.default_rng(0)
    with Stack() as stack:
        bench = on_blocks(stack)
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
            delay_s = time.monotonic() - started_s
            bench.ranges[:], bench.scans, bench.odometry = 5.0, True, True
            return 1000 * delay_s

        def obstacle() -> None:
            bench.ranges[300:420] = 0.2
            bench.tick()

        sudden = [time_to_stop(obstacle) for _ in range(SUDDEN_STOPS)]
        silent = [
            time_to_stop(lambda n=name: setattr(bench, n, False))
            for name in ("scans", "odometry") * (SILENCES // 2)
        ]
        killed = time_to_stop(stack.processes["policy_node"].kill, lambda: at_base[-1] == Twist())
    return [
        f"| Scan out to stop in, median and worst of {SUDDEN_STOPS} "
        f"| {np.median(sudden):.1f} ms, {max(sudden):.1f} ms |",
        f"| Scans or odometry end, to the stop; worst of {SILENCES} | {max(silent):.0f} ms |",
        f"| Policy node killed, to the bridge's stop | {killed:.0f} ms |",
    ]


def load() -> list[str]:
    with Stack() as stack:
        heard_s = []
        stack.node.create_subscription(
            Twist, "cmd_vel", lambda _: heard_s.append(time.monotonic()), 10
        )
        on_blocks(stack, trainer_python=TRAINER)
        stack.set_off()
        corners = [Point32(x=x, y=y) for x, y in itertools.product((0.4, -0.3), (0.3, -0.2))]
        stack.publish("footprint", Polygon(points=[corners[i] for i in (0, 1, 3, 2)]))
        started_s = time.monotonic()
        stack.until("paused")
        stack.until("driving", timeout_s=2 * FIRST_START_S)
        took_s = time.monotonic() - started_s
        stack.cycles(5)
    periods_s = np.diff([at_s for at_s in heard_s if at_s > started_s + 0.3])
    return [
        f"| New footprint to a trained and checked policy | {took_s:.0f} s |",
        f"| Worst error of the 200 ms cycle meanwhile "
        f"| {1000 * np.abs(periods_s - 0.2).max():.1f} ms |",
    ]


if __name__ == "__main__":
    os.environ.pop("ROS_PYTHON_CHECK_FIELDS", None)  # the tests set it, and robots do not
    parts = {part.__name__: part for part in (starts, sizes, stops, load, goals)}
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):  # the nodes' logs
        tables = ["\n".join(parts[name]()) for name in sys.argv[1:] or parts]
    print("\n\n".join(tables))
