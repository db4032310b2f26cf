import math

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav2_msgs.action import FollowPath, NavigateThroughPoses, NavigateToPose
from nav2_msgs.srv import ClearEntireCostmap
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient
from sensor_msgs.msg import PointCloud2
from stack import FIRST_START_S, Bench, Stack, needs_tf, pose
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from cedrnav_core import Mount
from cedrnav_core.sensing.messages import cloud_of
from cedrnav_msgs.action import Drive
from cedrnav_ros.pilot.errand import Errand
from cedrnav_ros.poses import pose_of, transform_of

EMPTY_AISLE = {"sim": "true", "robot": "go2", "world": "head_on"}


def path(*corners):
    goal = FollowPath.Goal()
    goal.path.header.frame_id, goal.path.poses = "odom", [pose(*corner) for corner in corners]
    return goal


def distance_left(stack):
    stack.cycles(2)
    return stack.statuses[-1].distance_remaining


def test_cancelling_sends_one_stop_and_then_nothing(stack, on_blocks):
    on_blocks()
    assert stack.commands == []
    handle = stack.set_off()
    handle.cancel_goal_async()
    assert stack.finish(handle).status == GoalStatus.STATUS_CANCELED
    stack.cycles(5)
    assert not stack.speed() and [twist.linear.x for twist in stack.commands].count(0) == 1


def test_a_new_goal_pre_empts_and_a_bad_one_does_not(stack, on_blocks):
    on_blocks()
    first, second = stack.set_off(), stack.set_off(4.0)
    assert "pre-empted" in stack.finish(first).result.reason
    for poses, reason in [
        ([pose(1, 0, frame="nowhere")], "'nowhere'"),
        ([], "0 poses"),
        ([pose(math.nan, 0)], "not finite"),
        ([pose(1e300, 0)], "m away"),
        ([pose(1, 0, frame="")], "frame_id"),
    ]:
        assert reason in stack.finish(stack.send(Drive.Goal(poses=poses))).result.reason
    assert distance_left(stack) == 4 and second.status == GoalStatus.STATUS_EXECUTING


def test_a_goal_in_the_base_frame_is_fixed_on_receipt(stack, on_blocks):
    bench = Bench(stack)
    bench.pose = (1.0, 1.0, math.pi / 2)
    on_blocks(bench)
    stack.publish("goal_pose", pose(1, 0, math.pi, frame="base_link"))
    assert stack.until("driving").distance_remaining == pytest.approx(1)
    bench.pose = (1.0, 2.0, -math.pi / 2)
    stack.until("arrived")
    finest = Drive.Goal(poses=[pose(1, 2)], tolerance=0.01)
    assert stack.finish(stack.send(finest)).result.state == "arrived"


def test_blocked_aborts_with_the_reason(stack, on_blocks):
    bench = on_blocks()
    bench.ranges[:] = 1.0
    outcome = stack.finish(
        stack.send(path((0, 0), (3, 0)), ActionClient(stack.node, FollowPath, "follow_path"))
    )
    assert (outcome.status, outcome.result.error_code) == (GoalStatus.STATUS_ABORTED, 105)
    assert "wide enough" in outcome.result.error_msg


def test_the_memory_can_be_cleared(stack, on_blocks):
    bench, clouds = on_blocks(), stack.record(PointCloud2, "cedrnav/points")

    def farthest_m():
        stack.cycles(4)
        return np.linalg.norm(cloud_of(clouds[-1]).points, axis=1).max()

    stack.wait(lambda: clouds)
    bench.ranges[:] = 2.0
    assert farthest_m() == pytest.approx(5)
    stack.call(Trigger, "cedrnav/clear_memory")
    assert farthest_m() == pytest.approx(2)


def test_nav2_clients_work_unchanged(stack):
    stack.launch("generic", **EMPTY_AISLE)
    stack.until("idle", timeout_s=FIRST_START_S)
    feedback, client = [], ActionClient(stack.node, NavigateToPose, "navigate_to_pose")
    assert (
        stack.finish(
            stack.send(NavigateToPose.Goal(pose=pose(1.5, 0, 1.0)), client, feedback)
        ).status
        == GoalStatus.STATUS_SUCCEEDED
    )
    assert feedback[-1].current_pose.pose.orientation.z == pytest.approx(math.sin(0.5), abs=0.1)

    feedback, client = [], ActionClient(stack.node, NavigateThroughPoses, "navigate_through_poses")
    goal = NavigateThroughPoses.Goal(poses=[pose(2.5, 0.3), pose(4, -0.2)])
    assert stack.finish(stack.send(goal, client, feedback)).status == GoalStatus.STATUS_SUCCEEDED
    assert (feedback[0].number_of_poses_remaining, feedback[-1].number_of_poses_remaining) == (2, 1)


