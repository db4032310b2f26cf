"""The extra margin of a robot that cannot see its own sides.

It loses sight of a thing before the body passes it. The side that it passes may never have shown,
and pixels and drift blur the rest.
"""

import math

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.geometry.footprint import Footprint, gap_to_point
from cedrnav_core.geometry.planar import Pose, clamp, to_local, wrap_angle
from cedrnav_core.support.compiled import Array, kernel

BLUR_M = 0.06
_SIDE_RAD = math.radians(80)
_KEPT_FOR_STEERING_M = 0.06
_BEYOND_BODY_M = 0.1


def narrow_sensor(robot: Robot) -> Sensor | None:
    """The one that looks ahead, if none shows the body's sides."""

    def seeing(bearing_rad: float) -> list[Sensor]:
        return [
            sensor
            for sensor in robot.sensors
            if abs(wrap_angle(bearing_rad - sensor.yaw)) <= math.radians(sensor.fov_deg) / 2
        ]

    if seeing(-_SIDE_RAD) and seeing(_SIDE_RAD):
        return None
    return max(seeing(0.0), key=lambda sensor: sensor.fov_deg, default=None)


def blur_that_fits(blur_m: float, room_m: float) -> float:
    """In a gap with `room_m` to each side. Met head on, a gap shows both of its sides."""
    return clamp(room_m - _KEPT_FOR_STEERING_M, 0.0, blur_m)


@kernel
def room_beside(footprint: Footprint, pose: Pose, points_m: Array) -> float:
    """The mean of the gaps on the body's left and on its right."""
    corners, spare_m = footprint.corners_m, footprint.rounding_m + _BEYOND_BODY_M
    rear_m, front_m = corners[:, 0].min() - spare_m, corners[:, 0].max() + spare_m
    right_y_m, left_y_m = corners[:, 1].min(), corners[:, 1].max()
    left_m = right_m = math.inf
    for i in range(len(points_m)):
        x, y = to_local(pose, points_m[i, 0], points_m[i, 1])
        if rear_m < x < front_m and y > left_y_m + footprint.rounding_m:
            left_m = min(left_m, gap_to_point(footprint, x, y))
        elif rear_m < x < front_m and y < right_y_m - footprint.rounding_m:
            right_m = min(right_m, gap_to_point(footprint, x, y))
    return (left_m + right_m) / 2
