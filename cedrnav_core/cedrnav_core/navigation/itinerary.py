"""How far along its goals the robot is, and whether it has arrived."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from cedrnav_core.geometry.motion import Drive, stopping_pose
from cedrnav_core.geometry.planar import Pose, wrap_angle
from cedrnav_core.geometry.points import clearances, within
from cedrnav_core.navigation.goal import Goal, Mission, Path
from cedrnav_core.navigation.odometry import State
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.support.compiled import Array, floats

MAX_GOALS = 10_000
MAX_PATH_M = 10_000
FINEST_TOLERANCE = 0.01  # in metres, and in radians
_NEW_GOAL_JUMP_M = 0.5
_HOLD_M, _HOLD_RAD = 0.1, 0.1  # once arrived, the goal may wander this much further
_PATH_SPACING_M = 0.1


class Itinerary:
    def __init__(self) -> None:
        self.index = 0  # which of a list of goals is next
        self.is_new = True  # on the first step of a mission or of one of its goals
        self.is_last = True  # whether to stop at the current goal
        self._identity: tuple[Any, Goal] | None = None
        self._arrived = False
        self._path: Path | None = None
        self._path_m, self._progress = np.empty((0, 2)), 0

    def current(
        self, mission: Mission | None, pose: Pose, obstacles_m: Array, radius_m: float
    ) -> Goal:
        """The goal to head for now. Along a path, it is a free point a little way ahead."""
        try:
            if isinstance(mission, Path):
                return self._along(mission, pose, obstacles_m, radius_m)
            self._path = None
            return self._in_turn(mission, pose)
        except (TypeError, ValueError, LookupError, OverflowError) as error:
            raise Untrusted("goal: give (x, y), a Goal, a list of them, or a Path") from error

    def has_arrived(self, goal: Goal, state: State, drive: Drive) -> bool:
        """It is there, and will still be when it has stopped."""
        slack = (_HOLD_M, _HOLD_RAD) if self._arrived else (0.0, 0.0)
        is_there = self.is_last and (self._arrived or _reached(goal, state.pose, 0.0, 0.0))
        self._arrived = is_there and _reached(
            goal, stopping_pose(drive, state.pose_ahead, state.velocity_ahead), *slack
        )
        return self._arrived

    def _in_turn(self, mission: Any, pose: Pose) -> Goal:
        is_list = not isinstance(mission, Goal) and not np.isscalar(mission[0])
        places = mission if is_list else [mission]
        if len(places) > MAX_GOALS:
            raise Untrusted(f"goal: over {MAX_GOALS:,} goals; give a Path, or fewer")
        last = _as_goal(places[-1])
        if self._identify(len(places), last):
            self.index = 0
        goal = _as_goal(places[self.index]) if is_list else last
        while self.index < len(places) - 1 and _reached(goal, pose, 0.0, 0.0):
            self.index, self.is_new = self.index + 1, True
            goal = _as_goal(places[self.index])
        self.is_last = self.index == len(places) - 1
        return goal

    def _along(self, path: Path, pose: Pose, obstacles_m: Array, radius_m: float) -> Goal:
        before_m = self._path_m[self._progress :] if self._path else np.empty((0, 2))
        if path is not self._path:
            self._path_m = _evenly_spaced(path)
        x, y = self._path_m[-1]
        end = _as_goal(Goal(x, y, path.heading, path.tolerance, path.heading_tolerance, path.id))
        is_new, ahead = self._identify("path", end), round(max(1.0, 3 * radius_m) / _PATH_SPACING_M)
        if path is not self._path:
            self._progress = _rejoin(self._path_m, pose, None if is_new else len(before_m))
        self._path = path
        near_m = self._path_m[self._progress : self._progress + 3 * ahead]
        self._progress += int(np.hypot(*(near_m - pose[:2]).T).argmin())

        places_m = floats(self._path_m[self._progress + ahead : self._progress + 8 * ahead])
        nearby_m = within(obstacles_m, pose[:2], 10 * ahead * _PATH_SPACING_M)
        room_m = clearances(nearby_m, places_m)
        free = np.flatnonzero(room_m > radius_m + 0.05)
        self.is_last = len(free) == 0 and self._progress + 8 * ahead >= len(self._path_m)
        if self.is_last:
            return end
        return Goal(*places_m[free[0] if len(free) else room_m.argmax()].tolist())

    def _identify(self, kind: Any, end: Goal) -> bool:
        """Note this step's mission; true if it is a new one."""
        self.is_new = True
        if self._identity is not None:
            last_kind, last = self._identity
            moved_m = math.hypot(end.x - last.x, end.y - last.y)
            jumped = end.id is None and moved_m > _NEW_GOAL_JUMP_M
            self.is_new = jumped or (kind, end.id, end.tolerance) != (
                last_kind,
                last.id,
                last.tolerance,
            )
        self._identity = (kind, end)
        self._arrived &= not self.is_new
        return self.is_new


def _as_goal(place: Any) -> Goal:
    if isinstance(place, Goal):
        heading = None if place.heading is None else float(place.heading)
        goal = replace(
            place,
            x=float(place.x),
            y=float(place.y),
            heading=heading,
            tolerance=float(place.tolerance),
            heading_tolerance=float(place.heading_tolerance),
        )
    elif len(place) in (2, 3):
        goal = Goal(*map(float, place))
    else:
        raise ValueError(place)
    if not abs(goal.x) + abs(goal.y) + abs(goal.heading or 0.0) < 1e8:
        raise Untrusted("goal: is not finite")
    if not (
        FINEST_TOLERANCE <= goal.tolerance < 1e8 and goal.heading_tolerance >= FINEST_TOLERANCE
    ):
        raise Untrusted(f"goal: a tolerance is under {FINEST_TOLERANCE} or not finite; raise it")
    return goal


def _reached(goal: Goal, pose: Pose, slack_m: float, slack_rad: float) -> bool:
    if math.hypot(goal.x - pose[0], goal.y - pose[1]) > goal.tolerance + min(
        slack_m, goal.tolerance
    ):
        return False
    if goal.heading is None:
        return True
    return abs(wrap_angle(goal.heading - pose[2])) <= goal.heading_tolerance + slack_rad


def _evenly_spaced(path: Path) -> Array:
    points_m = floats(path.points)[:, [0, 1]]
    along_m = np.cumsum(np.hypot(*np.diff(points_m, axis=0, prepend=points_m[:1]).T))
    if not along_m[-1] <= MAX_PATH_M:
        raise Untrusted(f"goal: the path is not finite, or is over {MAX_PATH_M:,} m long")
    at_m = np.linspace(0, along_m[-1], math.ceil(along_m[-1] / _PATH_SPACING_M) + 1)
    return np.column_stack([np.interp(at_m, along_m, column) for column in points_m.T])


def _rejoin(path_m: Array, pose: Pose, points_left: int | None) -> int:
    """Where the robot is on a path. If twice, then as far from the end as it was before."""
    distances_m = np.hypot(*(path_m - pose[:2]).T)
    near = np.flatnonzero(distances_m < distances_m.min() + 0.5)
    if points_left is None:
        return int(near[0])
    return int(near[np.abs(len(path_m) - near - points_left).argmin()])
