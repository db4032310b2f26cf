"""What to do next: hand the policy a sub-goal, manoeuvre, wait, or give up."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.motion import Drive, stopping_pose
from cedrnav_core.geometry.planar import Point, Twist
from cedrnav_core.geometry.points import NO_POINTS, clearance_of_line, within
from cedrnav_core.navigation.goal import Goal
from cedrnav_core.navigation.guidance.hull import hull_of
from cedrnav_core.navigation.guidance.manoeuvre import Manoeuvre
from cedrnav_core.navigation.guidance.progress import Headway, Watch
from cedrnav_core.navigation.guidance.route import Bulk, bulk_of
from cedrnav_core.navigation.guidance.routes import Routes, Stretch
from cedrnav_core.navigation.guidance.search import Target, search
from cedrnav_core.navigation.memory.surroundings import Surroundings
from cedrnav_core.navigation.odometry import State
from cedrnav_core.support.compiled import Array, kernel

_GIVE_UP_AFTER_S = 3.0
_NO_PROGRESS_S = 60.0
_RETRY_AFTER_S = 10.0
_STALL_S = 1.5
_ATTEMPTS_AT_ONE_PLACE = 6
_SEARCHES_BEFORE_CLOSING = 5


class Advice(NamedTuple):
    """At most one of the first two is set; with neither, the robot stands."""

    sub_goal: Point | None = None
    command: Twist | None = None
    reason: str = ""
    gave_up: bool = False


class Guide:
    def __init__(self, footprint: Footprint, drive: Drive) -> None:
        self._footprint, self._drive, self._bulk = footprint, drive, bulk_of(footprint)
        self._hull = hull_of(footprint, reverses=drive.v_reverse >= max(drive.v_deadband, 0.01))
        self.restart()

    def restart(self) -> None:
        radius_m, drive = self._bulk.radius_m, self._drive
        self._routes = Routes(self._bulk)
        self._manoeuvre: Manoeuvre | None = None
        self._stall = Watch(min(0.05, 0.1 * drive.v_max), min(0.25, 0.2 * drive.w_max))
        self._headway, self._policy_resumes_m = Headway(), math.inf
        self._loop_s = 4 + math.pi / drive.w_max + 3 * radius_m / drive.v_max
        self._progress = Watch(2 * radius_m + 0.5)
        self._no_way_since_s, self._searched_s = math.inf, -math.inf
        self._looked_again = False
        self._failures, self._attempts, self._attempted_at = 0, 0, (math.inf, math.inf)

    def advise(self, state: State, goal: Goal, surroundings: Surroundings, movers: Array) -> Advice:
        pose, static_m = state.pose_ahead, surroundings.remembered_m
        waited_s = self._progress.stayed_s(pose, state.step_s) - _NO_PROGRESS_S - self._loop_s
        if waited_s > _RETRY_AFTER_S:
            self._progress.restart()
        if waited_s > 0:
            return Advice(reason="the way has stayed shut for a minute", gave_up=True)
        stuck, unfinished = self._is_stuck(state, movers), False
        if self._manoeuvre is not None:
            is_recent = state.now_s - self._searched_s < 0.5
            fits = is_recent or self._manoeuvre.still_fits(pose, self._footprint, static_m)
            command = self._manoeuvre.command(pose, state.velocity_ahead, self._drive)
            if command is not None and fits and not stuck:
                return Advice(command=command)
            self._manoeuvre, unfinished = None, command is not None

        place, end = pose[:2], (goal.x, goal.y)
        stretch = self._routes.ahead(state.now_s, place, end, static_m, _lanes(movers, place))
        if stretch is None:
            self._restart_watches()
            self._no_way_since_s = min(self._no_way_since_s, state.now_s)
            gave_up = state.now_s - self._no_way_since_s > _GIVE_UP_AFTER_S
            if gave_up and not self._looked_again:  # someone may have left, or a door opened
                surroundings.doubt(state.now_s, pose)
                self._routes, self._looked_again, gave_up = Routes(self._bulk), True, False
            return Advice(reason="no way to the goal is wide enough for the body", gave_up=gave_up)
        self._no_way_since_s = math.inf
        if self._headway.none_for_s(stretch.left_m, state.step_s) > self._loop_s:
            # The policy is going round in circles, so take it past the place where it turns back.
            self._policy_resumes_m = self._headway.shortest_m - 2 * self._bulk.radius_m
        if stretch.left_m < max(self._policy_resumes_m, 2 * goal.tolerance):
            self._policy_resumes_m = math.inf
        unfinished |= self._failures > 0 or self._policy_resumes_m < math.inf
        if stuck or unfinished or self._meets_tight_place(stretch, state):
            return self._start_manoeuvre(state, goal, stretch, surroundings, stuck)
        return Advice(
            _sub_goal(
                stretch.places_m, stretch.nearby_m, stretch.ends_at_goal, place, end, self._bulk
            )
        )

    def _restart_watches(self) -> None:
        for watch in (self._stall, self._headway, self._progress):
            watch.restart()

    def _is_stuck(self, state: State, movers: Array) -> bool:
        pose = state.pose_ahead
        if len(movers) and len(within(movers, pose[:2], self._bulk.radius_m + 1.2)):
            self._restart_watches()  # waiting for someone is not being stuck
        if self._manoeuvre is not None:
            self._headway.restart()
        return self._stall.stayed_s(pose, state.step_s) > _STALL_S

    def _meets_tight_place(self, stretch: Stretch, state: State) -> bool:
        """Being briefly near something now is no reason, and nor is a goal that is near it."""
        bulk = self._bulk
        braking_m = state.velocity_ahead[0] ** 2 / self._drive.decel
        places = int((bulk.radius_m + 0.4 + braking_m) / bulk.cell_m)
        is_tight = stretch.room_m < bulk.tight_m
        if stretch.ends_at_goal:
            is_tight = is_tight[: -int(0.2 / bulk.cell_m) - 1]
        return bool(is_tight[int(0.5 * bulk.radius_m / bulk.cell_m) : places].any())

    def _start_manoeuvre(
        self, state: State, goal: Goal, stretch: Stretch, surroundings: Surroundings, stuck: bool
    ) -> Advice:
        pose, bulk = state.pose_ahead, self._bulk
        if state.now_s - self._searched_s < 0.15:
            return Advice(reason="looking for a way through")
        self._searched_s = state.now_s
        self._stall.restart()
        self._headway.restart()
        if math.dist(pose[:2], self._attempted_at) > bulk.radius_m:
            self._attempts, self._attempted_at = 0, pose[:2]
        self._attempts += stuck

        end = _end_of_manoeuvre(stretch.room_m, bulk)
        points_m = stretch.nearby_m
        if self._attempts > 1:  # the shield may be keeping it out of unseen space
            points_m = np.concatenate([points_m, surroundings.unseen_m(pose, bulk.radius_m + 0.15)])
        first = min(int(0.5 * bulk.radius_m / bulk.cell_m), end)
        narrowest = first + int(stretch.room_m[first : end + 1].argmin())
        target = self._target(goal, stretch, end)
        if (
            self._failures == 2
            and math.dist(pose[:2], stretch.places_m[narrowest]) > bulk.radius_m + 0.45
        ):
            target = self._viewpoint(stretch, narrowest)
        start, retry = (
            stopping_pose(self._drive, pose, state.velocity_ahead),
            self._attempts + self._failures,
        )
        plan = search(points_m, stretch.places_m[: end + 1], start, target, self._hull, bulk, retry)
        # Noise can shut a narrow gap for one scan, so a failed search is tried again.
        self._failures = self._failures + 1 if len(plan) == 0 else 0
        if 0 < self._failures < _SEARCHES_BEFORE_CLOSING:
            return Advice(reason="looking for a way through")
        if self._failures or self._attempts > _ATTEMPTS_AT_ONE_PLACE:
            self._routes.close(stretch.places_m[narrowest], stretch.room_m[narrowest], state.now_s)
            self._attempts, self._failures, self._policy_resumes_m = 0, 0, math.inf
            return Advice(reason="the body does not fit through here")
        self._manoeuvre = Manoeuvre(plan)
        command = self._manoeuvre.command(pose, state.velocity_ahead, self._drive)
        return Advice(command=command) if command else Advice(sub_goal=(goal.x, goal.y))

    def _viewpoint(self, stretch: Stretch, narrowest: int) -> Target:
        """Just before a gap and facing it, from where both its sides show."""
        before = max(narrowest - int((self._bulk.radius_m + 0.2) / self._bulk.cell_m), 0)
        (x, y), (gap_x, gap_y) = stretch.places_m[[before, narrowest]].tolist()
        return Target((x, y), 0.1, math.atan2(gap_y - y, gap_x - x), 0.3, self._hull.middle_y_m)

    def _target(self, goal: Goal, stretch: Stretch, end: int) -> Target:
        if stretch.ends_at_goal and end == len(stretch.places_m) - 1:
            tolerance_m = max(0.7 * goal.tolerance, self._hull.resolution_m)
            if goal.heading is None:
                return Target((goal.x, goal.y), tolerance_m, 0.0, math.pi, 0.0)
            return Target(
                (goal.x, goal.y),
                tolerance_m,
                goal.heading,
                max(0.7 * goal.heading_tolerance, 0.05),
                0.0,
            )
        x, y = stretch.places_m[end].tolist()
        return Target((x, y), 0.1 + 0.2 * self._bulk.radius_m, 0.0, math.pi, self._hull.middle_y_m)


def _lanes(movers: Array, place: Point) -> Array:
    """Where movers are about to be. Those that come head-on are passed on the right."""
    if len(movers) == 0:
        return NO_POINTS
    to_robot_m = place - movers[:, :2]
    distances_m, speeds = np.hypot(*to_robot_m.T), np.hypot(*movers[:, 2:].T) + 1e-9
    head_on = (to_robot_m * movers[:, 2:]).sum(axis=1) > 0.9 * distances_m * speeds
    aside_m = 0.3 * head_on[:, None] * movers[:, [3, 2]] * (-1, 1) / speeds[:, None]
    lanes_m = movers[head_on, :2] + aside_m[head_on]
    return lanes_m


@kernel
def _end_of_manoeuvre(room_m: Array, bulk: Bulk) -> int:
    """The first place a body's length on, and past anything tight, with room to turn."""
    clear_run, needed = 0, int((0.2 + 0.3 * bulk.radius_m) / bulk.cell_m) + 1
    nearest = int((0.6 + 2 * bulk.radius_m) / bulk.cell_m)
    last = min(len(room_m) - 1, int((2.0 + 3 * bulk.radius_m) / bulk.cell_m))
    for k in range(last):
        clear_run = clear_run + 1 if room_m[k] > bulk.tight_m + 0.05 else 0
        if k >= nearest and clear_run >= needed:
            return k
    return last


@kernel
def _sub_goal(
    places_m: Array, nearby_m: Array, ends_at_goal: bool, start: Point, goal: Point, bulk: Bulk
) -> Point:
    """The farthest place on the route in clear view, but never so near that the policy slows."""
    nearest = int(3.5 * bulk.radius_m / bulk.cell_m)
    for k in range(len(places_m) - 1, -1, -3):
        place = (places_m[k, 0], places_m[k, 1])
        if k <= nearest or clearance_of_line(nearby_m, start, place) > 0.6 * bulk.half_width_m:
            return goal if ends_at_goal and k == len(places_m) - 1 else place
    return goal
