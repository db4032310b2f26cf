"""Pictures of what the node knows, made only while someone subscribes."""

import math
from array import array

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from cedrnav_core import Navigator
from cedrnav_core.geometry import polar
from cedrnav_core.geometry.footprint import outline
from cedrnav_core.geometry.planar import Pose, along_arc, points_to_local
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_ros.drawing import cloud_message, marker
from cedrnav_ros.wiring import publisher

_GREEN, _ORANGE = (0.1, 0.8, 0.3, 1.0), (1.0, 0.6, 0.0, 1.0)
_ORIGIN, _ARC_TIMES_S = (0.0, 0.0, 0.0), np.linspace(0, 1.5, 8).tolist()


class Displays:
    def __init__(self, node: Node) -> None:
        self._points = publisher(node, PointCloud2, "~/points", 1)
        self._scan = publisher(node, LaserScan, "~/scan", 1)
        self._markers = publisher(node, MarkerArray, "~/markers", 1)
        along_arc(_ORIGIN, 0.0, 0.0)  # loads its kernel now, not while driving

    def draw(self, header: Header, navigator: Navigator, pose: Pose, is_driving: bool) -> None:
        if self._points.get_subscription_count():
            points_m = points_to_local(pose, navigator.obstacles_m)
            self._points.publish(cloud_message(header, np.pad(points_m, ((0, 0), (0, 1)))))
        if self._scan.get_subscription_count():
            ranges_m = polar.polar_scan(points_to_local(pose, navigator.obstacles_m))
            ranges_m[ranges_m == polar.NO_RETURN_M] = math.inf
            first_rad, last_rad = polar.BEARINGS_RAD[[0, -1]].tolist()
            scan = LaserScan(
                header=header,
                angle_min=first_rad,
                angle_max=last_rad,
                angle_increment=polar.BIN_RAD,
            )
            scan.range_max, scan.ranges = polar.NO_RETURN_M, array("f", ranges_m.tobytes())
            self._scan.publish(scan)
        if self._markers.get_subscription_count():
            self._markers.publish(MarkerArray(markers=_markers(header, navigator, is_driving)))


def _markers(header: Header, navigator: Navigator, is_driving: bool) -> list[Marker]:
    corners_m, seen = outline(navigator.robot.footprint.shape()).tolist(), navigator.observation
    markers = [
        Marker(header=header, action=Marker.DELETEALL),
        marker(header, "footprint", Marker.LINE_STRIP, corners_m + corners_m[:1], 0.02, _GREEN),
    ]
    if is_driving and seen and isinstance(policy := navigator.policy, MixturePolicy):
        goal_m = [list(seen.goal_m)]
        markers.append(marker(header, "sub_goal", Marker.SPHERE_LIST, goal_m, 0.15, _ORANGE))
        for index, (weight, v, w) in enumerate(policy.components(seen).tolist()):
            arc_m = [list(along_arc(_ORIGIN, v * t, w * t)[:2]) for t in _ARC_TIMES_S]
            blue = (0.2, 0.5, 1.0, 0.1 + 0.9 * weight)
            markers.append(marker(header, "mixture", Marker.LINE_STRIP, arc_m, 0.02, blue))
            markers[-1].id = index
    return markers
