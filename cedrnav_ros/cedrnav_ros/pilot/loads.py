"""Which policy drives: the one given, one for a listed load, or one derived while running."""

import atexit
import sys
from collections.abc import Callable
from importlib.util import find_spec

from geometry_msgs.msg import Polygon
from rclpy.node import Node

from cedrnav_core import InputError, Navigator, Robot, load_robot
from cedrnav_core.embodiment.comparison import differences
from cedrnav_core.embodiment.robot import shipped_robot_names
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.policy.protocol import StandStill
from cedrnav_msgs.srv import SetFootprint
from cedrnav_ros.pilot.black_box import BlackBox
from cedrnav_ros.pilot.derivation import Derivation
from cedrnav_ros.pilot.settings import Settings
from cedrnav_ros.pilot.visual import is_visual, visual_navigator
from cedrnav_ros.wiring import LATCHED, subscribe

_NO_TORCH = "torch is not installed, so none can be trained here"


class Loads:
    def __init__(self, node: Node, settings: Settings, on_change: Callable[[], None]) -> None:
        self._logger, self._python = node.get_logger(), settings.trainer_python
        self._on_change = on_change
        self._derivation: Derivation | None = None
        atexit.register(self.cancel)  # however the node ends, no trainer outlives it
        self.warning, self._is_visual = "", is_visual(settings)
        navigator = visual_navigator(settings) if self._is_visual else self._load(settings)
        self.black_box = BlackBox(node, settings, navigator)
        self.navigator = self.black_box.navigator
        self._choose()
        if self.warning:
            raise InputError(
                f"{navigator.robot.name} has no policy, and {_NO_TORCH}; "
                "run `cedrnav train` elsewhere, and pass policy:=FILE"
            )
        for profile in (LATCHED, 10):  # a load may have been announced before the node started
            subscribe(node, Polygon, "footprint", self._set_footprint, profile)
        node.create_service(SetFootprint, "~/set_footprint", self._serve)

    def _load(self, settings: Settings) -> Navigator:
        robot, first = _robot_and_policy(settings)
        self._policies = [
            MixturePolicy.load(name.strip()) for name in settings.loads.split(",") if name.strip()
        ]
        for policy in self._policies:
            if unlike := set(differences(policy.robot, robot)) - {"footprint"}:
                raise InputError(
                    f"parameter loads: {policy.robot.name} differs in {min(unlike)}, "
                    "not only in footprint; train it again"
                )
        self._policies[:0] = [first] if first else []
        return Navigator(robot, StandStill())

    @property
    def policy(self) -> MixturePolicy | None:
        return policy if isinstance(policy := self.navigator.policy, MixturePolicy) else None

    def reason_to_wait(self) -> str:
        """Also swaps in a derived policy, once there is one."""
        if self._derivation and self._derivation.is_done:
            finished, self._derivation = self._derivation, None
            if finished.policy:
                self._policies.append(finished.policy)
                self._choose()
            else:
                self._warn(f"the new one failed: {finished.failure}")
        if self._derivation:
            return "training a policy for this body"
        return "" if self.policy else self.warning

    def cancel(self) -> None:
        if self._derivation:
            self._derivation.cancel()
        self._derivation = None

    def _choose(self) -> None:
        if self._is_visual:  # one model serves every body
            return
        self.cancel()
        robot, self.warning = self.navigator.robot, ""
        if fitting := [policy for policy in self._policies if not differences(policy.robot, robot)]:
            self.navigator.policy = fitting[0]
            self._logger.info(f"driving with the policy for {fitting[0].robot.name}")
        elif self._python or find_spec("torch"):
            self._derivation = Derivation(robot, self._python or sys.executable)
        else:
            self._warn(_NO_TORCH)

    def _warn(self, cause: str) -> None:
        self.warning = f"no policy fits this footprint, and {cause}"
        self.warning += "; the old one drives on, behind the shield" if self.policy else ""
        self._logger.warning(self.warning)

    def _set_footprint(self, polygon: Polygon) -> str:
        corners = tuple((round(point.x, 4), round(point.y, 4)) for point in polygon.points)
        before = self.navigator.robot
        if corners == before.footprint.polygon:
            return ""
        try:
            self.navigator.set_footprint(corners)
        except InputError as error:
            self._logger.error(f"{error}; keeping the last one", throttle_duration_sec=5.0)
            return str(error)
        self._choose()
        self._on_change()
        return ""

    def _serve(
        self, request: SetFootprint.Request, response: SetFootprint.Response
    ) -> SetFootprint.Response:
        refusal = self._set_footprint(request.footprint)
        response.success = not refusal
        response.message = refusal or self.reason_to_wait() or self.warning
        return response


def _robot_and_policy(settings: Settings) -> tuple[Robot, MixturePolicy | None]:
    if not settings.policy:
        if not settings.robot:
            raise InputError("parameter robot: is missing; give a robot YAML or a shipped name")
        robot = load_robot(settings.robot)
        alike = (name for name in shipped_robot_names() if not differences(load_robot(name), robot))
        return robot, next(map(MixturePolicy.load, alike), None)
    policy = MixturePolicy.load(settings.policy)
    robot = load_robot(settings.robot) if settings.robot else policy.robot
    if unlike := differences(policy.robot, robot):
        raise InputError(
            f"{settings.policy}: was trained for another {' and '.join(unlike)} than "
            f"{settings.robot} has; run `cedrnav train {settings.robot}`, or leave out policy"
        )
    return robot, policy
