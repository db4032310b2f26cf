"""A rehearsal that loads every kernel, so that nothing compiles once the robot is driving."""

import math
from typing import TYPE_CHECKING

import numpy as np

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.geometry.footprint import gap_to_point
from cedrnav_core.geometry.motion import stopping_pose
from cedrnav_core.navigation.approach import driving_speed
from cedrnav_core.navigation.blur import room_beside
from cedrnav_core.navigation.frozen_odometry import shows_motion
from cedrnav_core.navigation.goal import Mission, Path
from cedrnav_core.navigation.guidance.manoeuvre import Manoeuvre
from cedrnav_core.navigation.keep_out import points_on
from cedrnav_core.navigation.memory.centre import sideways_error
from cedrnav_core.navigation.memory.slip import without_slip
from cedrnav_core.policy.protocol import StandStill
from cedrnav_core.sensing.laser import laser_sweep
from cedrnav_core.sensing.readings import Depth, Reading, Scan
from cedrnav_core.sensing.skew import deskewed
from cedrnav_core.sensing.sweep import RAYS

if TYPE_CHECKING:
    from cedrnav_core.navigation.navigator import Navigator


def rehearse(navigator: "Navigator", steps: int) -> None:
    """The robot stands still in a ring with a gap, while something walks by.

    The policy sits it out, since it may keep state of its own.
    """
    robot, policy, navigator.policy = navigator.robot, navigator.policy, StandStill()
    footprint, drive = robot.footprint.shape(), robot.limits.drive()
    ring_m, origin = footprint.turning_radius_m + 2.0, (0.0, 0.0, 0.0)
    goals: list[Mission] = [Path([(0, 0), (2 * ring_m, 0)]), (1.0, 0.0), (2 * ring_m, 0.0)]
    for step in range(steps):
        ranges_m = np.full(360, ring_m)
        ranges_m[230:310] = math.inf
        if step < 4:
            ranges_m[100 + 8 * step : 110 + 8 * step] = ring_m - 0.5
        readings: dict[str, Reading] = {}
        for name, sensor in robot.sensors_by_name.items():
            readings[name] = Scan(ranges_m, -math.pi, math.tau / 360, mount=Mount())
            if sensor.type != "laser" and step >= steps - 2:  # depth passes through the cloud code
                image = np.full((8, 8), 9000, np.uint16) if step % 2 else np.full((8, 8), 9.0)
                readings[name] = Depth(image, 8.0, 8.0, 4.0, 4.0)
        navigator.step(0.25 * step, readings, origin, None, goals[min(step, 2)])
    for step in range(5):  # it sets off, so that its response is measured
        navigator.step(0.25 * (steps + step), None, (0.01 * step, 0.0, 0.0), (0.0, 0.0))
    sweep = laser_sweep(Scan(ranges_m, -math.pi, math.tau / 360), Mount(), (0.0, 1.0))
    shows_motion(sweep, deskewed(sweep, np.zeros(RAYS), origin), 1.0, 1.0)
    without_slip(sweep, sweep, (0.1, 0.0, 0.0))
    sideways_error(sweep, sweep.points_m, origin)
    points_on(np.ones((1, 4)), origin[:2])
    gap_to_point(footprint, 0.0, 0.0)
    navigator.policy = policy
    driving_speed(1.0, drive)
    stopping_pose(drive, origin, (0.0, 0.0))
    if steps > 3:
        Manoeuvre(np.ones((2, 5))).still_fits(origin, footprint, np.ones((1, 2)))
        room_beside(footprint, origin, np.ones((1, 2)))
