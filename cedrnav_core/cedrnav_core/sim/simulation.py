"""A robot in a world, one control period at a time."""

import math
from collections import deque

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.footprint import polygon
from cedrnav_core.geometry.motion import SUBSTEP_S, obeyed
from cedrnav_core.geometry.planar import Point, Pose, Twist, compose, relative, to_local, to_outer
from cedrnav_core.sensing.readings import Reading
from cedrnav_core.sim.blocks import NO_BLOCKS, in_the_way, with_blocks
from cedrnav_core.sim.contact import GAP_HORIZON_M, move
from cedrnav_core.sim.flaws import NO_FLAWS, Flaws
from cedrnav_core.sim.sensors import Noise, SimulatedSensor
from cedrnav_core.sim.world import World
from cedrnav_core.support.compiled import Array


class Simulation:
    """Commands take effect `robot.latency` after they are sent. `gap_m` is 0 after a contact.

    With `flaws`, every sensor gives a laser scan.
    """

    def __init__(
        self,
        world: World,
        robot: Robot,
        pose: Pose,
        rng: np.random.Generator,
        noise: Noise = Noise(),  # noqa: B008
        blocks: Array = NO_BLOCKS,
        flat_scans: bool = False,
        flaws: Flaws = NO_FLAWS,
    ) -> None:
        robot = flaws.actual(robot)
        self.t, self.gap_m = 0.0, GAP_HORIZON_M
        self.pose = self.odometry = pose
        self.velocity: Twist = (0.0, 0.0)
        self.odometry_velocity = self.velocity
        self.footprint, self._drive = robot.footprint.shape(), robot.limits.drive()
        self._world = with_blocks(
            world, blocks, in_the_way(blocks, robot.step_height, robot.height)
        )
        self._sensors = {}
        for name, sensor in robot.sensors_by_name.items():
            flat = (flat_scans or flaws != NO_FLAWS) and sensor.type != "laser"
            seen = self._world if flat else world
            self._sensors[name] = SimulatedSensor(sensor, seen, blocks, flat, noise, rng, flaws)
        self._drift = (noise.drift_share * rng.choice([-1.0, 1.0], 3)).tolist()
        self._latency_s, self._flaws, self._travel_m = robot.latency, flaws, 0.0
        self._motors = self._drive._replace(v_deadband=0.0, w_deadband=0.0)
        self._about_centre = polygon(
            self.footprint.corners_m - (flaws.centre_ahead_m, 0), self.footprint.rounding_m
        )
        self._command = self._taken_up = self.velocity
        self._pending: deque[tuple[float, Twist]] = deque()
        self._readings: dict[str, Reading] = {}

    def sense(self, movers: World | None = None) -> dict[str, Reading]:
        if not self._readings or self._travel_m <= self._flaws.scan_freezes_m:
            self._readings = {
                name: sensor.read(self.t, self.pose, movers, self.velocity)
                for name, sensor in self._sensors.items()
            }
        return dict(self._readings)

    def localised(self, point: Point) -> Point:
        """A point of the world in the drifting odometry frame, as localisation would give it."""
        return to_outer(self.odometry, *to_local(self.pose, *point))

    def send(self, command: Twist) -> None:
        twist = obeyed(self._drive, (float(command[0]), float(command[1])))
        self._pending.append((self.t + self._latency_s, twist))

    def advance(self, duration_s: float) -> None:
        end, before, self.gap_m = self.t + duration_s, self.pose, GAP_HORIZON_M
        centre = centre_before = _shifted(self.pose, self._flaws.centre_ahead_m)
        while self.t < end - 1e-9 and self.gap_m > 0:
            while self._pending and self._pending[0][0] <= self.t + 1e-9:
                self._command = self._pending.popleft()[1]
            until = self._take_up(min(self._pending[0][0], end) if self._pending else end)
            centre, self.velocity, gap_m = move(
                self._world,
                self._about_centre,
                self._motors,
                centre,
                self.velocity,
                self._taken_up,
                until - self.t,
            )
            self.t, self.gap_m = until, min(self.gap_m, gap_m)
        self.pose = _shifted(centre, -self._flaws.centre_ahead_m)
        tracked = (centre_before, centre) if self._flaws.odometry_at_centre else (before, self.pose)
        self._integrate(relative(*tracked))

    def _take_up(self, until: float) -> float:
        """Pass the command through the lag, and return how long the result holds."""
        if not self._flaws.lag_s or math.dist(self._taken_up, self._command) < 1e-3:
            self._taken_up = self._command
            return until
        until = min(until, self.t + SUBSTEP_S)
        share = 1 - math.exp((self.t - until) / self._flaws.lag_s)
        v, w = (a + share * (b - a) for a, b in zip(self._taken_up, self._command, strict=True))
        self._taken_up = (v, w)
        return until

    def _integrate(self, motion: Pose) -> None:
        (x, y, yaw), (stretch, overturn, veer_per_m) = motion, self._drift
        if self._travel_m <= self._flaws.odometry_freezes_m:
            yaw += overturn * yaw + veer_per_m / 2 * math.hypot(x, y)
            self.odometry = compose(self.odometry, (x * (1 + stretch), y * (1 + stretch), yaw))
            self.odometry_velocity = self.velocity
        self._travel_m += math.hypot(x, y)


def _shifted(pose: Pose, ahead_m: float) -> Pose:
    return compose(pose, (ahead_m, 0.0, 0.0)) if ahead_m else pose
