"""The correction for a risk that is out of view: turn on the spot until it is in view.

Behind the shield, the navigator's `Glance` does this for every source of commands.
"""

import math

from cedrnav_core.embodiment.sensor import Sensor
from cedrnav_core.geometry.planar import Point, Pose, Twist, to_local, to_outer
from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.body import Bulk
from cedrnav_core.visual.driving.planner import Plan
from cedrnav_core.visual.space.unseen import is_unseen

_WAYPOINTS, _BESIDE_M = 2, 0.1
_AGAIN_AFTER_M = 0.5
_WELL_IN_VIEW_RAD = 0.3  # so that a key frame keeps it
_TURN_RATE = 0.9


class Look:
    def __init__(self, camera: Sensor) -> None:
        self._camera = camera
        self._target: Point | None = None
        self._looked_from = dict.fromkeys((-1, 1), (math.inf, math.inf))

    def turn(self, plan: Plan, unseen: Array, bulk: Bulk, pose: Pose) -> Twist | None:
        """A turn, if a front corner is about to enter what was never seen."""
        if self._target is None and plan.actions[0, 0] > 0.1:
            self._target = self._choose(plan, unseen, bulk, pose)
        if self._target is not None:
            place_m = to_local(pose, *self._target)
            if not self._camera_sees(place_m, _WELL_IN_VIEW_RAD):
                return 0.0, math.copysign(_TURN_RATE, place_m[1])
        self.give_up()
        return None

    def give_up(self) -> None:
        self._target = None

    def _choose(self, plan: Plan, unseen: Array, bulk: Bulk, pose: Pose) -> Point | None:
        for waypoint in plan.waypoints[:_WAYPOINTS].tolist():
            for side, last in self._looked_from.items():
                across_m = side * (bulk.width_m / 2 + _BESIDE_M)
                corner_m = to_outer(tuple(waypoint), bulk.length_m / 2, across_m)
                is_due = math.dist(last, pose[:2]) > _AGAIN_AFTER_M
                if is_due and is_unseen(unseen, *corner_m) and not self._camera_sees(corner_m, 0):
                    self._looked_from[side] = pose[:2]
                    return to_outer(pose, *corner_m)
        return None

    def _camera_sees(self, place_m: Point, margin_rad: float) -> bool:
        camera = self._camera
        bearing = math.atan2(place_m[1] - camera.y, place_m[0] - camera.x) - camera.yaw
        return abs(bearing) < math.radians(camera.fov_deg) / 2 - margin_rad
