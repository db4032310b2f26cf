"""What to do next: hand the policy a sub-goal, manoeuvre, wait, or give up."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.motion import Drive
from cedrnav_core.geometry.planar import Point, Twist
from cedrnav_core.geometry.points import within
from cedrnav_core.navigation.goal import Goal
from cedrnav_core.navigation.guidance.manoeuvre import Manoeuvre
from cedrnav_core.navigation.guidance.passage import Passage
from cedrnav_core.navigation.guidance.progress import Headway, Watch
from cedrnav_core.navigation.guidance.route import bulk_of
from cedrnav_core.navigation.guidance.routes import Routes, Stretch
from cedrnav_core.navigation.guidance.sub_goal import farthest_in_view, oncoming_lanes
from cedrnav_core.navigation.memory.surroundings import Surroundings
from cedrnav_core.navigation.odometry import State
from cedrnav_core.support.compiled import Array

_LOOK_AGAIN_AFTER_S = 3.0
_GIVE_UP_AFTER_S = 8.0
_NO_PROGRESS_S = 60.0
_RETRY_AFTER_S = 10.0
_STALL_S = 1.5
_SEARCH_NO_SOONER_S = 0.15
_PLAN_TRUSTED_FOR_S = 0.5


class Advice(NamedTuple):
    """At most one of the first two is set; with neither, the robot stands."""

    sub_goal: Point | None = None
    command: Twist | None = None
    reason: str = ""
    gave_up: bool = False
    blur_m: float = math.inf  # the most that the way has room for


class Guide:
    def __init__(self, footprint: Footprint, drive: Drive, blur_m: float) -> None:
        self._footprint, self._drive, self._bulk = footprint, drive, bulk_of(footprint, blur_m)
        self._passage = Passage(footprint, drive, self._bulk)
        self._loop_s = 4 + math.pi / drive.w_max + 3 * self._bulk.radius_m / drive.v_max
        self.restart()

    def restart(self) -> None:
        self._passage.restart()
        self._routes = Routes(self._bulk)
        self._manoeuvre: Manoeuvre | None = None
        self._stall = Watch(min(0.05, 0.1 * self._drive.v_max), min(0.25, 0.2 * self._drive.w_max))
        self._progress = Watch(2 * self._bulk.radius_m + 0.5)
        self._headway, self._policy_resumes_m = Headway(), math.inf
        self._no_way_since_s, self._looked_again = math.inf, False

    def advise(self, state: State, goal: Goal, surroundings: Surroundings, movers: Array) -> Advice:
        pose, static_m = state.pose_ahead, surroundings.remembered_m
        if len(movers) and len(
            within(movers[movers[:, 2] != 0], pose[:2], self._bulk.radius_m + 1.2)
        ):
            self._restart_watches()  # waiting for someone is not being stuck
        overdue_s = self._progress.stayed_s(pose, state.step_s) - _NO_PROGRESS_S - self._loop_s
        if overdue_s > _RETRY_AFTER_S:
            self._restart_watches()
        elif overdue_s > 0:
            return Advice(reason="no way on was found in a minute of trying", gave_up=True)
        stalled, unfinished = self._stall.stayed_s(pose, state.step_s) > _STALL_S, False
        if self._manoeuvre is not None:
            self._headway.restart()
            is_fresh = state.now_s - self._passage.searched_s < _PLAN_TRUSTED_FOR_S
            fits = is_fresh or self._manoeuvre.still_fits(pose, self._footprint, static_m)
            command = self._manoeuvre.command(pose, state.velocity_ahead, state.drive)
            if command is not None and fits and not stalled:
                return Advice(command=command, blur_m=self._passage.blur_for(self._manoeuvre))
            self._manoeuvre, unfinished = None, command is not None

        lanes_m = oncoming_lanes(movers, pose[:2], (goal.x, goal.y))
        stretch = self._routes.ahead(state.now_s, pose[:2], (goal.x, goal.y), static_m, lanes_m)
        if stretch is None:
            return self._without_a_way(state, surroundings)
        self._no_way_since_s = math.inf
        unfinished |= self._passage.failures > 0 or self._policy_is_circling(stretch, goal, state)
        if stalled or unfinished or self._passage.is_ahead(stretch, state):
            return self._start_manoeuvre(state, goal, stretch, surroundings, stalled)

        index = farthest_in_view(
            stretch.places_m, np.concatenate([stretch.nearby_m, lanes_m]), pose[:2], self._bulk
        )
        is_goal = stretch.ends_at_goal and index == len(stretch.places_m) - 1
        x, y = (goal.x, goal.y) if is_goal else stretch.places_m[index].tolist()
        return Advice(sub_goal=(x, y))

    def _restart_watches(self) -> None:
        for watch in (self._stall, self._headway, self._progress):
            watch.restart()

    def _without_a_way(self, state: State, surroundings: Surroundings) -> Advice:
        self._restart_watches()
        self._no_way_since_s = min(self._no_way_since_s, state.now_s)
        waited_s = state.now_s - self._no_way_since_s
        if waited_s > _LOOK_AGAIN_AFTER_S and not self._looked_again:
            surroundings.doubt(state.now_s, state.pose)  # someone may have left, or a door opened
            self._routes, self._looked_again = Routes(self._bulk), True
        reason = "no way to the goal is wide enough for the body"
        return Advice(reason=reason, gave_up=waited_s > _GIVE_UP_AFTER_S)

    def _policy_is_circling(self, stretch: Stretch, goal: Goal, state: State) -> bool:
        """Once it is, that holds until the robot is past the place where it turned back."""
        if self._headway.none_for_s(stretch.left_m, state.step_s) > self._loop_s:
            self._policy_resumes_m = self._headway.shortest_m - 2 * self._bulk.radius_m
        if stretch.left_m < max(self._policy_resumes_m, 2 * goal.tolerance):
            self._policy_resumes_m = math.inf
        return self._policy_resumes_m < math.inf

    def _start_manoeuvre(
        self, state: State, goal: Goal, stretch: Stretch, surroundings: Surroundings, stalled: bool
    ) -> Advice:
        if state.now_s - self._passage.searched_s >= _SEARCH_NO_SOONER_S:
            self._stall.restart()
            self._headway.restart()
            self._manoeuvre = self._passage.attempt(
                state, goal, stretch, surroundings, self._routes, stalled
            )
        if self._manoeuvre is None:
            self._policy_resumes_m = math.inf
            return Advice(reason="looking for a way through")
        command = self._manoeuvre.command(state.pose_ahead, state.velocity_ahead, state.drive)
        if command is None:
            return Advice(sub_goal=(goal.x, goal.y))
        return Advice(command=command, blur_m=self._passage.blur_for(self._manoeuvre))
