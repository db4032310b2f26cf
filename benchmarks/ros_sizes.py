"""What each node costs in CPU time, at the usual size of an input and at ten times that."""

import itertools
import math
import time
from array import array
from dataclasses import replace
from pathlib import Path

import numpy as np
from nav_msgs.msg import OccupancyGrid
from stack import FIRST_START_S, Stack, pose
from std_msgs.msg import Header

from cedrnav_core import Cloud, Scan, load_robot
from cedrnav_core.evaluation.suites import REAL_NOISE
from cedrnav_core.geometry.planar import to_local
from cedrnav_core.sim.simulation import Simulation
from cedrnav_msgs.action import Drive
from cedrnav_ros.profiles import PROFILES
from cedrnav_ros.sim.bases import BASES
from cedrnav_ros.sim.node import task_for
from cedrnav_ros.topics import LEVEL_FRAME
from cedrnav_ros.wiring import LATCHED

WINDOW_S = 3.0
LIVOX_POINTS, MASK_SIDE, PATH_POSES = 20_000, 1_000, 200


def cpu_s(process) -> float:
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(file.read_text().split()[0]) for file in threads) / 1e9


def peak_mb(process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def enlarged(reading, times: int):
    def resampled(values, count, axis=0):
        values = np.asarray(values)
        return values.take(np.arange(count) * values.shape[axis] // count, axis)

    if isinstance(reading, Scan):
        ranges = resampled(reading.ranges, times * len(reading.ranges))
        return replace(reading, ranges=ranges, angle_increment=reading.angle_increment / times)
    if isinstance(reading, Cloud):
        return replace(reading, points=resampled(reading.points, times * LIVOX_POINTS))
    scale, (rows, columns) = math.sqrt(times), reading.image.shape
    image = resampled(resampled(reading.image, round(scale * rows)), round(scale * columns), 1)
    lens = {name: scale * getattr(reading, name) for name in ("fx", "fy", "cx", "cy")}
    return replace(reading, image=image, **lens)


class Rig:
    """A profile on blocks in a simulated room, fed through its vendor's topics."""

    def __init__(self, stack: Stack, profile: str) -> None:
        self.stack, self.frame, self.times = stack, PROFILES[profile].fixed_frame, 1
        robot = load_robot(profile)
        task, base = task_for(robot, "robots", 0), BASES[profile](stack.node, robot, id, False)
        self.goal = to_local(task.start, *task.goal)
        rng, ((name, sensor),) = np.random.default_rng(0), robot.sensors_by_name.items()
        simulation = Simulation(task.world, robot, task.start, rng, REAL_NOISE, task.blocks)
        seen = [simulation.sense()[name] for _ in range(3)]
        readings = {n: itertools.cycle([enlarged(each, n) for each in seen]) for n in (1, 10)}
        publish, clock = base.drivers[sensor.type](stack.node, sensor), stack.node.get_clock()

        def sense() -> None:
            publish(next(readings[self.times]), Header(stamp=clock.now().to_msg(), frame_id=name))

        def report() -> None:
            base.report((0.0, 0.0, 0.0), (0.0, 0.0), clock.now().to_msg())

        stack.node.create_timer(1 / base.sensor_hz, sense)
        stack.node.create_timer(1 / base.odometry_hz, report)
        stack.launch(profile)
        stack.until("idle", timeout_s=FIRST_START_S)
        self.node, self.bridge = stack.processes.values()

    def spent_s(self, act=lambda: None, process=None) -> float:
        """CPU time over one window that begins with `act`."""
        before_s, due_s = cpu_s(process or self.node), time.monotonic() + WINDOW_S
        act()
        self.stack.wait(lambda: time.monotonic() > due_s)
        return cpu_s(process or self.node) - before_s

    def drive(self) -> None:
        self.stack.send(Drive.Goal(poses=[pose(*self.goal, frame=self.frame)]))


def sensor_row(profile: str, label: str) -> list[str]:
    with Stack() as stack:
        rig, cells = Rig(stack, profile), []
        for rig.times in (1, 10):
            stack.cycles(2)
            seen = len(stack.statuses)
            share = rig.spent_s(rig.drive) / WINDOW_S
            faults = sum(status.state == "fault" for status in stack.statuses[seen:])
            cells.append(f"{share:.1%}" + f" ({faults} faults)" * bool(faults))
        rig.times = 1
        bridge = rig.spent_s(rig.drive, rig.bridge) / WINDOW_S
        return [
            f"| {label} | {' | '.join(cells)} |",
            f"| Its bridge | {bridge:.1%}, {peak_mb(rig.bridge):.0f} MB | |",
        ]


def mask(times: int) -> OccupancyGrid:
    """Squares of 2 m, 10 m apart, in cells of 5 cm. None is in the room."""
    side = round(MASK_SIDE * math.sqrt(times))
    banned = np.arange(side) % 200 < 40
    grid = OccupancyGrid(data=array("b", (100 * np.outer(banned, banned)).astype("i1").tobytes()))
    grid.header.frame_id, grid.info.origin = LEVEL_FRAME, pose(12, 12).pose
    grid.info.height, grid.info.width, grid.info.resolution = side, side, 0.05
    return grid


def through(count: int, as_path: bool) -> Drive.Goal:
    places_m = np.arange(1, count + 1) * 0.05
    return Drive.Goal(poses=[pose(x, 0, frame=LEVEL_FRAME) for x in places_m], as_path=as_path)


def event_rows() -> list[str]:
    """CPU time on top of driving, in the window after a message."""
    events = {
        f"A path of {PATH_POSES} poses": [through(n * PATH_POSES, True) for n in (1, 10)],
        f"{PATH_POSES} goals in turn": [through(n * PATH_POSES, False) for n in (1, 10)],
        f"A keep-out mask of {MASK_SIDE**2:,} cells": [mask(1), mask(10)],
    }
    with Stack() as stack:
        rig = Rig(stack, "go2")
        masks = stack.node.create_publisher(OccupancyGrid, "keepout_filter_mask", LATCHED)
        masks.publish(OccupancyGrid())
        stack.cycles(3)
        usual_s = rig.spent_s(rig.drive)

        def cost(message) -> str:
            def send() -> None:
                if isinstance(message, OccupancyGrid):
                    masks.publish(message)
                    rig.drive()
                else:
                    stack.send(message)

            return f"{1000 * max(rig.spent_s(send) - usual_s, 0):.0f} ms"

        return [f"| {label} | {' | '.join(map(cost, pair))} |" for label, pair in events.items()]


def sizes() -> list[str]:
    return [
        *sensor_row("turtlebot2", "turtlebot2: 1,081 beams at 40 Hz"),
        *sensor_row("go2", f"go2: {LIVOX_POINTS:,} points at 10 Hz"),
        *sensor_row("k1", "k1: 544 × 448 pixels at 10 Hz"),
        *event_rows(),
    ]
