"""Poses, arcs and segments in the plane."""

import math

import numpy as np

from cedrnav_core.support.compiled import Array, kernel

Point = tuple[float, float]
Pose = tuple[float, float, float]  # x, y, yaw
Twist = tuple[float, float]  # forward speed, turning rate


@kernel
def length(x: float, y: float) -> float:
    """Several times faster than `hypot`, whose guard against overflow metres do not need."""
    return math.sqrt(x * x + y * y)


@kernel
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def wrap_angle(angle: float) -> float:
    return angle - math.tau * math.floor(angle / math.tau + 0.5)


@kernel
def to_local(pose: Pose, x: float, y: float) -> Point:
    """A point of the outer frame, as seen from `pose`."""
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    dx, dy = x - pose[0], y - pose[1]
    return cos * dx + sin * dy, cos * dy - sin * dx


@kernel
def to_outer(pose: Pose, x: float, y: float) -> Point:
    """A point seen from `pose`, in the outer frame."""
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    return pose[0] + cos * x - sin * y, pose[1] + sin * x + cos * y


@kernel
def compose(pose: Pose, local: Pose) -> Pose:
    """A pose seen from `pose`, in the outer frame."""
    x, y = to_outer(pose, local[0], local[1])
    return x, y, pose[2] + local[2]


@kernel
def relative(pose: Pose, other: Pose) -> Pose:
    """Another pose of the outer frame, as seen from `pose`."""
    x, y = to_local(pose, other[0], other[1])
    return x, y, wrap_angle(other[2] - pose[2])


@kernel
def points_to_local(pose: Pose, points: Array) -> Array:
    """`to_local` for the first two columns of each row, as (N, 2)."""
    cos, sin, local = math.cos(pose[2]), math.sin(pose[2]), np.empty((len(points), 2))
    for i in range(len(points)):
        dx, dy = points[i, 0] - pose[0], points[i, 1] - pose[1]
        local[i, 0], local[i, 1] = cos * dx + sin * dy, cos * dy - sin * dx
    return local


@kernel
def points_to_outer(pose: Pose, points: Array) -> Array:
    return points_to_local(relative(pose, (0.0, 0.0, 0.0)), points)


@kernel
def along_arc(pose: Pose, travel_m: float, turn_rad: float) -> Pose:
    half_turn = 0.5 * turn_rad
    chord_m = travel_m * (math.sin(half_turn) / half_turn if abs(half_turn) > 1e-6 else 1.0)
    heading = pose[2] + half_turn
    x, y = pose[0] + chord_m * math.cos(heading), pose[1] + chord_m * math.sin(heading)
    return x, y, pose[2] + turn_rad


@kernel
def squared_distance_to_segment(
    x: float, y: float, ax: float, ay: float, bx: float, by: float
) -> float:
    ex, ey, dx, dy = bx - ax, by - ay, x - ax, y - ay
    along = clamp((dx * ex + dy * ey) / (ex * ex + ey * ey + 1e-30), 0.0, 1.0)
    return (dx - along * ex) ** 2 + (dy - along * ey) ** 2


@kernel
def segments_cross(a: Point, b: Point, c: Point, d: Point) -> bool:
    """Whether each of the segments ab and cd has its ends on opposite sides of the other."""
    return _side(a, b, c) * _side(a, b, d) < 0 and _side(c, d, a) * _side(c, d, b) < 0


@kernel
def _side(a: Point, b: Point, p: Point) -> float:
    side = (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0])
    return side if abs(side) > 1e-12 else 0.0
