"""Motion through a world, with contact found anywhere along the way."""

from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.motion import Drive, substep, substep_count
from cedrnav_core.geometry.planar import Pose, Twist, along_arc
from cedrnav_core.sim.world import World, gap_to_world
from cedrnav_core.support.compiled import kernel

CONTACT_GAP_M = 1e-4
GAP_HORIZON_M = 0.5


@kernel
def move(
    world: World,
    footprint: Footprint,
    drive: Drive,
    pose: Pose,
    velocity: Twist,
    command: Twist,
    duration_s: float,
) -> tuple[Pose, Twist, float]:
    """Follow a command until time is up or the body touches something.

    Returns the pose, the velocity and the smallest gap measured, which is 0 on contact. The gap
    is measured again before any part of the body can have used it up, so nothing is skipped.
    """
    slack_m = smallest_m = gap_to_world(world, footprint, pose, GAP_HORIZON_M)
    if slack_m <= CONTACT_GAP_M:
        return pose, (0.0, 0.0), 0.0
    count = substep_count(duration_s)
    step_s = duration_s / count
    for _ in range(count):
        next_pose, next_velocity = substep(drive, pose, velocity, command, step_s)
        travel_m, turn_rad = (velocity[0] + next_velocity[0]) * step_s / 2, next_pose[2] - pose[2]
        sweep_m = abs(travel_m) + abs(turn_rad) * footprint.turning_radius_m
        swept_m = slack_m
        while swept_m <= sweep_m:
            reached = along_arc(pose, travel_m * swept_m / sweep_m, turn_rad * swept_m / sweep_m)
            gap_m = gap_to_world(world, footprint, reached, GAP_HORIZON_M)
            if gap_m <= CONTACT_GAP_M:
                return reached, (0.0, 0.0), 0.0
            smallest_m = min(smallest_m, gap_m)
            swept_m += gap_m
        slack_m = swept_m - sweep_m
        pose, velocity = next_pose, next_velocity
    return pose, velocity, smallest_m
