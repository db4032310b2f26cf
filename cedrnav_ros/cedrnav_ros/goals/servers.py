"""RViz's goal topic, our own action, and the machinery that every action shares."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse

from cedrnav_msgs.action import Drive
from cedrnav_msgs.msg import Status
from cedrnav_ros.pilot.errand import CANCELLED, Errand, Progress
from cedrnav_ros.pilot.pilot import Pilot
from cedrnav_ros.wiring import subscribe


def serve_own(pilot: Pilot) -> None:
    subscribe(pilot.node, PoseStamped, "goal_pose", lambda pose: pilot.start(Errand([pose])))
    serve(
        pilot,
        Drive,
        "~/drive",
        lambda goal: Errand(goal.poses, "", goal.as_path, goal.use_heading, goal.tolerance),
        lambda progress: Drive.Feedback(status=progress.status),
        lambda state, reason: Drive.Result(state=state, reason=reason),
    )


def serve(
    pilot: Pilot,
    action: Any,
    name: str,
    errand_of: Callable[[Any], Errand],
    feedback_of: Callable[[Progress], Any],
    result_of: Callable[[str, str], Any],
) -> None:
    """Every goal is accepted, since a rejection cannot carry a reason and an abort can."""
    errands: dict[int, Errand] = {}

    def cancel(handle: Any) -> CancelResponse:
        """At once, since Nav2's trees wait only 20 ms for the result."""
        if id(handle) in errands:
            pilot.cancel(errands[id(handle)])
        return CancelResponse.ACCEPT

    async def execute(handle: Any) -> Any:
        state, reason = Status.IDLE, CANCELLED
        if not handle.is_cancel_requested:
            errands[id(handle)] = errand = errand_of(handle.request)
            errand.on_progress = lambda progress: handle.publish_feedback(feedback_of(progress))
            pilot.start(errand)
            state, reason = await errand.outcome
            del errands[id(handle)]
        if handle.is_cancel_requested:
            handle.canceled()
        elif state == Status.ARRIVED:
            handle.succeed()
        else:
            handle.abort()
        return result_of(state, reason)

    ActionServer(pilot.node, action, name, execute, cancel_callback=cancel)
