"""Everything known about the robot's surroundings, in the odometry frame."""

import math

import numpy as np

from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.planar import Pose, points_to_outer
from cedrnav_core.geometry.points import NO_POINTS, are_inside
from cedrnav_core.navigation.memory.centre import TurningCentre
from cedrnav_core.navigation.memory.holes import Holes
from cedrnav_core.navigation.memory.movers import MoverTracker
from cedrnav_core.navigation.memory.obstacles import ObstacleMemory
from cedrnav_core.navigation.memory.seen_space import SeenSpace
from cedrnav_core.navigation.views import View
from cedrnav_core.support.compiled import Array

_WARY_FOR_S = 8.0


class Surroundings:
    """The shield needs `watches` (movers and unseen space); guidance needs `remembers`."""

    def __init__(self, watches: bool, remembers: bool, blur_m: float) -> None:
        self.blur_m = blur_m  # how much nearer a surface may be than any point that is known
        self._memory = ObstacleMemory() if remembers else None
        self._tracker, self.centre = MoverTracker(), TurningCentre()
        self._holes: dict[str, Holes] = {}
        self._watches = watches
        self._seen: SeenSpace | None = None
        self._radius_m = 0.0
        self._yaws: tuple[float, float] | None = None  # of the first view, and of the last
        self._borders_m = NO_POINTS
        self.obstacles_m = NO_POINTS  # all that is in view or remembered

    def update(
        self,
        fresh: list[View],
        latest: dict[str, View],
        footprint: Footprint,
        pose: Pose,
        borders_m: Array,
    ) -> None:
        """`borders_m` are those of keep-out zones."""
        for view in fresh if self._watches or self._memory else []:
            self._take_in(view, footprint.turning_radius_m + self.blur_m)
        self._borders_m = borders_m
        parts = [points_to_outer(view.pose, view.sweep.points_m) for view in latest.values()]
        parts += [self._memory.points_m] if self._memory else []
        seen_m = parts[0] if len(parts) == 1 else np.concatenate(parts)
        # What the body now stands on has gone: it was someone's legs, or a stray return.
        if (inside := are_inside(seen_m, footprint, pose)).any():
            seen_m = seen_m[~inside]
            if self._memory:
                self._memory.forget_under(footprint, pose)
        self.obstacles_m = self._with_borders(seen_m)

    def assume_room_to_start(self, pose: Pose) -> None:
        if self._seen:
            self._seen.assume_clear(pose, self._radius_m)

    def doubt(self, now_s: float, pose: Pose) -> None:
        """Drop what has not been seen lately, except close by, so that the robot looks again."""
        if self._memory:
            self._memory.forget_stale(now_s - 5, pose[:2], self._radius_m + 1.0)
        if self._seen:  # or it would vouch for places whose obstacles are forgotten
            self._seen.forget_beyond(pose, self._radius_m + 0.9)

    @property
    def remembered_m(self) -> Array:
        """What stands still, in view or not."""
        return self._with_borders(self._memory.static_m if self._memory else NO_POINTS)

    def movers(self, at_s: float) -> Array:
        """Rows of x, y, vx, vy."""
        return self._tracker.points(at_s)

    def expects_people(self, now_s: float) -> bool:
        return now_s - self._tracker.last_met_s < _WARY_FOR_S

    def unseen_m(self, pose: Pose, reach_m: float) -> Array:
        return self._seen.frontier(pose, reach_m) if self._seen else NO_POINTS

    def _take_in(self, view: View, radius_m: float) -> None:
        holes = self._holes[view.sensor] = self._holes.get(view.sensor) or Holes()
        was_gappy, trusted = holes.is_gappy, holes.without_them(view)
        self.centre.learn(view)
        first_yaw, last_yaw = self._yaws or (view.pose[2], view.pose[2])
        self._yaws = (first_yaw, view.pose[2])
        dx_m, dy_m = self.centre.slip_m(last_yaw, view.pose[2])
        if self._watches:
            if holes.is_gappy and not was_gappy:
                self._seen = None  # it took holes for open space
            if self._seen is None or radius_m > self._radius_m:  # or the body has grown
                self._seen = self._seen or SeenSpace(view, radius_m)
                self._seen.assume_clear(view.pose, radius_m)
            self._seen.slip_m = self.centre.slip_m(*self._yaws)
            self._seen.update(trusted, radius_m)
        self._radius_m = radius_m
        is_static = self._tracker.update(trusted)
        if self._memory:
            if dx_m or dy_m:
                self._memory.shift(-dx_m, -dy_m)
            blind_m = view.sweep.blind_m + math.hypot(*view.sweep.origin_m[:2])
            self._memory.update(
                view,
                is_static,
                max(radius_m, blind_m) + 0.5,
                self.expects_people(view.taken_s),
                self._tracker.points(view.taken_s),
            )

    def _with_borders(self, points_m: Array) -> Array:
        return np.concatenate([points_m, self._borders_m]) if len(self._borders_m) else points_m
