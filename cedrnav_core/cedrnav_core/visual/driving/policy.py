"""A visual model as a `Policy`: it keeps the history, and turns plans into commands."""

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np
import torch

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.geometry.planar import Twist
from cedrnav_core.policy.protocol import Observation, Sight
from cedrnav_core.sensing.readings import Depth, Untrusted
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError
from cedrnav_core.visual.body import AVERAGE, bulk_of, camera_of
from cedrnav_core.visual.driving.planner import RISK_THRESHOLD_M, Pictures, Plan, Planner
from cedrnav_core.visual.history import COLOUR_FRAMES, FUSED_FRAMES, is_key_frame
from cedrnav_core.visual.model.backbones import backbones
from cedrnav_core.visual.model.store import Model
from cedrnav_core.visual.space.relief import Relief, fuse, relief_of
from cedrnav_core.visual.space.risk import MAX_CLEARANCE_M
from cedrnav_core.visual.trajectory import ACTION_S, PACE

_MAX_COLOUR_PIXELS = 16_000_000
_IMMINENT = 3  # waypoints. With contact that near and no feasible bin, it turns on the spot.


@dataclass(frozen=True)
class Settings:
    correction: bool = True
    risk_threshold_m: float = RISK_THRESHOLD_M  # from the body's side, not its centre
    pictures: bool = True  # without them the backbones do not run, and the outline alone drives

    def __post_init__(self) -> None:
        if not 0 <= self.risk_threshold_m <= MAX_CLEARANCE_M:
            raise InputError(
                f"--risk-threshold: is {self.risk_threshold_m:g}; give 0 to {MAX_CLEARANCE_M} m"
            )


class VisualPolicy:
    """With `is_given_memory`, outlines come from the navigator's memory, which follows movers."""

    def __init__(
        self, model: Model, robot: Robot, settings: Settings, is_given_memory: bool
    ) -> None:
        self._model, self._settings, self._is_given_memory = model, settings, is_given_memory
        self._camera, sensor = camera_of(robot)
        self._mount, self._drive = sensor.mount, robot.limits.drive()
        self.fit(robot)
        self.forget()

    def fit(self, robot: Robot) -> None:
        self._bulk = bulk_of(robot) if self._model.recipe.geometry else AVERAGE

    def forget(self) -> None:
        self._key_frame: Sight | None = None
        self._reliefs: deque[Relief] = deque(maxlen=FUSED_FRAMES)
        self._colours: deque[torch.Tensor] = deque(maxlen=COLOUR_FRAMES)
        self.plan: Plan | None = None  # the latest

    def act(self, observation: Observation) -> Twist:
        planner = self.look(observation)
        v, w = observation.velocity
        turning = math.copysign(1, w) if abs(w) > 0.2 and abs(v) < 0.2 else 0.0
        self.plan = planner.plan(observation.goal_m, self._settings.risk_threshold_m, turning)
        return self._follow(self.plan)

    def look(self, observation: Observation) -> Planner:
        sight = (observation.sights or {}).get(self._camera)
        if sight is None or not isinstance(sight.reading, Depth):
            raise Untrusted(f"{self._camera}: a visual policy needs a Depth with its colour")
        depth = replace(sight.reading, mount=Mount(*(sight.reading.mount or self._mount)))
        is_key = is_key_frame(sight, self._key_frame)
        pictures = self._pictures(depth, is_key) if self._settings.pictures else None
        obstacles_m = observation.points_m
        if not self._is_given_memory:
            relief = relief_of(depth, depth.mount or self._mount, sight.pose)
            obstacles_m = fuse([*self._reliefs, relief], observation.pose).obstacles_m(self._bulk)
            if is_key:
                self._reliefs.append(relief)
        if is_key:
            self._key_frame = sight
        return Planner(self._model, pictures, obstacles_m, self._bulk)

    def _pictures(self, depth: Depth, is_key: bool) -> Pictures:
        frozen, colour = backbones(self._model.recipe.eyes), self._colour_of(depth)
        if is_key:
            copies = 1 if self._colours else COLOUR_FRAMES
            self._colours.extend([frozen.colour_tokens([colour])] * copies)
        return torch.cat(list(self._colours), dim=1), frozen.depth_tokens([depth])

    def _colour_of(self, depth: Depth) -> Array:
        image = depth.colour
        is_rgb = (
            isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,)
        )
        if not (is_rgb and 0 < np.asarray(image).size <= 3 * _MAX_COLOUR_PIXELS):
            raise Untrusted(
                f"{self._camera}: give its colour as an 8-bit array (rows, columns, 3) "
                f"of up to {_MAX_COLOUR_PIXELS:,} pixels"
            )
        return np.asarray(image)

    def _follow(self, plan: Plan) -> Twist:
        v, w = plan.actions[0].tolist()
        if self._settings.correction and plan.at_risk:
            if plan.yaw_rad is not None:
                v, w = v * math.cos(2 * plan.yaw_rad), w + plan.yaw_rad / ACTION_S
            elif v > 0.1 and plan.clearances_m[:_IMMINENT].min() < 0.02:
                v, w = 0.0, math.copysign(max(abs(w), PACE.w_max / 2), w)
            else:
                v *= 0.6
        # Slowing both alike keeps to the path.
        limit = self._drive.v_max if v >= 0 else self._drive.v_reverse or math.inf
        slowing = max(1.0, abs(v) / limit, abs(w) / self._drive.w_max)
        return v / slowing, w / slowing
