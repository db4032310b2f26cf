"""Rotations in space. Angles are roll, pitch and yaw about fixed axes, as in ROS."""

import math

import numpy as np

from cedrnav_core.support.compiled import Array


def rotation_of_angles(roll: float, pitch: float, yaw: float) -> Array:
    cr, cp, cy = math.cos(roll), math.cos(pitch), math.cos(yaw)
    sr, sp, sy = math.sin(roll), math.sin(pitch), math.sin(yaw)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


def rotation_of_quaternion(x: float, y: float, z: float, w: float) -> Array:
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * cross + cross @ cross) / (x * x + y * y + z * z + w * w)


def angles_of(rotation: Array) -> tuple[float, float, float]:
    (xx, xy, _), (yx, yy, _), (zx, zy, zz) = rotation.tolist()
    level = math.hypot(xx, yx)
    if level < 1e-9:  # looking straight up or down, roll and yaw are one
        return 0.0, math.atan2(-zx, level), math.atan2(-xy, yy)
    return math.atan2(zy, zz), math.atan2(-zx, level), math.atan2(yx, xx)
