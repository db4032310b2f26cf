"""Nav2's actions, in the forms of Humble, Jazzy and Kilted."""

from functools import partial
from types import ModuleType
from typing import Any

from rclpy.duration import Duration

from cedrnav_msgs.msg import Status
from cedrnav_ros.goals.servers import serve
from cedrnav_ros.pilot.errand import CANCELLED, Errand, Progress
from cedrnav_ros.pilot.pilot import Pilot

# FollowPath's codes. Nav2's trees try again after the last, and after UNKNOWN, which would set
# the robot off by itself when an e-stop is released.
_INVALID_CONTROLLER, _TF_ERROR, _NO_PROGRESS = 101, 102, 105


def serve_navigation(pilot: Pilot, actions: ModuleType) -> None:
    def feedback_of(action: Any, progress: Progress) -> Any:
        left_m = progress.status.distance_remaining
        feedback = action.Feedback(current_pose=progress.pose, distance_remaining=left_m)
        feedback.navigation_time = Duration(seconds=progress.elapsed_s).to_msg()
        feedback.estimated_time_remaining = Duration(
            seconds=min(left_m / pilot.navigator.robot.limits.v_max, 1e8)
        ).to_msg()
        if hasattr(feedback, "number_of_poses_remaining"):
            feedback.number_of_poses_remaining = progress.poses_left
        return feedback

    for action, name, errand_of in (
        (actions.NavigateToPose, "navigate_to_pose", lambda goal: Errand([goal.pose])),
        (
            actions.NavigateThroughPoses,
            "navigate_through_poses",
            lambda goal: Errand(getattr(goal.poses, "goals", goal.poses)),
        ),
    ):
        serve(
            pilot, action, name, errand_of, partial(feedback_of, action), partial(_result, action)
        )


def serve_follow_path(pilot: Pilot, actions: ModuleType) -> None:
    action = actions.FollowPath
    serve(
        pilot,
        action,
        "follow_path",
        lambda goal: Errand(goal.path.poses, goal.path.header.frame_id, as_path=True),
        lambda progress: action.Feedback(
            distance_to_goal=progress.status.distance_remaining, speed=progress.speed
        ),
        partial(_result, action),
    )


def serve_local_costmap(pilot: Pilot, services: ModuleType) -> None:
    """Nav2's trees do not load without this service.

    They call it unasked, among obstacles that the robot knows only from memory, so that stays.
    """
    name = "local_costmap/clear_entirely_local_costmap"
    pilot.node.create_service(services.ClearEntireCostmap, name, lambda _, response: response)


def _result(action: Any, state: str, reason: str) -> Any:
    result = action.Result()
    has_failed = state != Status.ARRIVED and reason != CANCELLED
    if has_failed and hasattr(result, "error_code"):  # Humble's results are empty
        cause = _TF_ERROR if "no transform" in reason else _INVALID_CONTROLLER
        result.error_code = _NO_PROGRESS if state == Status.BLOCKED else cause
        if hasattr(result, "error_msg"):  # the first releases of Jazzy have none
            result.error_msg = reason
    return result
