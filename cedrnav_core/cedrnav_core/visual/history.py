"""Key frames: the views that are kept, since the robot has moved on from the last one."""

import math

from cedrnav_core.geometry.planar import Pose, relative
from cedrnav_core.policy.protocol import Sight

COLOUR_FRAMES = 4
FUSED_FRAMES = 24
_APART_M, _APART_RAD, _APART_S = 0.25, 0.35, 2.0


def is_key_frame(sight: Sight, last: Sight | None) -> bool:
    if last is None:
        return True
    return has_moved_on(last.pose, sight.pose) or sight.taken_s - last.taken_s > _APART_S


def has_moved_on(last: Pose, pose: Pose) -> bool:
    x, y, yaw = relative(last, pose)
    return math.hypot(x, y) > _APART_M or abs(yaw) > _APART_RAD
