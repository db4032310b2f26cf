"""The second half of a step: from what is perceived and a goal to a safe command."""

import math

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S, effective, ramp
from cedrnav_core.geometry.planar import Twist, points_to_local, to_local
from cedrnav_core.navigation.approach import approach_command, needs_approach
from cedrnav_core.navigation.command import Command, Source, Status
from cedrnav_core.navigation.glance import Glance
from cedrnav_core.navigation.goal import Goal, Mission
from cedrnav_core.navigation.guidance.guide import Advice, Guide
from cedrnav_core.navigation.itinerary import Itinerary
from cedrnav_core.navigation.odometry import State
from cedrnav_core.navigation.pace import pace_at_age, paced
from cedrnav_core.navigation.perception import Perception
from cedrnav_core.navigation.shield.shield import Shield
from cedrnav_core.policy.protocol import Observation, Policy
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.support.compiled import Array


class Helm:
    """With a `camera`, the policy steers by that alone, and so never sees the body's sides."""

    def __init__(
        self, robot: Robot, shields: bool, guides: bool, camera: Sensor | None, blur_m: float
    ) -> None:
        self._robot, self._shields, self._guides, self._camera = robot, shields, guides, camera
        self._blur_m = blur_m
        self.footprint, self.speed_limit = robot.footprint.shape(), math.inf
        self.reset()

    def reset(self) -> None:
        self.itinerary = Itinerary()
        self.observation: Observation | None = None
        self.wish: Twist | None = None
        self.forget()

    def forget(self) -> None:
        self._shield = Shield(self._robot)
        self._glance = Glance(self._camera) if self._camera else None
        self.fit(self.footprint)

    def fit(self, footprint: Footprint) -> None:
        self.footprint, drive = footprint, self._robot.limits.drive()
        self._guide = Guide(footprint, drive, self._blur_m) if self._guides else None

    def steer(
        self, state: State, perceived: Perception, mission: Mission | None, policy: Policy
    ) -> Command:
        surroundings, radius_m = perceived.surroundings, self.footprint.turning_radius_m
        goal = self.itinerary.current(mission, state.pose, surroundings.obstacles_m, radius_m)
        if self._guide and self.itinerary.is_new:
            self._guide.restart()
        if self.itinerary.is_new and state.last_command == (0.0, 0.0):
            surroundings.assume_room_to_start(state.pose)
        arrived = self.itinerary.has_arrived(goal, state, state.drive)
        if arrived and (not self._shields or _can_stop_smoothly(state)):
            if self._guide:
                self._guide.restart()
            return Command(0.0, 0.0, Status.ARRIVED)

        movers = surroundings.movers(state.ahead_s)
        advice = Advice() if arrived else self._advice(state, perceived, goal, movers)
        if advice.gave_up:
            return Command(0.0, 0.0, Status.BLOCKED, advice.reason)
        wish, source = self._wish(state, perceived, goal, advice, policy)
        is_tight, blur_m = source == Source.MANOEUVRE, min(self._blur_m, advice.blur_m)
        # A narrow gap is no place to look round, and a robot that is told to wait stays still.
        glance = self._glance if blur_m == self._blur_m and not self._must_wait(state) else None
        if glance and (turn := glance.instead_of(wish, state, radius_m, surroundings)):
            # Its turn keeps the full margin, so that there is room to back out of it.
            wish, source, is_tight = turn, Source.MANOEUVRE, turn[0] < 0
        self.wish = wish = self._paced(effective(state.drive, wish), state, perceived)
        if not self._shields:
            return Command(*wish, Status.DRIVING, advice.reason, source)

        smooth = ramp(state.allowance.ramp, state.last_command, wish, state.step_s)
        safe = self._shield.permit(
            wish, state, self.footprint, surroundings, movers, is_tight, blur_m
        )
        if safe != smooth:
            return Command(*safe, Status.DRIVING, advice.reason or "keeping clear", Source.SHIELD)
        ramped = source == Source.POLICY and math.dist(smooth, wish) > 1e-9
        return Command(*safe, Status.DRIVING, advice.reason, Source.RAMP if ramped else source)

    def may_go_on(self, state: State, perceived: Perception) -> bool:
        """Whether the last command is still safe."""
        if not self._shields or state.last_command == (0.0, 0.0):
            return True
        movers = perceived.surroundings.movers(state.ahead_s)
        return self._shield.still_permits(state, self.footprint, perceived.surroundings, movers)

    def _must_wait(self, state: State) -> bool:
        return self.speed_limit < max(state.drive.v_deadband, 1e-3)

    def _advice(self, state: State, perceived: Perception, goal: Goal, movers: Array) -> Advice:
        if perceived.keep_out.holds(*state.pose[:2]):
            return Advice(reason="the robot is in a keep-out zone; move it out", gave_up=True)
        if self.itinerary.is_last and perceived.keep_out.holds(goal.x, goal.y):
            return Advice(reason="the goal is in a keep-out zone", gave_up=True)
        if self._must_wait(state):
            return Advice(reason="waiting: the base cannot move as slowly as the speed limit")
        if self._guide:
            return self._guide.advise(state, goal, perceived.surroundings, movers)
        return Advice(sub_goal=(goal.x, goal.y))

    def _wish(
        self, state: State, perceived: Perception, goal: Goal, advice: Advice, policy: Policy
    ) -> tuple[Twist, Source]:
        drive, pose = state.drive, state.pose_ahead
        if advice.command is not None:
            return advice.command, Source.MANOEUVRE
        if advice.sub_goal is None:
            return (0.0, 0.0), Source.WAIT
        if needs_approach(goal, pose, drive, self.footprint.turning_radius_m):
            return approach_command(goal, pose, state.velocity_ahead, drive), Source.APPROACH
        self.observation = Observation(
            points_to_local(pose, perceived.surroundings.obstacles_m),
            to_local(pose, *advice.sub_goal),
            state.velocity_ahead,
            pose,
            dict(perceived.views.sights),
        )
        v, w = policy.act(self.observation)
        if not math.isfinite(v + w):
            raise Untrusted("the policy gave a command that is not finite")
        return (float(v), float(w)), Source.POLICY

    def _paced(self, wish: Twist, state: State, perceived: Perception) -> Twist:
        pace = state.allowance.pace * pace_at_age(perceived.views.worst_age_s)
        pace = pace if self._shields else 1.0
        if pace == 1 and abs(wish[0]) <= self.speed_limit:
            return wish
        return effective(state.drive, paced(wish, state.allowance, pace, self.speed_limit))


def _can_stop_smoothly(state: State) -> bool:
    within_s = max(state.step_s, CONTROL_PERIOD_S)
    return ramp(state.allowance.ramp, state.last_command, (0.0, 0.0), within_s) == (0.0, 0.0)
