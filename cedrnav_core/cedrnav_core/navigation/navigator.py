"""One control step: readings and a goal in, a safe command out."""

import math
import os
from collections.abc import Sequence

from cedrnav_core.embodiment.body import read_footprint
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S, Drive, effective, ramp
from cedrnav_core.geometry.planar import Twist, points_to_local, points_to_outer, to_local
from cedrnav_core.navigation.approach import approach_command, needs_approach
from cedrnav_core.navigation.command import Command, Source, Status
from cedrnav_core.navigation.frozen_odometry import OdometryWatch
from cedrnav_core.navigation.goal import Goal, Mission
from cedrnav_core.navigation.guidance.guide import Advice, Guide
from cedrnav_core.navigation.itinerary import Itinerary
from cedrnav_core.navigation.keep_out import KeepOut, Zones
from cedrnav_core.navigation.memory.surroundings import Surroundings
from cedrnav_core.navigation.odometry import Odometry, State
from cedrnav_core.navigation.pace import pace_at_age, paced
from cedrnav_core.navigation.response.estimate import Response
from cedrnav_core.navigation.shield.shield import Shield
from cedrnav_core.navigation.views import Views, age_of
from cedrnav_core.navigation.warm_up import rehearse
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.policy.protocol import Observation, Policy
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.sensing.sensors import Readings, Sensors
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError


