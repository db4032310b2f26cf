"""Poses as messages. It leaves numba out, so that a bridge starts quickly."""

import math
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Pose, Quaternion, TransformStamped


def pose_of(place: Sequence[float]) -> Pose:
    """From x, y, z, roll, pitch and yaw."""
    pose = Pose()
    (cr, cp, cy), (sr, sp, sy) = (
        [f(angle / 2) for angle in place[3:]] for f in (math.cos, math.sin)
    )
    pose.position.x, pose.position.y, pose.position.z = map(float, place[:3])
    pose.orientation = Quaternion(
        x=sr * cp * cy - cr * sp * sy,
        y=cr * sp * cy + sr * cp * sy,
        z=cr * cp * sy - sr * sp * cy,
        w=cr * cp * cy + sr * sp * sy,
    )
    return pose


def flat_pose(x: float, y: float, yaw: float) -> Pose:
    return pose_of((x, y, 0.0, 0.0, 0.0, yaw))


def transform_of(pose: Pose, stamp: Any, parent: str, child: str) -> TransformStamped:
    message = TransformStamped(child_frame_id=child)
    message.header.stamp, message.header.frame_id = stamp, parent
    translation, message.transform.rotation = message.transform.translation, pose.orientation
    translation.x, translation.y, translation.z = pose.position.x, pose.position.y, pose.position.z
    return message