def test_the_controller_server_takes_replanned_paths_without_stopping():
    with Stack("controller_server") as stack:
        stack.launch("generic", nav2="controller", **EMPTY_AISLE)
        stack.until("idle", timeout_s=FIRST_START_S)
        client, odometry = (
            ActionClient(stack.node, FollowPath, "follow_path"),
            stack.record(Odometry, "odom"),
        )
        assert (
            "not active" in stack.finish(stack.send(path((0, 0), (7, 0)), client)).result.error_msg
        )
        for step in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
            assert stack.call(
                ChangeState,
                "controller_server/change_state",
                ChangeState.Request(transition=Transition(id=step)),
            ).success
        stack.wait(lambda: odometry)
        for _ in range(4):
            handle = stack.send(path((odometry[-1].pose.pose.position.x, 0), (7, 0)), client)
            stack.cycles(5)
        speeds = np.trim_zeros([twist.linear.x for twist in stack.commands], "f")
        assert min(speeds) > 0
        assert stack.finish(handle).status == GoalStatus.STATUS_SUCCEEDED
        assert max(abs(message.pose.pose.position.y) for message in odometry) < 0.25
        assert not stack.drive.server_is_ready()
        stack.call(ClearEntireCostmap, "local_costmap/clear_entirely_local_costmap")

        handle = stack.send(path((7, 0), (0, 0)), client)
        handle.cancel_goal_async()
        assert stack.finish(handle).result.error_code == 0
        handle = stack.send(path((7, 0), (0, 0)), client)
        stack.publish("e_stop", Bool(data=True))
        nav2_tries_again_after = (100, 104, 105, 106)
        assert stack.finish(handle).result.error_code not in (0, *nav2_tries_again_after)


def test_a_request_that_rclpy_keeps_holds_no_poses():
    goal = path(*[(x, 0) for x in range(100)])
    Errand(goal.path.poses, as_path=True)
    assert goal.path.poses == []


@needs_tf
def test_odometry_of_another_link_is_moved_to_the_drive_centre(stack):
    bench = Bench(stack)
    bench.pose = (1.0, 1.0, math.pi / 2)
    stack.start("policy_node", {"robot": "turtlebot2", "base_frame": "axle"})
    stack.until("fault", "/odom: no transform from frame 'base_link' to 'axle'", FIRST_START_S)
    timer = stack.broadcast([-0.5, 0.0, 0.0], "base_link", "axle")
    stack.until("idle")
    stack.set_off(1, 3)
    assert distance_left(stack) == pytest.approx(2.5)
    timer.cancel()
    stack.broadcast([-0.5, 0.0, 0.0], "base_link", "axle", ahead_s=60.0)
    stack.until("fault", "in the future")


@needs_tf
def test_a_goal_in_map_follows_localisation_and_stops_without_it(stack, on_blocks):
    bench, timer = Bench(stack), stack.broadcast(odom_in_map := [2.0, 0.0, 0.0], ahead_s=1.0)
    bench.pose = (1.0, 1.0, math.pi / 2)
    on_blocks(bench)
    stack.cycles(5)
    stack.set_off(5, 1, "map")
    assert distance_left(stack) == pytest.approx(2)
    odom_in_map[0] = 1.0
    stack.cycles(2)
    assert distance_left(stack) == pytest.approx(3)
    timer.cancel()
    stack.until("fault", "frame 'map'")
    stack.wait(lambda: not stack.speed())


@needs_tf
def test_a_mount_from_tf_overrides_the_yaml(stack, on_blocks):
    from tf2_ros import StaticTransformBroadcaster

    bench, clouds = Bench(stack), stack.record(PointCloud2, "cedrnav/points")
    bench.ranges[:], bench.ranges[420] = np.inf, 0.6
    on_blocks(bench)
    upside_down = pose_of(Mount(x=0.1, roll=math.pi))
    StaticTransformBroadcaster(stack.node).sendTransform(
        transform_of(upside_down, stack.node.get_clock().now().to_msg(), "base_link", "laser")
    )
    stack.wait(
        lambda: clouds and np.allclose(cloud_of(clouds[-1]).points, (0.62, -0.3, 0), atol=0.005)
    )
