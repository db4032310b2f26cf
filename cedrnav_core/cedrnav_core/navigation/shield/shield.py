"""The shield as the navigator uses it: from what is known and wished, to what may be sent."""

import math
from collections import deque

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S, speed_to_stop_within
from cedrnav_core.geometry.planar import Pose, Twist, points_to_local, relative
from cedrnav_core.geometry.points import near_body, within
from cedrnav_core.navigation.memory.surroundings import Surroundings
from cedrnav_core.navigation.odometry import State
from cedrnav_core.navigation.shield.course import sure_decel
from cedrnav_core.navigation.shield.guard import Hazards, Timing, guard, reach_of
from cedrnav_core.support.compiled import Array

MARGIN_M = 0.03
TIGHT_MARGIN_M = 0.017  # in planned manoeuvres, which are slow
_CLOSE_CALLS_KEPT_S = 1.0
_BLIND_SWING_M_PER_S = 0.4
_BLIND_STOP_M = 0.25


class Shield:
    def __init__(self, robot: Robot) -> None:
        self._blur_m = 0.0  # as for the last command
        self._view_deg = sum(sensor.fov_deg for sensor in robot.sensors)
        self._range_m = max(
            sensor.range_max - math.hypot(sensor.x, sensor.y) for sensor in robot.sensors
        )
        self._close_calls: deque[tuple[float, Array]] = deque(maxlen=64)

    def permit(
        self,
        wish: Twist,
        state: State,
        footprint: Footprint,
        surroundings: Surroundings,
        movers: Array,
        tight: bool,
        blur_m: float,
    ) -> Twist:
        """`blur_m` widens every margin."""
        self._blur_m = blur_m
        wish = self._within_sight(wish, state, footprint, surroundings.expects_people(state.now_s))
        hold_s = max(state.step_s, CONTROL_PERIOD_S) + state.allowance.doubt_s
        margin_m = TIGHT_MARGIN_M if tight else MARGIN_M
        return self._guard(wish, state, footprint, surroundings, movers, hold_s, margin_m)

    def still_permits(
        self, state: State, footprint: Footprint, surroundings: Surroundings, movers: Array
    ) -> bool:
        """Whether the last command may run until the next. A smaller margin keeps noise out."""
        hold_s, unchanged = max(CONTROL_PERIOD_S - state.step_s, 0.02), state._replace(step_s=0.0)
        margin_m = TIGHT_MARGIN_M / 2
        safe = self._guard(
            state.last_command, unchanged, footprint, surroundings, movers, hold_s, margin_m
        )
        return safe == state.last_command

    def _guard(
        self,
        wish: Twist,
        state: State,
        footprint: Footprint,
        surroundings: Surroundings,
        movers: Array,
        hold_s: float,
        margin_m: float,
    ) -> Twist:
        pose, margin_m = state.pose_ahead, margin_m + self._blur_m
        timing = Timing(
            state.last_command,
            state.velocity_ahead,
            relative(pose, state.pose),
            state.velocity,
            state.allowance.ramp,
            state.step_s,
            hold_s,
        )
        reach_m = reach_of(state.drive, footprint, timing) + margin_m
        obstacles_m = self._with_close_calls(
            within(surroundings.obstacles_m, pose[:2], reach_m), state, footprint
        )
        unseen_m = surroundings.unseen_m(pose, min(reach_m, footprint.turning_radius_m + 1.0))
        hazards = Hazards(
            points_to_local(pose, obstacles_m),
            points_to_local(pose, unseen_m),
            self._blur_m,
            _movers_to_local(pose, movers),
            surroundings.centre.ahead_m,
            state.allowance.overturn,
        )
        return guard(state.drive, footprint, timing, hazards, wish, margin_m)

    def _with_close_calls(self, points_m: Array, state: State, footprint: Footprint) -> Array:
        """Points within the margin count for a while, or each lucky scan would let it inch on."""
        while self._close_calls and self._close_calls[0][0] < state.now_s - _CLOSE_CALLS_KEPT_S:
            self._close_calls.popleft()
        earlier = [points for _, points in self._close_calls]
        within_m = TIGHT_MARGIN_M + self._blur_m + 0.003
        close_m = near_body(points_m, footprint, state.pose_ahead, within_m)
        if len(close_m):
            self._close_calls.append((state.now_s, close_m))
        return np.concatenate([points_m, *earlier]) if earlier else points_m

    def _within_sight(
        self, wish: Twist, state: State, footprint: Footprint, among_people: bool
    ) -> Twist:
        """Slow enough to stop for what comes into range, or for people who come up unseen."""
        room_m = max(self._range_m - footprint.turning_radius_m, _BLIND_STOP_M)
        reaction_s, decel = CONTROL_PERIOD_S + state.ahead_s - state.now_s, state.drive.decel
        fastest = speed_to_stop_within(room_m, reaction_s, sure_decel(state.drive))
        if among_people and self._view_deg < 180:
            fastest = min(fastest, speed_to_stop_within(_BLIND_STOP_M, reaction_s, decel))
        share = fastest / max(abs(wish[0]), fastest)
        if among_people and self._view_deg < 350:
            swing = abs(wish[1]) * (footprint.turning_radius_m - footprint.rounding_m)
            share = min(share, _BLIND_SWING_M_PER_S / max(swing, -wish[0], _BLIND_SWING_M_PER_S))
        return share * wish[0], share * wish[1]


def _movers_to_local(pose: Pose, movers: Array) -> Array:
    if len(movers) == 0:
        return movers
    velocities = points_to_local((0.0, 0.0, pose[2]), movers[:, 2:].copy())
    return np.hstack([points_to_local(pose, movers), velocities])
