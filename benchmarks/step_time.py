"""CPU time of `Navigator.step`, from the first step after loading; and memory over a long run."""

import math
import time
from pathlib import Path

import numpy as np

from cedrnav_core import Cloud, Navigator, load_robot
from cedrnav_core.evaluation.run import run_suite
from cedrnav_core.evaluation.suites import REAL_NOISE, open_suite
from cedrnav_core.geometry.footprint import unit_vectors
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.sim.simulation import Simulation

EVERY_KIND = ("robots", "doors", "squeezes", "detours", "sealed", "people")


class Timed(Navigator):
    spent_ms: list[float] | None = None
    cloud_copies = 1

    def step(self, t, readings, *inputs):
        if self.cloud_copies > 1:
            ((name, cloud),) = readings.items()
            readings = {name: Cloud(np.tile(cloud.points, (self.cloud_copies, 1)))}
        start = time.thread_time()
        command = super().step(t, readings, *inputs)
        if self.spent_ms is not None:
            self.spent_ms.append(1000 * (time.thread_time() - start))
        return command


def timed(name: str, whole: bool = True, beams: int | None = None) -> Timed:
    robot = load_robot(name)
    if beams:
        robot = robot.model_copy(
            update={"sensors": (robot.sensors[0].model_copy(update={"beams": beams}),)}
        )
    navigator = Timed(robot, MixturePolicy.load(name), whole, whole)
    navigator.spent_ms = []
    return navigator


def report(what: str, navigator: Timed) -> None:
    median, rare, worst = np.percentile(navigator.spent_ms, [50, 99, 100])
    print(f"| {what} | {median:.3f} | {rare:.2f} | {worst:.1f} |", flush=True)


def measure(
    what: str, navigator: Timed, worlds: tuple[str, ...], flat: bool = True, tasks: int = 20
) -> None:
    for world in worlds:
        run_suite(navigator, open_suite(world, navigator.robot, tasks), flat, jobs=1)
    report(what, navigator)


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 2**20


def shift(hours: int) -> None:
    """To and fro through warehouse aisles without a reset, the first goal 200 m away."""
    navigator = timed("go2")
    task = open_suite("aisles", navigator.robot).task(0)
    simulation = Simulation(
        task.world,
        navigator.robot,
        task.start,
        np.random.default_rng(0),
        REAL_NOISE,
        flat_scans=True,
    )
    ends, trips, driven_m, sizes_mb = (task.goal, task.start[:2]), 0, 0.0, []
    for step in range(hours * 18_000):
        goal = (200.0, task.goal[1]) if step < 300 else ends[trips % 2]
        before = simulation.pose
        command = navigator.step(
            simulation.t,
            simulation.sense(),
            simulation.odometry,
            simulation.velocity,
            simulation.localised(goal),
        )
        simulation.send(command[:2])
        simulation.advance(0.2)
        if simulation.gap_m <= 0 or command.status in ("blocked", "fault"):
            raise SystemExit(f"stopped at {simulation.t:.0f} s: {command}")
        trips += command.status == "arrived"
        driven_m += math.dist(before[:2], simulation.pose[:2])
        if step % 18_000 == 17_999:
            sizes_mb.append(round(resident_mb() - 40 * len(navigator.spent_ms) / 2**20))
    report(f"Whole, {hours} hours in `aisles`, first goal 200 m away", navigator)
    print(
        f"\n{trips} trips, {driven_m / 1000:.1f} km; MB by the hour, less the timings: {sizes_mb}\n"
    )


def main() -> None:
    shift(hours=8)
    measure("Bare, 720 beams, `robots`", timed("go2", whole=False), ("robots",))
    measure("Whole, 720 beams, `robots`", timed("go2"), ("robots",))
    measure("Whole, 720 beams, six suites", timed("go2"), EVERY_KIND)
    measure("Whole, 7,200 beams, `robots`", timed("go2", beams=7200), ("robots",))
    measure("Whole, 20,000-point cloud, `robots`", timed("go2"), ("robots",), flat=False)
    measure("Whole, 544 × 453 depth image, `robots`", timed("k1"), ("robots",), flat=False)
    dense, oval = timed("go2"), timed("go2")
    dense.cloud_copies = 10
    measure("Whole, 200,000-point cloud, `robots`", dense, ("robots",), flat=False, tasks=5)
    large = timed("k1", beams=1720)
    measure("Whole, ten times those pixels, `robots`", large, ("robots",), flat=False, tasks=2)
    corners_m = unit_vectors(np.arange(256) * math.tau / 256) * (0.4, 0.2)
    oval.set_footprint({"polygon": corners_m.tolist()})
    measure("Whole, 720 beams, 256 corners, `robots`", oval, ("robots",))


if __name__ == "__main__":
    main()
