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
_FIELD_TYPES: dict[int | None, str] = {7: "f4", 8: "f8"}  # PointField's FLOAT32 and FLOAT64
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
    return Scan(
        np.asarray(message.ranges),
        message.angle_min,
        message.angle_increment,
        message.range_min,
        message.range_max,
        stamp=seconds(message.header.stamp),
        time_increment=message.time_increment,
    )


def cloud_of(message: Any) -> Cloud:
    if message.width == 0:
        return Cloud(np.empty((0, 3)), seconds(message.header.stamp))
    fields = {field.name: field for field in message.fields}
    kinds = {fields[axis].datatype if axis in fields else None for axis in "xyz"}
    if len(kinds) > 1 or (kind := _FIELD_TYPES.get(kinds.pop())) is None:
        raise Untrusted("the cloud needs fields x, y and z of one floating-point type")
    offsets = (fields["x"].offset, fields["y"].offset, fields["z"].offset)
    if max(offsets) + np.dtype(kind).itemsize > message.point_step:
        raise Untrusted(f"the cloud's fields do not fit its point_step of {message.point_step}")
    height, step = max(message.height, 1), message.point_step
    packed = _rows(message.data, height, message.width * step, message.row_step)
    dtype, stamp_s = "<>"[bool(message.is_bigendian)] + kind, seconds(message.header.stamp)
    return Cloud.from_buffer(packed.data, step, offsets, dtype, stamp_s)


def livox_cloud_of(serialised: bytes) -> Cloud:
    """Read straight from the bytes: rclpy would build an object for each of 20,000 points."""
    order = ">" if serialised[:2] == b"\0\0" else "<"
    try:
        sec, nanosec, frame_bytes = struct.unpack_from(order + "iII", serialised, 4)
        at = 4 + (12 + frame_bytes + 7) // 8 * 8 + 16  # past timebase, point_num, lidar_id and rsvd
        (count,) = struct.unpack_from(order + "I", serialised, at)
    except struct.error as error:
        raise Untrusted("the message is cut short") from error
    points = _rows(serialised[at + 4 :] + b"\0", 1, count * LIVOX_POINT_STEP)
    return Cloud.from_buffer(
        points.data, LIVOX_POINT_STEP, (4, 8, 12), order + "f4", sec + nanosec * 1e-9
    )


def depth_of(image: Any, info: Any) -> Depth:
    if image.encoding not in _PIXEL_TYPES:
        raise Untrusted(f"encoding {image.encoding} is not depth; give {', '.join(_PIXEL_TYPES)}")
    if image.width * image.height == 0:
        raise Untrusted("cannot see: the image is empty")
    dtype = np.dtype("<>"[bool(image.is_bigendian)] + _PIXEL_TYPES[image.encoding])
    pixels = _rows(image.data, image.height, image.width * dtype.itemsize, image.step)
    return Depth(
        pixels.view(dtype).reshape(image.height, image.width),
        *_lens(info, image.width, image.height),
        image.encoding,
        seconds(image.header.stamp),
    )


def _rows(data: Any, height: int, row_bytes: int, stated_step: int = 0) -> Array:
    """The bytes without padding. Drivers get the step wrong, which matters only if there is any."""
    values = np.frombuffer(data, np.uint8)
    is_packed = height == 1 or len(values) == height * row_bytes
    step = row_bytes if is_packed else stated_step
    if step < row_bytes or height * step > len(values):
        raise Untrusted(
            f"the message has {len(values):,} bytes, not {height:,} rows of {row_bytes:,}; "
            "check the driver's width, height and step"
        )
    return np.ascontiguousarray(
        values[: height * step].reshape(height, step)[:, :row_bytes]
    ).ravel()


def _lens(info: Any, width: int, height: int) -> tuple[float, float, float, float]:
    """fx, fy, cx and cy. CameraInfo is for the whole sensor, before any cropping and scaling."""
    d, k, p = (info.d, info.k, info.p) if hasattr(info, "k") else (info.D, info.K, info.P)  # ROS 1
    # K is for the distorted image and P for the rectified one, which is what depth is taken from.
    # With no distortion they agree, unless a simulator has left P at its default.
    fx, fy, cx, cy = (p[0], p[5], p[2], p[6]) if p[0] > 0 and any(d) else (k[0], k[4], k[2], k[5])
    across = width / (info.roi.width or info.width or width)
    down = height / (info.roi.height or info.height or height)
    return (
        fx * across,
        fy * down,
        (cx - info.roi.x_offset) * across,
        (cy - info.roi.y_offset) * down,
    )