class Navigator:
    """Drives one robot with any policy. With `shield` and `memory` off, the policy is bare.

    `odometry_mount` is for odometry that tracks a sensor from where that started, as FAST-LIO
    does. Goals are then in the level frame where the drive centre started.
    """

    def __init__(
        self,
        robot: Robot,
        policy: Policy,
        shield: bool = True,
        memory: bool = True,
        odometry_mount: Mount | None = None,
    ) -> None:
        self.robot, self.policy = robot, policy
        self._shielded, self._remembers, self._odometry_mount = shield, memory, odometry_mount
        self._footprint, self._drive = robot.footprint.shape(), robot.limits.drive()
        self._keep_out, self._speed_limit = KeepOut(), math.inf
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
        self._odometry = Odometry(self._drive, self.robot.latency, self._odometry_mount)
        self._itinerary = Itinerary()
        self.observation: Observation | None = None  # the last one that the policy was given
        self.state: State | None = None  # as of the last step or check
        self.wish: Twist | None = None  # what the last step wanted, before the shield
        self.forget()

    def forget(self) -> None:
        """Forget what was seen, but not the goals reached or the commands sent."""
        self._shield = Shield(self.robot)
        self._views, self._odometry_watch = Views(Sensors(self.robot)), OdometryWatch()
        self._surroundings = Surroundings(self._shielded, self._remembers)
        self._guide = Guide(self._footprint, self._drive) if self._remembers else None

    def set_footprint(self, footprint: object) -> None:
        """Use another body from the next step on. It takes any form that the robot YAML does."""
        body = read_footprint(footprint)
        self.robot, self._footprint = (
            self.robot.model_copy(update={"footprint": body}),
            body.shape(),
        )
        self._guide = Guide(self._footprint, self._drive) if self._remembers else None

    def set_keep_out(self, zones: Zones) -> None:
        """Keep the body out of polygons or a `KeepOutMask`, in the odometry frame."""
        self._keep_out.set(zones)

    def set_speed_limit(self, m_per_s: float | None) -> None:
        """At zero, the robot waits. None lifts the limit."""
        if m_per_s is not None and not m_per_s >= 0:
            raise InputError(f"speed limit: is {m_per_s}; give m/s from 0 up, or None")
        self._speed_limit = math.inf if m_per_s is None else float(m_per_s)

    @property
    def response(self) -> Response:
        """How the base has been answering commands."""
        return self._odometry.estimator.response

    @property
    def cautions(self) -> tuple[str, ...]:
        """How the robot has turned out to be worse than its YAML."""
        cautions = self._reasons_to_slow()
        if ahead_m := self._surroundings.centre.ahead_m:
            cautions += (f"it turns about x = {ahead_m:.2f} m, not the stated drive centre",)
        return cautions

    @property
    def goal_index(self) -> int:
        """Which of a list of goals the robot is heading for."""
        return self._itinerary.index

    @property
    def obstacles_m(self) -> Array:
        """All points in view or remembered, (N, 2), in the odometry frame."""
        return self._surroundings.obstacles_m

    @property
    def sighted_m(self) -> list[Array]:
        """Each sensor's latest points, (N, 2), in the odometry frame."""
        views = self._views.latest.values()
        return [points_to_outer(view.pose, view.sweep.points_m) for view in views]

    @property
    def options(self) -> tuple[bool, bool, Mount | None]:
        """The `shield`, `memory` and `odometry_mount` that it was made with."""
        return self._shielded, self._remembers, self._odometry_mount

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
        self.wish = None
        try:
            state = self._perceive(t, scan, pose, velocity, pose_stamp)
            command = self._decide(state, goal)
        except Untrusted as error:
            command = Command(0.0, 0.0, Status.FAULT, str(error))
        self._odometry.sent((command.v, command.w))
        if command.status == Status.DRIVING and self._shielded and (why := self._reasons_to_slow()):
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
            if not self._shielded or state.last_command == (0.0, 0.0):
                return None
            movers = self._surroundings.movers(state.ahead_s)
            if self._shield.still_permits(state, self._footprint, self._surroundings, movers):
                return None
            command = Command(0.0, 0.0, Status.DRIVING, "something is in the way", Source.SHIELD)
        except Untrusted as error:
            command = Command(0.0, 0.0, Status.FAULT, str(error))
        self.halted()
        return command

    def halted(self) -> None:
        """Say that the caller sent a stop of its own."""
        self._odometry.sent((0.0, 0.0))

    def overridden(self, twist: Twist | None = None) -> None:
        """Say that the base got another's command; if that is unknown, what it does stands in."""
        v, w = twist or (self.state.velocity if self.state else (0.0, 0.0))
        self._odometry.sent((float(v), float(w)))

    def _perceive(
        self,
        t: float,
        readings: Readings,
        pose: Sequence[float],
        velocity: Sequence[float] | None,
        pose_stamp: float | None,
    ) -> State:
        t = self._odometry.tick(t)
        self.state = state = self._odometry.update(pose, velocity, age_of("pose", t, pose_stamp))
        was_frozen = self._odometry_watch.is_frozen
        self._odometry_watch.measured(self._odometry.measured)
        if state.jumped or (was_frozen and not self._odometry_watch.is_frozen):
            self.forget()
        fresh = self._views.update(t, state.now_s, readings, self._odometry, self._footprint)
        self._odometry_watch.check(fresh, state)
        borders_m = self._keep_out.borders_m(state.pose)
        self._surroundings.update(fresh, self._views.latest, self._footprint, state.pose, borders_m)
        return state

    def _decide(self, state: State, mission: Mission | None) -> Command:
        drive, radius_m = state.drive, self._footprint.turning_radius_m
        obstacles_m = self._surroundings.obstacles_m
        goal = self._itinerary.current(mission, state.pose, obstacles_m, radius_m)
        if self._guide and self._itinerary.is_new:
            self._guide.restart()
        if self._itinerary.is_new and state.last_command == (0.0, 0.0):
            self._surroundings.assume_room_to_start(state.pose)
        arrived = self._itinerary.has_arrived(goal, state, drive)
        if arrived and (not self._shielded or _can_stop_smoothly(state, drive)):
            if self._guide:
                self._guide.restart()
            return Command(0.0, 0.0, Status.ARRIVED)

        movers = self._surroundings.movers(state.ahead_s)
        advice = Advice() if arrived else self._advice(state, goal, movers)
        if advice.gave_up:
            return Command(0.0, 0.0, Status.BLOCKED, advice.reason)
        wish, source = self._wish(state, goal, advice, obstacles_m)
        pace = state.allowance.pace * pace_at_age(self._views.worst_age_s) if self._shielded else 1
        if pace < 1 or self._speed_limit < abs(wish[0]):
            wish = effective(drive, paced(wish, state.allowance, pace, self._speed_limit))
        self.wish = wish
        if not self._shielded:
            return Command(*wish, Status.DRIVING, advice.reason, source)

        smooth = ramp(drive, state.last_command, wish, state.step_s)
        safe = self._shield.permit(
            wish, state, self._footprint, self._surroundings, movers, source == Source.MANOEUVRE
        )
        if safe != smooth:
            return Command(*safe, Status.DRIVING, advice.reason or "keeping clear", Source.SHIELD)
        ramped = source == Source.POLICY and math.dist(smooth, wish) > 1e-9
        return Command(*safe, Status.DRIVING, advice.reason, Source.RAMP if ramped else source)

    def _reasons_to_slow(self) -> tuple[str, ...]:
        reasons = self._odometry.allowance.cautions
        if pace_at_age(age_s := self._views.worst_age_s) < 1:
            reasons += (f"its readings get up to {age_s:.1f} s old",)
        return reasons

    def _advice(self, state: State, goal: Goal, movers: Array) -> Advice:
        if self._keep_out.holds(*state.pose[:2]):
            return Advice(reason="the robot is in a keep-out zone; move it out", gave_up=True)
        if self._itinerary.is_last and self._keep_out.holds(goal.x, goal.y):
            return Advice(reason="the goal is in a keep-out zone", gave_up=True)
        if self._speed_limit < max(state.drive.v_deadband, 1e-3):
            return Advice(reason="waiting: the base cannot move as slowly as the speed limit")
        if self._guide:
            return self._guide.advise(state, goal, self._surroundings, movers)
        return Advice(sub_goal=(goal.x, goal.y))

    def _wish(
        self, state: State, goal: Goal, advice: Advice, obstacles_m: Array
    ) -> tuple[Twist, Source]:
        drive, pose = state.drive, state.pose_ahead
        if advice.command is not None:
            return effective(drive, advice.command), Source.MANOEUVRE
        if advice.sub_goal is None:
            return (0.0, 0.0), Source.WAIT
        if needs_approach(goal, pose, drive, self._footprint.turning_radius_m):
            twist = approach_command(goal, pose, state.velocity_ahead, drive)
            return effective(drive, twist), Source.APPROACH
        self.observation = Observation(
            points_to_local(pose, obstacles_m),
            to_local(pose, *advice.sub_goal),
            state.velocity_ahead,
            pose,
            dict(self._views.sights),
        )
        v, w = self.policy.act(self.observation)
        if not math.isfinite(v + w):
            raise Untrusted("the policy gave a command that is not finite")
        return effective(drive, (float(v), float(w))), Source.POLICY


def _can_stop_smoothly(state: State, drive: Drive) -> bool:
    within_s = max(state.step_s, CONTROL_PERIOD_S)
    return ramp(drive, state.last_command, (0.0, 0.0), within_s) == (0.0, 0.0)
