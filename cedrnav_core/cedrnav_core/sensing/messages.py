"""ROS messages as readings and transforms. It takes those of rclpy and rosbags alike."""

import struct
from typing import Any

import numpy as np

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.geometry.rotation import angles_of, rotation_of_quaternion
from cedrnav_core.sensing.readings import Cloud, Depth, Scan, Untrusted
from cedrnav_core.support.compiled import Array

LIVOX_POINT_STEP = 20  # 19 bytes and padding, in a serialised CustomMsg
_PIXEL_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_FIELD_TYPES = {7: "f4", 8: "f8"}  # PointField's FLOAT32 and FLOAT64
_OPTICAL_FROM_BODY = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1.0]])


def sensor_mount(base_from_frame: Array, base_frame: str, kind: str, stated_z_m: float) -> Mount:
    """A mount from TF. Only base_footprint is known to be on the floor, so the YAML's z may win."""
    mount = mount_of(base_from_frame @ _OPTICAL_FROM_BODY if kind == "depth" else base_from_frame)
    return (
        mount
        if base_frame.endswith("footprint") or stated_z_m == 0
        else mount._replace(z=stated_z_m)
    )


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def matrix_of(position: Any, orientation: Any) -> Array:
    """A 4 × 4 transform. An all-zero quaternion, as people type goals, counts as no rotation."""
    q = np.array([orientation.x, orientation.y, orientation.z, orientation.w])
    matrix = np.eye(4)
    matrix[:3, :3] = rotation_of_quaternion(*q) if q.any() else np.eye(3)
    matrix[:3, 3] = position.x, position.y, position.z
    return matrix


def mount_of(matrix: Array) -> Mount:
    return Mount._make([*matrix[:3, 3].tolist(), *angles_of(matrix[:3, :3])])


def scan_of(message: Any) -> Scan:
    angles, limits = (
        (message.angle_min, message.angle_increment),
        (message.range_min, message.range_max),
    )
    return Scan(
        np.asarray(message.ranges),
        *angles,
        *limits,
        stamp=seconds(message.header.stamp),
        time_increment=message.time_increment,
    )


def cloud_of(message: Any) -> Cloud:
    fields = {field.name: field for field in message.fields}
    if not all(axis in fields and fields[axis].datatype in _FIELD_TYPES for axis in "xyz"):
        raise Untrusted("the cloud needs floating-point fields x, y and z")
    row_bytes, data = message.width * message.point_step, np.asarray(message.data)
    packed = data.reshape(max(message.height, 1), -1)[:, :row_bytes].tobytes()
    dtype = "<>"[bool(message.is_bigendian)] + _FIELD_TYPES[fields["x"].datatype]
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


def depth_of(image: Any, info: Any) -> Depth:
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
    k = info.k if hasattr(info, "k") else info.K  # as ROS 1 spells it
    lens = (k[0] * across, k[4] * down, k[2] * across, k[5] * down)
    return Depth(pixels, *lens, image.encoding, seconds(image.header.stamp))
