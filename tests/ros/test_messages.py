"""Messages as real drivers lay them out."""

import math
import os
import time
from array import array
from pathlib import Path

import numpy as np
import pytest
from livox_ros_driver2.msg import CustomMsg, CustomPoint
from nav_msgs.msg import Odometry
from rclpy.qos import ReliabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message
from rosbags.rosbag2 import Reader
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2, PointField
from stack import FIRST_START_S, Bench, pose, stamp
from std_msgs.msg import Header

from cedrnav_core.sensing import messages
from cedrnav_core.sensing.messages import seconds
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_msgs.action import Drive
from cedrnav_ros.drawing import cloud_message

POINTS = np.random.default_rng(0).normal(size=(6, 3)).astype(np.float32)


@pytest.mark.parametrize("frame", ["", "a", "lidar", "livox_frame", "robot/livox_frame"])
@pytest.mark.parametrize("count", [0, 1, 6])
def test_livox_bytes_read_as_rclpy_wrote_them(frame, count):
    points = [
        CustomPoint(offset_time=9, x=x, y=y, z=z, tag=255, line=3)
        for x, y, z in POINTS[:count].tolist()
    ]
    message = CustomMsg(timebase=2**60, point_num=count, lidar_id=192, points=points)
    message.header.frame_id, message.header.stamp = frame, stamp(12.5)
    cloud = messages.livox_cloud_of(serialize_message(message))
    assert cloud.stamp == 12.5 and np.array_equal(cloud.points, POINTS[:count])


@pytest.mark.parametrize(
    ("dtype", "datatype"), [("<f4", PointField.FLOAT32), (">f8", PointField.FLOAT64)]
)
def test_a_padded_cloud_of_any_layout(dtype, datatype):
    size = np.dtype(dtype).itemsize
    records = np.pad(POINTS.astype(dtype).view(np.uint8), ((0, 0), (2, 26 - 3 * size)))
    rows = np.pad(records.reshape(2, -1), ((0, 0), (0, 5)))
    fields = [
        PointField(name=axis, offset=2 + i * size, datatype=datatype, count=1)
        for i, axis in enumerate("xyz")
    ]
    message = PointCloud2(
        height=2,
        width=3,
        point_step=28,
        row_step=89,
        fields=fields,
        is_bigendian=dtype[0] == ">",
        data=array("B", rows.tobytes()),
    )
    assert np.array_equal(messages.cloud_of(message).points, POINTS)


@pytest.mark.parametrize(
    ("encoding", "dtype"), [("mono16", "<u2"), ("16UC1", ">u2"), ("32FC1", "<f4")]
)
def test_a_padded_and_scaled_depth_image(encoding, dtype):
    pixels = np.arange(12).reshape(3, 4).astype(dtype)
    rows = np.pad(pixels.view(np.uint8), ((0, 0), (0, 3)))
    image = Image(
        height=3,
        width=4,
        step=rows.shape[1],
        encoding=encoding,
        is_bigendian=int(dtype[0] == ">"),
        data=array("B", rows.tobytes()),
    )
    info = CameraInfo(height=6, width=8, k=[10.0, 0.0, 4.0, 0.0, 12.0, 3.0, 0.0, 0.0, 1.0])
    depth = messages.depth_of(image, info)
    assert np.array_equal(depth.image, pixels) and (depth.fx, depth.fy, depth.cx, depth.cy) == (
        5,
        6,
        2,
        1.5,
    )
    image.encoding = "rgb8"
    with pytest.raises(Untrusted, match="16UC1, mono16, 32FC1"):
        messages.depth_of(image, info)


def test_a_cloud_that_a_filter_moved_to_the_base_frame_is_a_fault(stack):
    Bench(stack).scans, out = False, stack.node.create_publisher(PointCloud2, "livox/lidar", 1)

    def publish():
        out.publish(cloud_message(Header(stamp=stamp(time.time()), frame_id="base_link"), POINTS))

    stack.node.create_timer(0.1, publish)
    stack.start("policy_node", {"robot": "go2"})
    stack.until("fault", "it is in the base frame", FIRST_START_S)
    (info,) = stack.node.get_subscriptions_info_by_topic(out.topic_name)
    assert info.qos_profile.reliability == ReliabilityPolicy.RELIABLE


def test_a_real_drive_replayed_through_the_node(stack):
    data = Path(os.environ.get("CEDRNAV_TEST_DATA", Path(__file__).parents[3] / "shared"))
    bag = next(data.glob("recordings/neato_ros2_wander/**/metadata.yaml"), None)
    if bag is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"no recordings in {data}; set CEDRNAV_TEST_DATA"
        )
    types = {"/scan": LaserScan, "/odom": Odometry}
    with Reader(bag.parent) as reader:
        wanted = [connection for connection in reader.connections if connection.topic in types]
        recorded = [
            (ns * 1e-9, c.topic, deserialize_message(bytes(raw), types[c.topic]))
            for c, ns, raw in reader.messages(wanted)
        ]
    publishers = {
        topic: stack.node.create_publisher(kind, topic[1:], 5) for topic, kind in types.items()
    }
    stack.start("policy_node", {"robot": "turtlebot2", "input_timeout": 0.5})
    stack.until("fault", timeout_s=FIRST_START_S)

    shift_s, handle = time.time() - recorded[0][0], None
    for at_s, topic, message in (row for row in recorded if row[0] < recorded[0][0] + 20):
        stack.wait(lambda due_s=at_s + shift_s: time.time() >= due_s)
        message.header.stamp = stamp(seconds(message.header.stamp) + shift_s)
        publishers[topic].publish(message)
        if handle is None and stack.statuses[-1].state == "idle":
            handle = stack.send(Drive.Goal(poses=[pose(30, 0)]))
    states = [status.state for status in stack.statuses]
    assert states.count("driving") > 40
    assert all(-0.25 <= t.linear.x <= 0.7 and math.fabs(t.angular.z) <= 1.9 for t in stack.commands)
    assert all(
        "stamped" in s.reason
        for s in stack.statuses[states.index("driving") :]
        if s.state == "fault"
    )
