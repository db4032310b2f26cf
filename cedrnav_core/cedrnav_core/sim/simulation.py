"""A robot in a world, one control period at a time."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.planar import Pose, Twist, compose, relative
from cedrnav_core.sensing.readings import Scan
from cedrnav_core.sim.contact import GAP_HORIZON_M, move
from cedrnav_core.sim.raycast import cast, fan
from cedrnav_core.sim.world import World


@dataclass(frozen=True)
class Noise:
    range_m: float = 0.0  # one standard deviation
    dropout_share: float = 0.0  # of beams, which read 0
    drift_share: float = 0.0  # of distance and of turning


class Simulation:
    def __init__(
        self, world: World, robot: Robot, pose: Pose, noise: Noise, rng: np.random.Generator
    ) -> None:
        self.world, self.robot, self.pose, self.odometry = world, robot, pose, pose
        self.t, self.velocity, self.gap_m = 0.0, (0.0, 0.0), GAP_HORIZON_M
        self._noise, self._rng = noise, rng
        self._footprint, self._drive = robot.footprint.shape(), robot.limits.drive()
        self._fan = fan(math.radians(robot.sensors[0].fov_deg), robot.sensors[0].beams)
        self._command: Twist = (0.0, 0.0)
        self._pending: deque[tuple[float, Twist]] = deque()

    def sense(self) -> Scan:
        sensor = self.robot.sensors[0]
        ranges = cast(
            self.world,
            compose(self.pose, (sensor.x, sensor.y, sensor.yaw)),
            self._fan,
            sensor.range_max,
        )
        return Scan(
            ranges, self._fan.first_rad, self._fan.step_rad, sensor.range_min, sensor.range_max
        )

    def advance(self, command: Twist, duration_s: float) -> None:
        self._pending.append((self.t + self.robot.latency, command))
        end, self.gap_m = self.t + duration_s, GAP_HORIZON_M
        while self.t < end - 1e-9 and self.gap_m > 0:
            while self._pending and self._pending[0][0] <= self.t + 1e-9:
                self._command = self._pending.popleft()[1]
            until = min(self._pending[0][0], end) if self._pending else end
            self.pose, self.velocity, gap_m = move(
                self.world,
                self._footprint,
                self._drive,
                self.pose,
                self.velocity,
                self._command,
                until - self.t,
            )
            self.t, self.gap_m = until, min(self.gap_m, gap_m)
        self.odometry = self.pose
