"""The robot's own state, from what the caller reports and the commands still on their way."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S, Drive, approach, follow
from cedrnav_core.geometry.planar import Pose, Twist, along_arc, relative, wrap_angle
from cedrnav_core.geometry.rotation import rotation_of_angles, rotation_of_quaternion
from cedrnav_core.navigation.response.allowance import Allowance, allowance_for
from cedrnav_core.navigation.response.estimate import MOST_EXTRA_DELAY_S, Estimator
from cedrnav_core.sensing.readings import Untrusted

_HISTORY_S = 1.5
_LONGEST_STEP_S = 1.0
_SHORTEST_DIFFERENCE_S = 0.08


class State(NamedTuple):
    now_s: float  # on a clock of our own, which never runs back
    step_s: float  # since the last command
    pose: Pose
    velocity: Twist
    pose_ahead: Pose  # when the next command takes effect
    velocity_ahead: Twist
    last_command: Twist
    jumped: bool  # the pose is too far from the last one for the robot to have driven there
    allowance: Allowance

    @property
    def drive(self) -> Drive:
        return self.allowance.drive

    @property
    def ahead_s(self) -> float:
        """When the next command takes effect."""
        return self.now_s + self.allowance.delay_s + self.allowance.lag_s


class Odometry:
    def __init__(self, drive: Drive, latency_s: float, mount: Mount | None) -> None:
        self._drive, self._latency_s, self._mount = drive, latency_s, mount
        self.t = math.inf  # the caller's clock
        self._now_s = self._sent_s = 0.0
        self._newest = (0.0, (0.0, 0.0, 0.0))
        self._poses: deque[tuple[float, Pose]] = deque()
        self._commands: deque[tuple[float, Twist]] = deque()
        self.measured: Pose = (0.0, 0.0, 0.0)  # the last pose, as it was given
        self.estimator = Estimator(drive, latency_s)
        self.allowance = allowance_for(drive, latency_s, self.estimator.response)

    def tick(self, given_t: float) -> None:
        """Advance the clock. When the caller's runs back, ours goes on by one usual step."""
        (t,) = _numbers([given_t], (1,), math.inf, "t: give a finite time in seconds")
        self._now_s += CONTROL_PERIOD_S if t < self.t else min(t - self.t, 1e6)
        self.t = t

    def update(
        self,
        given_pose: Sequence[float],
        given_velocity: Sequence[float] | None,
        age_s: float = 0.0,
    ) -> State:
        """`age_s` is how long ago the pose and velocity were measured."""
        measured, now_s = planar_pose(given_pose, self._mount), self._now_s
        velocity, jumped = _twist(given_velocity), self._has_jumped(measured, now_s - age_s)
        self.measured, oldest_s = measured, now_s - self._latency_s - MOST_EXTRA_DELAY_S
        while len(self._commands) > 1 and self._commands[1][0] <= oldest_s:
            self._commands.popleft()
        if velocity == (0.0, 0.0):  # some odometry never fills in its twist
            velocity = self._velocity_from_poses(
                measured, now_s - age_s, given_velocity is not None
            )
        self._poses.append((now_s - age_s, measured))
        pose = along_arc(measured, velocity[0] * age_s, velocity[1] * age_s)
        self._newest = (now_s, pose)
        if not self._commands or now_s - self._commands[-1][0] > _LONGEST_STEP_S:
            self._commands = deque([(now_s - self._latency_s - 1e-6, velocity)])
            self.estimator.restart(now_s, velocity)

        response = self.estimator.response
        self.estimator.measured(now_s, age_s, measured, velocity)
        if self.estimator.response != response:
            self.allowance = allowance_for(self._drive, self._latency_s, self.estimator.response)
        ahead = self._after_pending_commands(pose, velocity)
        step_s = min(now_s - self._sent_s, _LONGEST_STEP_S) if self._sent_s else CONTROL_PERIOD_S
        last_command = self._commands[-1][1]
        return State(now_s, step_s, pose, velocity, *ahead, last_command, jumped, self.allowance)

    def sent(self, command: Twist) -> None:
        if self._commands and self._commands[-1][0] == self._now_s:
            self._commands.pop()
        self._commands.append((self._now_s, command))
        self._sent_s = self._now_s
        self.estimator.sent(self._now_s, command)

    def pose_before(self, age_s: float) -> Pose:
        """Where the robot was when a reading of this age was taken."""
        later_s, later = self._newest
        if age_s == 0:
            return later
        at_s = later_s - age_s
        for earlier_s, earlier in reversed(self._poses):
            if earlier_s <= at_s:
                share = (at_s - earlier_s) / (later_s - earlier_s) if later_s > earlier_s else 0.0
                x, y = (a + share * (b - a) for a, b in zip(earlier[:2], later[:2], strict=True))
                return x, y, earlier[2] + share * wrap_angle(later[2] - earlier[2])
            later_s, later = earlier_s, earlier
        return later

    def _after_pending_commands(self, pose: Pose, velocity: Twist) -> tuple[Pose, Twist]:
        drive, _, delay_s, lag_s = self.allowance[:4]
        from_s = self._now_s - delay_s
        if lag_s:  # a point this far ahead of a lagging base follows commands as if without lag
            pose = along_arc(pose, velocity[0] * lag_s, velocity[1] * lag_s)
            velocity = self.estimator.ramp_velocity(from_s)
        ends_s = [*(sent_s for sent_s, _ in self._commands), self._now_s][1:]
        for (_, command), end_s in zip(self._commands, ends_s, strict=True):
            if end_s > from_s + 1e-9:
                pose, velocity = follow(drive, pose, velocity, command, end_s - from_s)
                from_s = end_s
        return pose, velocity

    def _has_jumped(self, pose: Pose, at_s: float) -> bool:
        """Also drops the poses that this one replaces, or that are too old to use."""
        last_s, last = self._poses[-1] if self._poses else (at_s, pose)
        (dx, dy, turn), slack_s = relative(last, pose), 2 * abs(at_s - last_s) + 0.2
        jumped = (
            math.hypot(dx, dy) > self._drive.v_max * slack_s + 0.3
            or abs(turn) > self._drive.w_max * slack_s + 0.3
        )
        if jumped or at_s - last_s > _LONGEST_STEP_S:
            self._poses.clear()
        while self._poses and self._poses[-1][0] > at_s - 1e-4:
            self._poses.pop()
        while self._poses and self._poses[0][0] < at_s - _HISTORY_S:
            self._poses.popleft()
        return jumped

    def _velocity_from_poses(self, pose: Pose, at_s: float, reported_still: bool) -> Twist:
        old_enough = (p for p in reversed(self._poses) if at_s - p[0] >= _SHORTEST_DIFFERENCE_S)
        then_s, then = next(old_enough, (at_s, pose))
        if then == pose:
            return 0.0, 0.0
        span_s, (dx, dy, turn) = at_s - then_s, relative(then, pose)
        mean = (math.copysign(math.hypot(dx, dy), dx) / span_s, turn / span_s)
        if reported_still and approach(self._drive, mean, (0.0, 0.0), span_s / 2) == (0.0, 0.0):
            return 0.0, 0.0
        # The mean is half a span old. Bring it up to date only upwards, which is safe for braking.
        sent_by_s = self._now_s - self.allowance.delay_s + 1e-9
        in_force = next((c for sent_s, c in reversed(self._commands) if sent_s <= sent_by_s), mean)
        newer = approach(self.allowance.drive, mean, in_force, span_s / 2)
        return max(mean[0], newer[0], key=abs), max(mean[1], newer[1], key=abs)


