"""Examples from a recorded track: each frame's goals are places that the body went on to reach."""

import numpy as np

from cedrnav_core.geometry.planar import Pose, to_local
from cedrnav_core.policy.protocol import Sight
from cedrnav_core.recordings.breaks import breaks_in
from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.body import Bulk
from cedrnav_core.visual.data.clip import Clip, Example
from cedrnav_core.visual.trajectory import ACTION_S, ACTIONS, PACE

_GOALS_AFTER_S = np.array([3.2, 5.0, 8.0, 12.0])  # at the model's pace
_JITTER_S = 0.1


class Track:
    """Poses over time, unbroken. Retiming it to the model's pace drops every stop."""

    def __init__(self, times_s: Array, poses: Array) -> None:
        kept = np.unique((times_s - times_s[0]) // _JITTER_S, return_index=True)[1]
        self.times_s = times_s[kept]
        self._x, self._y, self._yaw = *poses[kept, :2].T, np.unwrap(poses[kept, 2])
        heading, turns = (self._yaw[1:] + self._yaw[:-1]) / 2, np.diff(self._yaw)
        steps_m = np.diff(self._x) * np.cos(heading) + np.diff(self._y) * np.sin(heading)
        top_speed = np.where(steps_m < 0, PACE.v_reverse, PACE.v_max)
        paced_s = np.maximum(abs(steps_m) / top_speed, abs(turns) / PACE.w_max) + 1e-9
        self._paced_s, self._travel_m = np.cumsum([0, *paced_s]), np.cumsum([0, *steps_m])

    def pose_at(self, t: float) -> Pose:
        x, y, yaw = (float(np.interp(t, self.times_s, a)) for a in (self._x, self._y, self._yaw))
        return x, y, yaw

    def clip(self, frames: list[Sight], bulk: Bulk) -> Clip:
        examples = []
        for index, frame in enumerate(frames):
            now_s = np.interp(frame.taken_s, self.times_s, self._paced_s)
            steps_s = now_s + ACTION_S * np.arange(ACTIONS + 1)
            moved = [np.interp(steps_s, self._paced_s, a) for a in (self._travel_m, self._yaw)]
            actions = np.diff(moved).T / ACTION_S
            for goal_s in now_s + _GOALS_AFTER_S[now_s + _GOALS_AFTER_S <= self._paced_s[-1]]:
                x, y = (float(np.interp(goal_s, self._paced_s, a)) for a in (self._x, self._y))
                examples.append(Example(index, bulk, to_local(frame.pose, x, y), actions))
        return Clip(frames, examples)


def unbroken_tracks(times_s: Array, poses: Array, v_max: float, w_max: float) -> list[Track]:
    firsts = np.flatnonzero(breaks_in(times_s, poses, v_max, w_max)) + 1
    pieces = np.split(np.arange(len(times_s)), firsts)
    return [Track(times_s[rows], poses[rows]) for rows in pieces if len(rows) > 1]
