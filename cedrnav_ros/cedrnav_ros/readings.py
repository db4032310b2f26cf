"""Sensor messages as the core's readings."""

import struct

import numpy as np
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2, PointField

from cedrnav_core import Cloud, Depth, Scan
from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_ros.spatial import seconds

LIVOX_POINT_STEP = 20  # 19 bytes and padding, in a serialised CustomMsg
_DEFAULT_TOPICS = {"laser": "scan", "cloud": "points", "depth": "depth/image_rect_raw"}
_PIXEL_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_FIELD_TYPES = {PointField.FLOAT32: "f4", PointField.FLOAT64: "f8"}


def topic_of(sensor: Sensor) -> str:
    return sensor.topic or sensor.name or _DEFAULT_TOPICS[sensor.type]


def camera_info_topics(image_topic: str) -> list[str]:
    """Beside the image, as image_transport has it; or under it, as Booster does."""
    return [
        image_topic.rpartition("/")[0] + "/" * ("/" in image_topic) + "camera_info",
        f"{image_topic}/camera_info",
    ]


def scan_of(message: LaserScan) -> Scan:
    angles, limits = (
        (message.angle_min, message.angle_increment),
        (message.range_min, message.range_max),
    )
    return Scan(np.asarray(message.ranges), *angles, *limits, stamp=seconds(message.header.stamp))


def cloud_of(message: PointCloud2) -> Cloud:
    fields = {field.name: field for field in message.fields}
    if not all(axis in fields and fields[axis].datatype in _FIELD_TYPES for axis in "xyz"):
        raise Untrusted("the cloud needs floating-point fields x, y and z")
    row_bytes, data = message.width * message.point_step, np.asarray(message.data)
    packed = data.reshape(max(message.height, 1), -1)[:, :row_bytes].tobytes()
    dtype = "<>"[message.is_bigendian] + _FIELD_TYPES[fields["x"].datatype]
    offsets = (fields["x"].offset, fields["y"].offset, fields["z"].offset)
    return Cloud.from_buffer(
        packed, message.point_step, offsets, dtype, seconds(message.header.stamp)
    )


def livox_cloud_of(serialised: bytes) -> Cloud:
    """Read straight from the bytes: rclpy would build an object for each of 20,000 points."""
    order = "<" if serialised[1] & 1 else ">"
    sec, nanosec, frame_bytes = struct.unpack_from(order + "iII", serialised, 4)
    at = 4 + (12 + frame_bytes + 7) // 8 * 8 + 16  # past timebase, point_num, lidar_id and rsvd
    (count,) = struct.unpack_from(order + "I", serialised, at)
    points = (serialised[at + 4 :] + b"\0")[: count * LIVOX_POINT_STEP]
    return Cloud.from_buffer(
        points, LIVOX_POINT_STEP, (4, 8, 12), order + "f4", sec + nanosec * 1e-9
    )


def depth_of(image: Image, info: CameraInfo) -> Depth:
    if image.encoding not in _PIXEL_TYPES:
        raise Untrusted(f"encoding {image.encoding} is not depth; give {', '.join(_PIXEL_TYPES)}")
    dtype = np.dtype("<>"[bool(image.is_bigendian)] + _PIXEL_TYPES[image.encoding])
    rows = np.asarray(image.data).reshape(image.height, image.step)
    pixels = np.ascontiguousarray(rows[:, : image.width * dtype.itemsize]).view(dtype)
    # Drivers may scale the image down and leave the calibration at full size.
    across, down = (
        image.width / (info.width or image.width),
        image.height / (info.height or image.height),
    )
    lens = (info.k[0] * across, info.k[4] * down, info.k[2] * across, info.k[5] * down)
    return Depth(pixels, *lens, image.encoding, seconds(image.header.stamp))