def planar_pose(given: Sequence[float], mount: Mount | None) -> Pose:
    """(x, y, yaw), (x, y, z, roll, pitch, yaw) or (x, y, z, qx, qy, qz, qw), on the floor.

    With `mount`, the pose is that of a sensor in the frame where it started, as FAST-LIO gives it.
    """
    advice = "pose: give finite (x, y, yaw), or x, y, z with three angles or a quaternion"
    values = _numbers(given, (3, 6, 7), 1e8, advice)
    if len(values) == 3:
        if mount is None:
            return values[0], values[1], values[2]
        values = (values[0], values[1], 0.0, 0.0, 0.0, values[2])
    position = np.array(values[:3])
    if len(values) == 7 and abs(math.hypot(*values[3:]) - 1) > 0.05:
        raise Untrusted("pose: its quaternion does not have length 1")
    rotation = (rotation_of_angles if len(values) == 6 else rotation_of_quaternion)(*values[3:])
    if mount is not None:
        rotation = mount.rotation() @ rotation @ mount.rotation().T
        position = mount[:3] + mount.rotation() @ position - rotation @ mount[:3]
    return float(position[0]), float(position[1]), math.atan2(rotation[1, 0], rotation[0, 0])


def _twist(given: Sequence[float] | None) -> Twist:
    if given is None:
        return 0.0, 0.0
    v, w = _numbers(given, (2,), 60, "velocity: give a finite (v, w) in m/s and rad/s, or None")
    return v, w


def _numbers(
    given: Sequence[float], counts: tuple[int, ...], below: float, advice: str
) -> tuple[float, ...]:
    try:
        values = tuple(map(float, given))
    except (TypeError, ValueError, OverflowError) as error:
        raise Untrusted(advice) from error
    if len(values) not in counts or not sum(map(abs, values)) < below:
        raise Untrusted(advice)
    return values
