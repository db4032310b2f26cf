"""One control step: readings and a goal in, a safe command out."""

import math
import os
from collections.abc import Sequence

from cedrnav_core.embodiment.body import read_footprint
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Mount, Sensor
from cedrnav_core.geometry.planar import Twist, points_to_outer
from cedrnav_core.navigation.blur import BLUR_M, narrow_sensor
from cedrnav_core.navigation.command import Command, Source, Status
from cedrnav_core.navigation.goal import Mission
from cedrnav_core.navigation.helm import Helm
from cedrnav_core.navigation.keep_out import Zones
from cedrnav_core.navigation.odometry import State
from cedrnav_core.navigation.perception import Perception
from cedrnav_core.navigation.response.estimate import Response
from cedrnav_core.navigation.warm_up import rehearse
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.policy.protocol import Observation, Policy
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.sensing.sensors import Readings
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError


class Navigator:
    """Drives one robot with any policy. With `shield` and `memory` off, the policy is bare.

    `odometry_mount` is for odometry that tracks a sensor from where that started, as FAST-LIO
    does. Goals are then in the level frame where the drive centre started.
    A robot whose sensors miss its sides keeps a wider margin, and turns to look before it passes
    what it has not seen. So does any whose policy steers by one `camera` alone.
    """

    def __init__(
        self,
        robot: Robot,
        policy: Policy,
        shield: bool = True,
        memory: bool = True,
        odometry_mount: Mount | None = None,
        camera: Sensor | None = None,
    ) -> None:
        self.robot, self.policy = robot, policy
        self.options, self._shields = (shield, memory, odometry_mount), shield
        camera = (camera or narrow_sensor(robot)) if shield else None
        blur_m = BLUR_M if camera else 0.0
        self._perception = Perception(robot, shield, memory, odometry_mount, blur_m)
        self._helm = Helm(robot, shield, memory, camera, blur_m)
        self.reset()
        rehearse(self, steps=22 if shield or memory else 3)
        self.reset()

    @classmethod
    def load(
        cls,
        name_or_path: str | os.PathLike[str],
        shield: bool = True,
        memory: bool = True,
        odometry_mount: Mount | None = None,
    ) -> "Navigator":
        """From a policy file, or the shipped policy of that name."""
        policy = MixturePolicy.load(name_or_path)
        return cls(policy.robot, policy, shield, memory, odometry_mount)

    def reset(self) -> None:
        """Forget all that was seen and measured: a new place. Zones and the speed limit stay."""
        self._perception.reset()
        self._helm.reset()
        self.state: State | None = None  # as of the last step or check

    def forget(self) -> None:
        """Forget what was seen, but not the goals reached or the commands sent."""
        self._perception.forget()
        self._helm.forget()

    def set_footprint(self, footprint: object) -> None:
        """Use another body from the next step on. It takes any form that the robot YAML does."""
        body = read_footprint(footprint)
        self.robot = self.robot.model_copy(update={"footprint": body})
        self._helm.fit(body.shape())

    def set_keep_out(self, zones: Zones) -> None:
        """Keep the body out of polygons or a `KeepOutMask`, in the odometry frame."""
        self._perception.keep_out.set(zones)

    def set_speed_limit(self, m_per_s: float | None) -> None:
        """At zero, the robot waits. None lifts the limit."""
        if m_per_s is not None and not m_per_s >= 0:
            raise InputError(f"speed limit: is {m_per_s}; give m/s from 0 up, or None")
        self._helm.speed_limit = math.inf if m_per_s is None else float(m_per_s)

    @property
    def response(self) -> Response:
        """How the base has been answering commands."""
        return self._perception.odometry.estimator.response

    @property
    def cautions(self) -> tuple[str, ...]:
        """How the robot has turned out to be worse than its YAML."""
        cautions = self._perception.reasons_to_slow
        if ahead_m := self._perception.surroundings.centre.ahead_m:
            cautions += (f"it turns about x = {ahead_m:.2f} m, not the stated drive centre",)
        return cautions

    @property
    def goal_index(self) -> int:
        """Which of a list of goals the robot is heading for."""
        return self._helm.itinerary.index

    @property
    def obstacles_m(self) -> Array:
        """All points in view or remembered, (N, 2), in the odometry frame."""
        return self._perception.surroundings.obstacles_m

    @property
    def sighted_m(self) -> list[Array]:
        """Each sensor's latest points, (N, 2), in the odometry frame."""
        views = self._perception.views.latest.values()
        return [points_to_outer(view.pose, view.sweep.points_m) for view in views]

    @property
    def observation(self) -> Observation | None:
        """The last one that the policy was given."""
        return self._helm.observation

    @property
    def wish(self) -> Twist | None:
        """What the last step wanted, before the shield."""
        return self._helm.wish

    def step(
        self,
        t: float,
        scan: Readings,
        pose: Sequence[float],
        velocity: Sequence[float] | None = None,
        goal: Mission | None = None,
        pose_stamp: float | None = None,
    ) -> Command:
        """Never raises on bad input: the robot stops with a `fault` that gives the reason."""
        self._helm.wish = None
        try:
            state = self._perceive(t, scan, pose, velocity, pose_stamp)
            command = self._helm.steer(state, self._perception, goal, self.policy)
        except Untrusted as error:
            command = Command(0.0, 0.0, Status.FAULT, str(error))
        self._perception.odometry.sent((command.v, command.w))
        is_paced = self._shields and command.status == Status.DRIVING
        if is_paced and (why := self._perception.reasons_to_slow):
            slowed = f"slowed, as {' and '.join(why)}"
            return command._replace(reason="; ".join(filter(None, (command.reason, slowed))))
        return command

    def check(
        self,
        t: float,
        scan: Readings,
        pose: Sequence[float],
        velocity: Sequence[float] | None = None,
        pose_stamp: float | None = None,
    ) -> Command | None:
        """Take in a reading between steps. Returns a stop if the last command is no longer safe."""
        try:
            state = self._perceive(t, scan, pose, velocity, pose_stamp)
            if self._helm.may_go_on(state, self._perception):
                return None
            command = Command(0.0, 0.0, Status.DRIVING, "something is in the way", Source.SHIELD)
        except Untrusted as error:
            command = Command(0.0, 0.0, Status.FAULT, str(error))
        self.halted()
        return command

    def halted(self) -> None:
        """Say that the caller sent a stop of its own."""
        self._perception.odometry.sent((0.0, 0.0))

    def overridden(self, twist: Twist | None = None) -> None:
        """Say that the base got another's command; if that is unknown, what it does stands in."""
        v, w = twist or (self.state.velocity if self.state else (0.0, 0.0))
        self._perception.odometry.sent((float(v), float(w)))

    def _perceive(
        self,
        t: float,
        readings: Readings,
        pose: Sequence[float],
        velocity: Sequence[float] | None,
        pose_stamp: float | None,
    ) -> State:
        self.state = state = self._perception.locate(t, pose, velocity, pose_stamp)
        if state.jumped:
            self.forget()
        self._perception.look(readings, state, self._helm.footprint)
        return state
