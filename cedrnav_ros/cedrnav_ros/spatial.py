"""Poses and times in messages, as numbers."""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, Quaternion, TransformStamped

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.geometry.rotation import angles_of, rotation_of_quaternion
from cedrnav_core.support.compiled import Array


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def matrix_of(position: Any, orientation: Quaternion) -> Array:
    """A 4 × 4 transform. An all-zero quaternion, as people type goals, counts as no rotation."""
    q = np.array([orientation.x, orientation.y, orientation.z, orientation.w])
    matrix = np.eye(4)
    matrix[:3, :3] = rotation_of_quaternion(*q) if q.any() else np.eye(3)
    matrix[:3, 3] = position.x, position.y, position.z
    return matrix


def matrix_of_mount(mount: Mount) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = mount.rotation(), mount[:3]
    return matrix


def matrix_of_pose(x: float, y: float, yaw: float) -> Array:
    return matrix_of_mount(Mount(x, y, yaw=yaw))


def mount_of(matrix: Array) -> Mount:
    return Mount._make([*matrix[:3, 3].tolist(), *angles_of(matrix[:3, :3])])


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
