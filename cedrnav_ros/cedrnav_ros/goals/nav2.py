"""Nav2's actions, in the forms of Humble, Jazzy and Kilted."""

from functools import partial
from types import ModuleType
from typing import Any

from rclpy.duration import Duration

from cedrnav_msgs.msg import Status
from cedrnav_ros.goals.errand import Errand, Progress
from cedrnav_ros.goals.servers import serve
from cedrnav_ros.pilot.pilot import Pilot

_UNKNOWN, _TF_ERROR, _NO_PROGRESS = 100, 102, 105  # FollowPath's codes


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


def _result(action: Any, state: str, reason: str) -> Any:
    result = action.Result()
    if state != Status.ARRIVED and hasattr(result, "error_code"):  # Humble's results are empty
        is_tf = "no transform" in reason
        result.error_code = (
            _NO_PROGRESS if state == Status.BLOCKED else _TF_ERROR if is_tf else _UNKNOWN
        )
        if hasattr(result, "error_msg"):
            result.error_msg = reason
    return result
