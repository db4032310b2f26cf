"""Poses as 4 × 4 matrices."""

import numpy as np
from geometry_msgs.msg import Pose

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.sensing.messages import mount_of
from cedrnav_core.support.compiled import Array
from cedrnav_ros.poses import pose_of


def matrix_of_mount(mount: Mount) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = mount.rotation(), mount[:3]
    return matrix


def matrix_of_pose(x: float, y: float, yaw: float) -> Array:
    return matrix_of_mount(Mount(x, y, yaw=yaw))


def pose_of_matrix(matrix: Array) -> Pose:
    return pose_of(mount_of(matrix))
