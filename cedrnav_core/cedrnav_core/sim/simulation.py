"""A robot in a world, one control period at a time."""

import math
from collections import deque

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.planar import Point, Pose, Twist, compose, relative, to_local, to_outer
from cedrnav_core.sensing.readings import Reading
from cedrnav_core.sim.blocks import NO_BLOCKS, in_the_way, with_blocks
from cedrnav_core.sim.contact import GAP_HORIZON_M, move
from cedrnav_core.sim.sensors import Noise, SimulatedSensor
from cedrnav_core.sim.world import World
from cedrnav_core.support.compiled import Array


class Simulation:
    """Commands take effect `robot.latency` after they are sent. `gap_m` is 0 after a contact."""

    def __init__(
        self,
        world: World,
        robot: Robot,
        pose: Pose,
        rng: np.random.Generator,
        noise: Noise = Noise(),  # noqa: B008
        blocks: Array = NO_BLOCKS,
        flat_scans: bool = False,
    ) -> None:
        self.t, self.gap_m = 0.0, GAP_HORIZON_M
        self.pose = self.odometry = pose
        self.velocity: Twist = (0.0, 0.0)
        self.footprint, self._drive = robot.footprint.shape(), robot.limits.drive()
        self._world = with_blocks(
            world, blocks, in_the_way(blocks, robot.step_height, robot.height)
        )
        self._sensors = {}
        for name, sensor in robot.sensors_by_name.items():
            flat = flat_scans and sensor.type != "laser"
            seen = self._world if flat else world
            self._sensors[name] = SimulatedSensor(sensor, seen, blocks, flat, noise, rng)
        self._drift = (noise.drift_share * rng.choice([-1.0, 1.0], 3)).tolist()
        self._latency_s = robot.latency
        self._command: Twist = (0.0, 0.0)
        self._pending: deque[tuple[float, Twist]] = deque()

    def sense(self, movers: World | None = None) -> dict[str, Reading]:
        return {name: s.read(self.t, self.pose, movers) for name, s in self._sensors.items()}

    def localised(self, point: Point) -> Point:
        """A point of the world in the drifting odometry frame, as localisation would give it."""
        return to_outer(self.odometry, *to_local(self.pose, *point))

    def send(self, command: Twist) -> None:
        self._pending.append((self.t + self._latency_s, (float(command[0]), float(command[1]))))

    def advance(self, duration_s: float) -> None:
        end, before, self.gap_m = self.t + duration_s, self.pose, GAP_HORIZON_M
        while self.t < end - 1e-9 and self.gap_m > 0:
            while self._pending and self._pending[0][0] <= self.t + 1e-9:
                self._command = self._pending.popleft()[1]
            until = min(self._pending[0][0], end) if self._pending else end
            self.pose, self.velocity, gap_m = move(
                self._world,
                self.footprint,
                self._drive,
                self.pose,
                self.velocity,
                self._command,
                until - self.t,
            )
            self.t, self.gap_m = until, min(self.gap_m, gap_m)
        x, y, yaw = relative(before, self.pose)
        stretch, overturn, veer_per_m = self._drift
        yaw += overturn * yaw + veer_per_m / 2 * math.hypot(x, y)
        self.odometry = compose(self.odometry, (x * (1 + stretch), y * (1 + stretch), yaw))
