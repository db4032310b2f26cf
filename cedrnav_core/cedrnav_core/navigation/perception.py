"""The first half of a step: from readings and a pose to the robot's state and surroundings."""

from collections.abc import Sequence

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.geometry.footprint import Footprint
from cedrnav_core.navigation.frozen_odometry import OdometryWatch
from cedrnav_core.navigation.keep_out import KeepOut
from cedrnav_core.navigation.memory.surroundings import Surroundings
from cedrnav_core.navigation.odometry import Odometry, State
from cedrnav_core.navigation.pace import pace_at_age
from cedrnav_core.navigation.views import Views, age_of
from cedrnav_core.sensing.sensors import Readings, Sensors


class Perception:
    def __init__(
        self,
        robot: Robot,
        watches: bool,
        remembers: bool,
        odometry_mount: Mount | None,
        blur_m: float,
    ) -> None:
        self._robot, self._watches, self._remembers = robot, watches, remembers
        self._odometry_mount, self._blur_m = odometry_mount, blur_m
        self.keep_out = KeepOut()
        self.reset()

    def reset(self) -> None:
        self.odometry = Odometry(
            self._robot.limits.drive(), self._robot.latency, self._odometry_mount
        )
        self.forget()

    def forget(self) -> None:
        self.views, self._watch = Views(Sensors(self._robot)), OdometryWatch()
        self.surroundings = Surroundings(self._watches, self._remembers, self._blur_m)

    def locate(
        self,
        t: float,
        pose: Sequence[float],
        velocity: Sequence[float] | None,
        pose_stamp: float | None,
    ) -> State:
        """Odometry that comes back from being frozen has jumped, however near it resumes."""
        self.odometry.tick(t)
        state = self.odometry.update(pose, velocity, age_of("pose", self.odometry.t, pose_stamp))
        was_frozen = self._watch.is_frozen
        self._watch.measured(self.odometry.measured)
        return state._replace(jumped=True) if was_frozen and not self._watch.is_frozen else state

    def look(self, readings: Readings, state: State, footprint: Footprint) -> None:
        fresh = self.views.update(state.now_s, readings, self.odometry, footprint)
        self._watch.check(fresh, state)
        borders_m = self.keep_out.borders_m(state.pose)
        self.surroundings.update(fresh, self.views.latest, footprint, state.pose, borders_m)

    @property
    def reasons_to_slow(self) -> tuple[str, ...]:
        reasons = self.odometry.allowance.cautions
        if pace_at_age(age_s := self.views.worst_age_s) < 1:
            reasons += (f"its readings get up to {age_s:.1f} s old",)
        return reasons
