"""Simulated readings as the messages that real drivers publish."""

import struct
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2
from std_msgs.msg import Header

from cedrnav_core import Cloud, Depth, Scan
from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.sensing.messages import LIVOX_POINT_STEP
from cedrnav_ros.drawing import cloud_message
from cedrnav_ros.packages import required
from cedrnav_ros.topics import camera_info_topics, topic_of

Publish = Callable[[Any, Header], None]
_HOKUYO_NOTHING_IN_RANGE = 0.001


def laser(node: Node, sensor: Sensor, no_return_m: float = np.inf) -> Publish:
    publisher = node.create_publisher(LaserScan, topic_of(sensor), 20)

    def publish(scan: Scan, header: Header) -> None:
        ranges_m = np.nan_to_num(np.asarray(scan.ranges, np.float32), posinf=no_return_m)
        message = LaserScan(
            header=header, angle_min=scan.angle_min, angle_increment=scan.angle_increment
        )
        message.angle_max = scan.angle_min + scan.angle_increment * (len(ranges_m) - 1)
        message.range_min, message.range_max = scan.range_min, scan.range_max
        message.ranges = array("f", np.where(ranges_m == 0, np.float32("nan"), ranges_m).tobytes())
        publisher.publish(message)

    return publish


def hokuyo(node: Node, sensor: Sensor) -> Publish:
    return laser(node, sensor, _HOKUYO_NOTHING_IN_RANGE)


def cloud(node: Node, sensor: Sensor) -> Publish:
    publisher = node.create_publisher(PointCloud2, topic_of(sensor), 5)
    return lambda reading, header: publisher.publish(cloud_message(header, reading.points))


def livox(node: Node, sensor: Sensor) -> Publish:
    publisher = node.create_publisher(
        required("livox_ros_driver2.msg").CustomMsg, topic_of(sensor), 5
    )

    def publish(reading: Cloud, header: Header) -> None:
        points_m, frame, stamp = (
            np.asarray(reading.points),
            header.frame_id.encode() + b"\0",
            header.stamp,
        )
        records = np.zeros((len(points_m), LIVOX_POINT_STEP // 4), "<f4")
        records[:, 1:4] = points_m
        start = struct.pack("<iII", stamp.sec, stamp.nanosec, len(frame)) + frame
        counts = struct.pack(
            "<QI4xI", stamp.sec * 10**9 + stamp.nanosec, len(records), len(records)
        )
        publisher.publish(b"\0\1\0\0" + start + bytes(-len(start) % 8) + counts + records.tobytes())

    return publish


def depth(
    node: Node, sensor: Sensor, encoding: str = "16UC1", info_under_image: bool = False
) -> Publish:
    images = node.create_publisher(Image, topic_of(sensor), 5)
    infos = node.create_publisher(
        CameraInfo, camera_info_topics(topic_of(sensor))[info_under_image], 5
    )

    def publish(reading: Depth, header: Header) -> None:
        pixels = np.asarray(reading.image)
        size = {"header": header, "height": pixels.shape[0], "width": pixels.shape[1]}
        lens = [reading.fx, 0.0, reading.cx, 0.0, reading.fy, reading.cy, 0.0, 0.0, 1.0]
        infos.publish(CameraInfo(**size, k=lens))
        images.publish(
            Image(
                **size,
                encoding=encoding,
                step=2 * pixels.shape[1],
                data=array("B", pixels.tobytes()),
            )
        )

    return publish


def booster_depth(node: Node, sensor: Sensor) -> Publish:
    return depth(node, sensor, "mono16", info_under_image=True)
