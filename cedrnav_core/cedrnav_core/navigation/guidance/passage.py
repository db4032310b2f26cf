"""Getting through a tight place: what to search for, and when to stop trying."""

import math

import numpy as np

from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.motion import Drive, can_reverse, stopping_pose
from cedrnav_core.geometry.points import clearances
from cedrnav_core.navigation.blur import blur_that_fits, room_beside
from cedrnav_core.navigation.goal import Goal
from cedrnav_core.navigation.guidance.hull import hull_of
from cedrnav_core.navigation.guidance.manoeuvre import Manoeuvre
from cedrnav_core.navigation.guidance.route import Bulk
from cedrnav_core.navigation.guidance.routes import Routes, Stretch
from cedrnav_core.navigation.guidance.search import Target, search
from cedrnav_core.navigation.memory.surroundings import Surroundings
from cedrnav_core.navigation.odometry import State
from cedrnav_core.support.compiled import Array, kernel

_STALLS_AT_ONE_PLACE = 6
_SEARCHES_BEFORE_CLOSING = 5  # noise can shut a narrow gap for a scan or two
_SEARCHES_BEFORE_LOOKING = 2


class Passage:
    def __init__(self, footprint: Footprint, drive: Drive, bulk: Bulk) -> None:
        self._footprint, self._bulk = footprint, bulk
        self._hull = hull_of(footprint, can_reverse(drive))
        self.restart()

    def restart(self) -> None:
        self.failures, self.searched_s = 0, -math.inf
        self._blur_m = self._bulk.blur_m  # that the last plan has room for
        self._stalls, self._stalled_at = 0, (math.inf, math.inf)

    def is_ahead(self, stretch: Stretch, state: State) -> bool:
        """Being briefly near something now does not count, and nor does a goal that is near it."""
        bulk = self._bulk
        braking_m = state.velocity_ahead[0] ** 2 / state.drive.decel
        is_tight = stretch.room_m < bulk.tight_m
        if stretch.ends_at_goal:
            is_tight = is_tight[: -int(0.2 / bulk.cell_m) - 1]
        last = int((bulk.radius_m + 0.4 + braking_m) / bulk.cell_m)
        return bool(is_tight[int(0.5 * bulk.radius_m / bulk.cell_m) : last].any())

    def blur_for(self, manoeuvre: Manoeuvre) -> float:
        """What a narrow gap had no room for comes back as soon as the plan is clear of it."""
        if self._blur_m == self._bulk.blur_m:
            return self._blur_m
        fitting_m = blur_that_fits(self._bulk.blur_m, manoeuvre.gap_ahead_m + self._blur_m)
        return max(self._blur_m, fitting_m)

    def attempt(
        self,
        state: State,
        goal: Goal,
        stretch: Stretch,
        surroundings: Surroundings,
        routes: Routes,
        stalled: bool,
    ) -> Manoeuvre | None:
        """Search once. After too many failures, close the narrowest place to routes."""
        pose, bulk, self.searched_s = state.pose_ahead, self._bulk, state.now_s
        if math.dist(pose[:2], self._stalled_at) > bulk.radius_m:
            self._stalls, self._stalled_at = 0, pose[:2]
        self._stalls += stalled

        end = _end_of_passage(stretch.room_m, bulk)
        first = min(int(0.5 * bulk.radius_m / bulk.cell_m), end)
        narrowest = first + int(stretch.room_m[first : end + 1].argmin())
        widest_m = _widest_at(stretch.places_m, narrowest, stretch.nearby_m, bulk)
        room_m = widest_m - (bulk.half_width_m - bulk.blur_m)  # to each side of the body
        to_narrowest_m = math.dist(pose[:2], stretch.places_m[narrowest])
        target = self._target(goal, stretch, end, narrowest, to_narrowest_m, room_m >= 0)
        if bulk.blur_m:
            room_m = min(room_m, room_beside(self._footprint, pose, stretch.nearby_m))
            self._blur_m = blur_that_fits(bulk.blur_m, room_m)
        if target is not None and self._stalls <= _STALLS_AT_ONE_PLACE:
            points_m = stretch.nearby_m
            if self._stalls > 1:  # the shield may be keeping it out of unseen space
                points_m = np.concatenate(
                    [points_m, surroundings.unseen_m(pose, bulk.radius_m + 0.15)]
                )
            start, retry = (
                stopping_pose(state.drive, pose, state.velocity_ahead),
                self._stalls + self.failures,
            )
            plan = search(
                points_m,
                stretch.places_m[: end + 1],
                start,
                target,
                self._hull,
                bulk,
                retry,
                self._blur_m,
            )
            if len(plan):
                self.failures = 0
                return Manoeuvre(plan)
        self.failures += 1
        if self.failures >= _SEARCHES_BEFORE_CLOSING:
            routes.close(stretch.places_m[narrowest], stretch.room_m[narrowest], state.now_s)
            self.failures = self._stalls = 0
        return None

    def _target(
        self,
        goal: Goal,
        stretch: Stretch,
        end: int,
        narrowest: int,
        to_narrowest_m: float,
        fits: bool,
    ) -> Target | None:
        bulk, places_m, middle_y_m = self._bulk, stretch.places_m, self._hull.middle_y_m
        if self.failures == _SEARCHES_BEFORE_LOOKING and to_narrowest_m > bulk.radius_m + 0.45:
            # Just before the gap and facing it, both its sides show, and ghosts are cleared.
            before = max(narrowest - int((bulk.radius_m + 0.2) / bulk.cell_m), 0)
            (x, y), (gap_x, gap_y) = places_m[[before, narrowest]].tolist()
            return Target((x, y), 0.1, math.atan2(gap_y - y, gap_x - x), 0.3, middle_y_m)
        if stretch.ends_at_goal and end == len(places_m) - 1:
            tolerance_m = max(0.7 * goal.tolerance, self._hull.resolution_m)
            tolerance_rad = (
                math.pi if goal.heading is None else max(0.7 * goal.heading_tolerance, 0.05)
            )
            return Target((goal.x, goal.y), tolerance_m, goal.heading or 0.0, tolerance_rad, 0.0)
        if not fits:
            return None  # a search would take long to fail
        x, y = places_m[end].tolist()
        return Target((x, y), 0.1 + 0.2 * bulk.radius_m, 0.0, math.pi, middle_y_m)


