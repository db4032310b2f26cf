"""One source episode: the robot drives with noise and blunders, and the expert labels each step.

Clean driving never faces an obstacle, so a policy cloned from it cannot recover from doing so.
"""

import math

import numpy as np

from cedrnav_core.demos.expert import Guide, advise
from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S, Drive
from cedrnav_core.geometry.planar import Pose, length, to_local
from cedrnav_core.geometry.polar import BINS
from cedrnav_core.sim.contact import move
from cedrnav_core.sim.raycast import Fan, cast
from cedrnav_core.sim.world import World
from cedrnav_core.support.compiled import Array, kernel

MAX_STEPS = 300
_MAX_BLUNDERS_PER_STEP = 0.18
_MAX_NOISE = 0.3  # as a share of the speed limits
# In turning radii:
_GOAL_TOLERANCE = 0.19
_BLUNDER_GAP = 0.06
_SENSOR_RANGE = 75.0


@kernel
def roll_out(
    world: World,
    guide: Guide,
    footprint: Footprint,
    drive: Drive,
    pose: Pose,
    beams: Fan,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Polar scans (T, BINS), and goal, velocity and label (T, 3, 2). Empty unless it arrives."""
    radius_m = footprint.turning_radius_m
    scans_m = np.empty((MAX_STEPS, BINS), np.float32)
    pairs = np.empty((MAX_STEPS, 3, 2), np.float32)
    blunder_rate, noise = _MAX_BLUNDERS_PER_STEP * rng.random(), _MAX_NOISE * rng.random()
    velocity, blunder, blunder_steps, blindly = (0.0, 0.0), (0.0, 0.0), 0, False
    for step in range(MAX_STEPS):
        goal = to_local(pose, guide.goal[0], guide.goal[1])
        if length(goal[0], goal[1]) < _GOAL_TOLERANCE * radius_m:
            return scans_m[:step], pairs[:step]
        ranges_m = cast(world, pose, beams, _SENSOR_RANGE * radius_m)
        for index in range(BINS):
            scans_m[step, index] = min(ranges_m[2 * index], ranges_m[2 * index + 1])
        label = advise(world, guide, footprint, drive, pose)
        for row, pair in enumerate((goal, velocity, label)):
            pairs[step, row, 0], pairs[step, row, 1] = pair

        away = length(goal[0], goal[1]) > 2 * radius_m
        if blunder_steps == 0 and away and rng.random() < blunder_rate:
            blindly = rng.random() < 0.5
            blunder_steps = int(2 + 7 * rng.random()) * (2 if blindly else 1)
            blunder = (drive.v_max * (0.3 + 0.7 * rng.random()), drive.w_max * rng.normal() / 2)
        if blunder_steps > 0:
            blunder_steps -= 1
            bearing = math.atan2(goal[1], goal[0])
            command = (drive.v_max * max(math.cos(bearing), 0), 2 * bearing) if blindly else blunder
        else:
            v_noise, w_noise = 0.4 * drive.v_max * rng.normal(), drive.w_max * rng.normal()
            command = (label[0] + noise * v_noise, label[1] + noise * w_noise)

        moved = move(world, footprint, drive, pose, velocity, command, CONTROL_PERIOD_S)
        braking_s = max(drive.v_max / drive.decel, drive.w_max / drive.angular_accel)
        stopped = move(world, footprint, drive, moved[0], moved[1], (0.0, 0.0), braking_s)
        if min(moved[2], stopped[2]) < _BLUNDER_GAP * radius_m:
            blunder_steps = 0
            moved = move(world, footprint, drive, pose, velocity, label, CONTROL_PERIOD_S)
        pose, velocity, gap_m = moved
        if gap_m == 0:
            break
    return scans_m[:0], pairs[:0]
