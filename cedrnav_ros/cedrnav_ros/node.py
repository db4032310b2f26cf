"""The two forms of the node: on its own, or in place of Nav2's controller server."""

import gc
from typing import Any

from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.node import Node

from cedrnav_msgs.msg import Status
from cedrnav_ros.goals import nav2, servers
from cedrnav_ros.packages import optional, required
from cedrnav_ros.parameters import declare
from cedrnav_ros.pilot.pilot import Pilot
from cedrnav_ros.pilot.settings import Settings
from cedrnav_ros.running import run


class ControllerServer(LifecycleNode):
    """It refuses paths unless it is active."""

    def __init__(self) -> None:
        super().__init__("controller_server")
        self.pilot = _pilot(self)
        self.pilot.is_active = False
        nav2.serve_follow_path(self.pilot, required("nav2_msgs.action"))
        nav2.serve_local_costmap(self.pilot, required("nav2_msgs.srv"))

    def on_activate(self, _: Any) -> TransitionCallbackReturn:
        self.pilot.is_active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: Any) -> TransitionCallbackReturn:
        self.pilot.end(Status.IDLE, "the node was deactivated")
        self.pilot.is_active = False
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_deactivate


def policy_node() -> int:
    def build() -> Pilot:
        pilot = _pilot(Node("cedrnav"))
        servers.serve_own(pilot)
        if pilot.settings.nav2_actions and (actions := optional("nav2_msgs.action")):
            nav2.serve_navigation(pilot, actions)
            nav2.serve_follow_path(pilot, actions)
        return pilot

    return run(build)


def controller_server() -> int:
    return run(lambda: ControllerServer().pilot)


def _pilot(node: Node) -> Pilot:
    pilot = Pilot(node, declare(node, Settings))
    gc.collect()
    gc.freeze()  # a full collection of all that was imported would delay a stop by 50 ms
    return pilot