@kernel
def _widest_at(places_m: Array, index: int, nearby_m: Array, bulk: Bulk) -> float:
    """The best clearance across the route at one place."""
    after, before = min(index + 2, len(places_m) - 1), max(index - 2, 0)
    across_rad = math.atan2(
        places_m[after, 0] - places_m[before, 0], places_m[before, 1] - places_m[after, 1]
    )
    line_m = np.empty((41, 2))
    for k in range(len(line_m)):
        offset_m = bulk.half_width_m * (k / 40 - 0.5)
        line_m[k, 0] = places_m[index, 0] + offset_m * math.cos(across_rad)
        line_m[k, 1] = places_m[index, 1] + offset_m * math.sin(across_rad)
    return clearances(nearby_m, line_m).max()


@kernel
def _end_of_passage(room_m: Array, bulk: Bulk) -> int:
    """The first place a body's length on, and past anything tight, with room to turn."""
    clear_run, needed = 0, int((0.2 + 0.3 * bulk.radius_m) / bulk.cell_m) + 1
    nearest = int((0.6 + 2 * bulk.radius_m) / bulk.cell_m)
    last = min(len(room_m) - 1, int((2.0 + 3 * bulk.radius_m) / bulk.cell_m))
    for k in range(last):
        clear_run = clear_run + 1 if room_m[k] > bulk.tight_m + 0.05 else 0
        if k >= nearest and clear_run >= needed:
            return k
    return last
