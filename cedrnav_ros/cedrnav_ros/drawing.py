"""Points as messages that RViz shows."""

from array import array

from geometry_msgs.msg import Point
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from cedrnav_core.support.compiled import Array


def cloud_message(header: Header, points_m: Array) -> PointCloud2:
    fields = [
        PointField(name=axis, offset=4 * i, datatype=PointField.FLOAT32, count=1)
        for i, axis in enumerate("xyz")
    ]
    cloud = PointCloud2(header=header, height=1, width=len(points_m), fields=fields, point_step=12)
    cloud.row_step, cloud.data = 12 * len(points_m), array("B", points_m.astype("<f4").tobytes())
    return cloud


def marker(
    header: Header,
    name: str,
    kind: int,
    points_m: list[list[float]],
    size_m: float,
    rgba: tuple[float, ...],
) -> Marker:
    shown = Marker(header=header, ns=name, type=kind, frame_locked=True)
    shown.scale.x = shown.scale.y = shown.scale.z = size_m
    shown.color = ColorRGBA(**dict(zip("rgba", rgba, strict=True)))
    shown.points = [Point(x=x, y=y) for x, y in points_m]
    return shown
