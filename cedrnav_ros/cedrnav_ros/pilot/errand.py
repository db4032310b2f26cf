"""A goal, several, or a path, in the frame that its sender chose."""

import math
import time
import uuid
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.task import Future

from cedrnav_core import Goal, InputError, Path
from cedrnav_core.navigation.goal import Mission
from cedrnav_core.navigation.itinerary import MAX_GOALS
from cedrnav_core.sensing.messages import matrix_of
from cedrnav_core.sensing.readings import Untrusted
from cedrnav_msgs.msg import Status
from cedrnav_ros.pilot.frames import Frames
from cedrnav_ros.pilot.settings import Settings
from cedrnav_ros.spatial import matrix_of_pose, pose_of_matrix

CANCELLED = "cancelled"
_FARTHEST_M = 1e7  # room for UTM coordinates


class Progress(NamedTuple):
    status: Status
    pose: PoseStamped  # of the robot, in the errand's frame
    speed: float
    elapsed_s: float
    poses_left: int


class Errand:
    """It empties `poses`: rclpy keeps each request for 15 minutes, and Nav2 sends one a second."""

    def __init__(
        self,
        poses: list[PoseStamped],
        frame: str = "",
        as_path: bool = False,
        use_heading: bool = True,
        tolerance_m: float = 0.0,
    ) -> None:
        self.outcome = Future()  # becomes (state, reason)
        self.on_progress: Callable[[Progress], None] = lambda progress: None
        self._frames = {
            name.lstrip("/") for name in (frame, *(p.header.frame_id for p in poses)) if name
        }
        positions = [pose.pose.position for pose in poses]
        self._given = np.array([(p.x, p.y, p.z, 1.0) for p in positions])
        self._last = poses[-1].pose if poses else None
        poses.clear()
        self._as_path, self._use_heading = as_path, use_heading
        self._tolerance_m, self._id, self._started_s = tolerance_m, uuid.uuid4(), time.monotonic()

    def place(self, frames: Frames, settings: Settings) -> None:
        if self._last is None or (len(self._given) > MAX_GOALS and not self._as_path):
            raise InputError(f"it has {len(self._given)} poses; give 1 to {MAX_GOALS:,}")
        if len(self._frames) != 1:
            raise InputError(f"its frames are {sorted(self._frames)}; set one frame_id throughout")
        self._facing = matrix_of(self._last.position, self._last.orientation)[:, 0]
        if not (np.abs(self._given).max() <= _FARTHEST_M and np.isfinite(self._facing).all()):
            raise InputError(f"a pose is not finite, or is over {_FARTHEST_M:,.0f} m away")
        tolerance_m = self._tolerance_m or settings.goal_tolerance
        if not 0.01 <= tolerance_m + 1e-9 <= 100:  # as a float32, 0.01 is a little less
            raise InputError(f"its tolerance is {tolerance_m:g}; give 0.01 to 100 m")
        self._tolerances = (max(tolerance_m, 0.01), settings.heading_tolerance)
        self._use_heading &= settings.heading_tolerance < math.pi
        (self._frame,) = self._frames
        self._follows = self._frame == settings.map_frame
        self._level_from_frame = frames.level_from(self._frame)
        self._move()

    def mission(self, frames: Frames) -> Mission:
        if self._follows:
            before, self._level_from_frame = self._level_from_frame, frames.level_from(self._frame)
            if not np.array_equal(before, self._level_from_frame):
                self._move()
        return self._mission

    def report(self, status: Status, frames: Frames, goal_index: int) -> None:
        try:
            pose, velocity, _ = frames.state()
        except Untrusted:
            return
        places_m = self._places_m
        nearest = int(np.hypot(*(places_m - pose[:2]).T).argmin())
        index = nearest if self._as_path else min(goal_index, len(places_m) - 1)
        legs_m = np.diff(places_m[index:], axis=0, prepend=[pose[:2]])
        status.distance_remaining, status.goal_index = float(np.hypot(*legs_m.T).sum()), index
        placed = PoseStamped(
            pose=pose_of_matrix(np.linalg.solve(self._level_from_frame, matrix_of_pose(*pose)))
        )
        placed.header.stamp, placed.header.frame_id = status.header.stamp, self._frame
        speed, elapsed_s = abs(velocity[0]) if velocity else 0.0, time.monotonic() - self._started_s
        self.on_progress(Progress(status, placed, speed, elapsed_s, len(places_m) - index))

    def finish(self, state: str, reason: str) -> None:
        self.outcome.set_result((state, reason))

    def _move(self) -> None:
        """Into the level frame. The core and the recorder work once for each new mission object."""
        self._places_m = self._given @ self._level_from_frame[:2].T
        x, y, *_ = self._level_from_frame @ self._facing
        heading = math.atan2(y, x) if self._use_heading else None
        self._mission: Mission
        if self._as_path:  # with no id, a replanned path to the same place is the same mission
            self._mission = Path(self._places_m, heading, *self._tolerances)
        else:
            *on_the_way, last = self._places_m.tolist()
            self._mission = (
                *(Goal(x, y, tolerance=self._tolerances[0]) for x, y in on_the_way),
                Goal(last[0], last[1], heading, *self._tolerances, id=self._id),
            )
