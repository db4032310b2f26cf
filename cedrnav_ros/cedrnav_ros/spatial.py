"""Poses as matrices and as messages."""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, Quaternion, TransformStamped

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.sensing.messages import mount_of
from cedrnav_core.support.compiled import Array


def matrix_of_mount(mount: Mount) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = mount.rotation(), mount[:3]
    return matrix


def matrix_of_pose(x: float, y: float, yaw: float) -> Array:
    return matrix_of_mount(Mount(x, y, yaw=yaw))


def pose_message(matrix: Array) -> Pose:
    mount, pose = mount_of(matrix), Pose()
    (cr, cp, cy), (sr, sp, sy) = (
        [f(angle / 2) for angle in mount[3:]] for f in (math.cos, math.sin)
    )
    pose.position.x, pose.position.y, pose.position.z = mount[:3]
    pose.orientation = Quaternion(
        x=sr * cp * cy - cr * sp * sy,
        y=cr * sp * cy + sr * cp * sy,
        z=cr * cp * sy - sr * sp * cy,
        w=cr * cp * cy + sr * sp * sy,
    )
    return pose


def transform_message(matrix: Array, stamp: Any, parent: str, child: str) -> TransformStamped:
    message, pose = TransformStamped(child_frame_id=child), pose_message(matrix)
    message.header.stamp, message.header.frame_id = stamp, parent
    translation, message.transform.rotation = message.transform.translation, pose.orientation
    translation.x, translation.y, translation.z = pose.position.x, pose.position.y, pose.position.z
    return message
