"""One control step: readings and a goal in, a command out."""

import math
import os
from collections import deque

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.geometry.motion import follow
from cedrnav_core.geometry.planar import Point, Pose, Twist, compose, points_to_local, to_local
from cedrnav_core.navigation.command import Command, Status
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.policy.protocol import Observation, Policy
from cedrnav_core.sensing.laser import laser_points
from cedrnav_core.sensing.readings import Scan, Untrusted


class Navigator:
    def __init__(self, robot: Robot, policy: Policy) -> None:
        self.robot, self.policy = robot, policy
        self._footprint, self._drive = robot.footprint.shape(), robot.limits.drive()
        self.reset()

    @classmethod
    def load(cls, name_or_path: str | os.PathLike[str]) -> "Navigator":
        policy = MixturePolicy.load(name_or_path)
        return cls(policy.robot, policy)

    def reset(self) -> None:
        self._sent: deque[tuple[float, Twist]] = deque([(-math.inf, (0.0, 0.0))])

    def step(self, t: float, scan: Scan, pose: Pose, velocity: Twist, goal: Point) -> Command:
        sensor = self.robot.sensors[0]
        mount = (
            sensor.mount if sensor.type == "laser" else Mount(sensor.x, sensor.y, yaw=sensor.yaw)
        )
        try:
            points_m = laser_points(scan, scan.mount or mount, self._footprint)
        except Untrusted as error:
            return Command(0.0, 0.0, Status.FAULT, str(error))
        if math.dist(pose[:2], goal) <= 0.2:
            return Command(0.0, 0.0, Status.ARRIVED)
        while len(self._sent) > 1 and self._sent[1][0] + self.robot.latency <= t:
            self._sent.popleft()
        ahead, until = (0.0, 0.0, 0.0), t - self.robot.latency
        for (_, twist), end in zip(self._sent, [*(at for at, _ in self._sent), t][1:], strict=True):
            ahead, velocity = follow(self._drive, ahead, velocity, twist, end - until)
            until = end
        local_goal = to_local(compose(pose, ahead), *goal)
        v, w = self.policy.act(Observation(points_to_local(ahead, points_m), local_goal, velocity))
        drive = self._drive
        twist = min(max(v, -drive.v_reverse), drive.v_max), min(max(w, -drive.w_max), drive.w_max)
        self._sent.append((t, twist))
        return Command(*twist, Status.DRIVING)
