"""A controller with nothing learned, to show what the policy adds to the shield and memory."""

import math

from cedrnav_core import Robot
from cedrnav_core.geometry.planar import Twist
from cedrnav_core.navigation.approach import driving_speed, turning_rate
from cedrnav_core.policy.protocol import Observation


class Plain:
    """Turns towards the sub-goal, and drives faster the better it faces it. It sees nothing."""

    def __init__(self, robot: Robot) -> None:
        self._drive = robot.limits.drive()

    def act(self, observation: Observation) -> Twist:
        (x, y), drive = observation.goal_m, self._drive
        bearing_rad = math.atan2(y, x)
        speed = min(drive.v_max, driving_speed(math.hypot(x, y), drive))
        return speed * max(math.cos(bearing_rad), 0.0) ** 8, turning_rate(bearing_rad, drive)
