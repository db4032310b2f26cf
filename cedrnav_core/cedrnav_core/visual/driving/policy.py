"""A visual model as a `Policy`: it keeps the history, and turns plans into commands."""

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np
import torch

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.geometry.motion import can_reverse
from cedrnav_core.geometry.planar import Twist, clamp
from cedrnav_core.geometry.points import are_inside
from cedrnav_core.policy.protocol import Observation, Sight
from cedrnav_core.sensing.depth import MAX_PIXELS
from cedrnav_core.sensing.readings import Depth, Untrusted
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError
from cedrnav_core.visual.body import AVERAGE, bulk_of, camera_of
from cedrnav_core.visual.driving.back_out import BackOut
from cedrnav_core.visual.driving.correction import corrected, has_room
from cedrnav_core.visual.driving.detour import Detour
from cedrnav_core.visual.driving.look import Look
from cedrnav_core.visual.driving.planner import RISK_THRESHOLD_M, Pictures, Plan, Planner, Scene
from cedrnav_core.visual.history import COLOUR_FRAMES, FUSED_FRAMES, has_moved_on, is_key_frame
from cedrnav_core.visual.model.backbones import backbones
from cedrnav_core.visual.model.store import Model
from cedrnav_core.visual.space.relief import Relief, fuse, relief_of
from cedrnav_core.visual.space.risk import MAX_CLEARANCE_M
from cedrnav_core.visual.trajectory import PACE

_LONGEST_STEP_S = 0.5
_SLOW_ENOUGH_TO_LOOK = 0.15  # or it would coast on, turning, into what it means to look at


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
    """With `memory`, outlines come from the navigator's, which follows movers."""

    def __init__(
        self, model: Model, robot: Robot, settings: Settings, shield: bool, memory: bool
    ) -> None:
        self._model, self._settings = model, settings
        self._is_given_memory = memory and model.recipe.geometry  # memory depends on the body
        self._camera, self._sensor = camera_of(robot)
        self._mount, self._drive = self._sensor.mount, robot.limits.drive()
        self._reverses = can_reverse(self._drive)
        self._looks, self._detours = settings.correction and not shield, not memory
        self._backs_out = self._looks and not memory and self._reverses
        self.fit(robot)
        self.forget()

    def fit(self, robot: Robot) -> None:
        self._bulk = bulk_of(robot) if self._model.recipe.geometry else AVERAGE
        self._footprint = robot.footprint.shape()

    def forget(self) -> None:
        self._key_frame: Sight | None = None
        self._reliefs: deque[Relief] = deque(maxlen=FUSED_FRAMES)
        self._colours: deque[torch.Tensor] = deque(maxlen=COLOUR_FRAMES)
        self._depth_tokens = torch.empty(0)
        self._look, self._detour, self._back_out = Look(self._sensor), Detour(), BackOut()
        self._last_s = -math.inf
        self.plan: Plan | None = None  # the latest

    def act(self, observation: Observation) -> Twist:
        sight = (observation.sights or {}).get(self._camera)
        if sight is None or not isinstance(sight.reading, Depth):
            raise Untrusted(f"{self._camera}: a visual policy needs a Depth with its colour")
        scene, (v, w) = self._scene(sight, sight.reading, observation), observation.velocity
        step_s, goal_m = self._paced_step_s(sight.taken_s), observation.goal_m
        if self._detours:
            goal_m = self._detour.aim(
                step_s, observation.pose, goal_m, scene.obstacles_m, self._bulk
            )
        planner = Planner(self._model, scene, self._bulk, goal_m)
        turning = math.copysign(1, w) if abs(w) > 0.2 and abs(v) < 0.2 else 0.0
        self.plan = plan = planner.plan(self._settings.risk_threshold_m, turning)
        return self._within_limits(*self._follow(plan, scene, observation, step_s))

    def _paced_step_s(self, now_s: float) -> float:
        """Time passes more slowly for a slow robot, or its driving would pass for a stall."""
        step_s, self._last_s = clamp(now_s - self._last_s, 0.0, _LONGEST_STEP_S), now_s
        return step_s * min(1.0, self._drive.v_max / PACE.v_max, self._drive.w_max / PACE.w_max)

    def _follow(self, plan: Plan, scene: Scene, observation: Observation, step_s: float) -> Twist:
        around, pose = (scene.obstacles_m, self._bulk, observation.velocity), observation.pose
        if self._backs_out and (reversal := self._back_out.command(step_s, pose, *around)):
            return reversal
        if self._looks and (turn := self._look.turn(plan, scene.unseen, self._bulk, pose)):
            if abs(observation.velocity[0]) > _SLOW_ENOUGH_TO_LOOK:
                return 0.0, 0.0
            if has_room(turn, *around):
                return turn
            self._look.give_up()
        if self._settings.correction and plan.at_risk:
            return corrected(plan, *around, self._reverses)
        v, w = plan.actions[0].tolist()
        return v, w

    def _scene(self, sight: Sight, depth: Depth, observation: Observation) -> Scene:
        mount, is_key = Mount(*(depth.mount or self._mount)), is_key_frame(sight, self._key_frame)
        depth = replace(depth, mount=mount)
        pictures = self._pictures(depth, is_key) if self._settings.pictures else None
        relief = relief_of(depth, mount, sight.pose)
        seen = fuse([*self._reliefs, relief], observation.pose)
        if is_key:
            self._key_frame = sight
        # Not by time too, or a wait would push out all that it knows of the body's sides.
        if not self._reliefs or has_moved_on(self._reliefs[-1].pose, sight.pose):
            self._reliefs.append(relief)
        points_m = observation.points_m if self._is_given_memory else seen.obstacles_m(self._bulk)
        is_stray = are_inside(points_m, self._footprint, (0.0, 0.0, 0.0))  # or the robot's own
        return Scene(pictures, points_m[~is_stray], seen.unseen())

    def _pictures(self, depth: Depth, is_key: bool) -> Pictures:
        frozen, colour = backbones(self._model.recipe.eyes), self._colour_of(depth)
        if is_key:
            copies = 1 if self._colours else COLOUR_FRAMES
            self._colours.extend([frozen.colour_tokens([colour])] * copies)
        if is_key or not self._model.recipe.outline:  # an outline is current at every step
            self._depth_tokens = frozen.depth_tokens([depth])
        return torch.cat(list(self._colours), dim=1), self._depth_tokens

    def _colour_of(self, depth: Depth) -> Array:
        image = depth.colour
        is_rgb = (
            isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,)
        )
        if not (is_rgb and 0 < np.asarray(image).size <= 3 * MAX_PIXELS):
            raise Untrusted(
                f"{self._camera}: give its colour as an 8-bit array (rows, columns, 3) "
                f"of up to {MAX_PIXELS:,} pixels"
            )
        return np.asarray(image)

    def _within_limits(self, v: float, w: float) -> Twist:
        """Slowing both alike keeps to the path."""
        limit = self._drive.v_max if v >= 0 else self._drive.v_reverse or math.inf
        slowing = max(1.0, abs(v) / limit, abs(w) / self._drive.w_max)
        return v / slowing, w / slowing
