"""A goal, several, or a path, in the frame that its sender chose."""

import math
import time
import uuid
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.task import Future

from cedrnav_core import Goal, InputError, Path
from cedrnav_core.navigation.goal import Mission
from cedrnav_core.navigation.itinerary import MAX_GOALS
from cedrnav_core.sensing.messages import matrix_of
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_core.support.compiled import Array
from cedrnav_msgs.msg import Status
from cedrnav_ros.pilot.frames import Frames
from cedrnav_ros.pilot.settings import Settings
from cedrnav_ros.spatial import matrix_of_pose, pose_message


class Progress(NamedTuple):
    status: Status
    pose: PoseStamped  # of the robot, in the errand's frame
    speed: float
    elapsed_s: float
    poses_left: int


class Errand:
    def __init__(
        self,
        poses: Sequence[PoseStamped],
        frame: str = "",
        as_path: bool = False,
        use_heading: bool = True,
        tolerance_m: float = 0.0,
    ) -> None:
        self.outcome = Future()  # becomes (state, reason)
        self.on_progress: Callable[[Progress], None] = lambda progress: None
        self.is_cancelled: Callable[[], bool] = lambda: False
        self._poses, self._as_path, self._use_heading = poses, as_path, use_heading
        self._frames = {
            name.lstrip("/") for name in (frame, *(p.header.frame_id for p in poses)) if name
        }
        self._tolerance_m, self._id, self._started_s = tolerance_m, uuid.uuid4(), time.monotonic()

    def place(self, frames: Frames, settings: Settings) -> None:
        if not self._poses or (len(self._poses) > MAX_GOALS and not self._as_path):
            raise InputError(f"it has {len(self._poses)} poses; give 1 to {MAX_GOALS:,}")
        if len(self._frames) != 1:
            raise InputError(f"its frames are {sorted(self._frames)}; set one frame_id throughout")
        (self._frame,) = self._frames
        self._follows = self._frame == settings.map_frame
        self._level_from_frame = frames.level_from(self._frame)
        positions = [pose.pose.position for pose in self._poses]
        self._places = np.array([(p.x, p.y, p.z, 1.0) for p in positions])
        self._facing = matrix_of(positions[-1], self._poses[-1].pose.orientation)[:, 0]
        self._tolerances = (
            self._tolerance_m or settings.goal_tolerance,
            settings.heading_tolerance,
        )
        self._use_heading &= settings.heading_tolerance < math.pi
        if not (np.isfinite(self._places).all() and np.isfinite(self._facing).all()):
            raise InputError("a pose is not finite")
        if not 0.01 <= self._tolerances[0] + 1e-9 <= 100:
            raise InputError(f"its tolerance is {self._tolerances[0]:g}; give 0.01 m or more")

    def mission(self, frames: Frames) -> Mission:
        if self._follows:
            self._level_from_frame = frames.level_from(self._frame)
        places_m, (x, y, *_) = self._in_level_frame(), self._level_from_frame @ self._facing
        heading = math.atan2(y, x) if self._use_heading else None
        if self._as_path:  # with no id, a replanned path to the same place is the same mission
            return Path(places_m, heading, *self._tolerances)
        *on_the_way, last = places_m.tolist()
        return [
            *(Goal(x, y, tolerance=self._tolerances[0]) for x, y in on_the_way),
            Goal(last[0], last[1], heading, *self._tolerances, id=self._id),
        ]

    def report(self, status: Status, frames: Frames, goal_index: int) -> None:
        try:
            pose, velocity, _ = frames.state()
        except Untrusted:
            return
        places_m = self._in_level_frame()
        nearest = int(np.hypot(*(places_m - pose[:2]).T).argmin())
        index = nearest if self._as_path else min(goal_index, len(places_m) - 1)
        legs_m = np.diff(places_m[index:], axis=0, prepend=[pose[:2]])
        status.distance_remaining, status.goal_index = float(np.hypot(*legs_m.T).sum()), index
        placed = PoseStamped(
            pose=pose_message(np.linalg.solve(self._level_from_frame, matrix_of_pose(*pose)))
        )
        placed.header.stamp, placed.header.frame_id = status.header.stamp, self._frame
        speed, elapsed_s = abs(velocity[0]) if velocity else 0.0, time.monotonic() - self._started_s
        self.on_progress(Progress(status, placed, speed, elapsed_s, len(places_m) - index))

    def finish(self, state: str, reason: str) -> None:
        self.outcome.set_result((state, reason))

    def _in_level_frame(self) -> Array:
        return self._places @ self._level_from_frame[:2].T
