"""Predict, perceive, correct: the model's answers for one view, one body and one goal."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cedrnav_core.geometry.planar import Point
from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.body import Bulk
from cedrnav_core.visual.model.inputs import bulk_inputs, goal_inputs, risk_inputs, scene_inputs
from cedrnav_core.visual.model.store import Model
from cedrnav_core.visual.space.outline import outline_of
from cedrnav_core.visual.trajectory import PACE, YAW_BINS_RAD, integrate

Pictures = tuple[Tensor, Tensor] | None
RISK_THRESHOLD_M = 0.04
_COMMITMENT = 1.5  # added to the logits of modes that keep turning the same way, or it dithers


class Scene(NamedTuple):
    """What the camera has shown, in the drive-centre frame."""

    pictures: Pictures
    obstacles_m: Array  # (N, 2): what is in this body's way
    unseen: Array


class Plan(NamedTuple):
    actions: Array  # (ACTIONS, 2)
    waypoints: Array  # (ACTIONS, 3), before any correction
    clearances_m: Array  # (ACTIONS,)
    at_risk: bool
    yaw_rad: float | None  # the correction: 0 without risk, and None if no bin is feasible


class Planner:
    """`bulk` is the body as the model is told it."""

    @torch.inference_mode()
    def __init__(self, model: Model, scene: Scene, bulk: Bulk, goal_m: Point) -> None:
        self._recipe, self._network, _ = model
        self._outlines_m, self._bulks = outline_of(scene.obstacles_m)[None], np.array([bulk])
        self._unseen, self._goal = scene.unseen[None], _tensor(goal_inputs(np.array([goal_m])))
        self._context = self._network.context(
            scene.pictures, self._goal, _tensor(bulk_inputs(self._bulks))
        )

    @torch.inference_mode()
    def plan(self, threshold_m: float, turning: float = 0.0) -> Plan:
        """`turning` is 1 or -1 while the robot turns on the spot, to the left or right."""
        inputs = scene_inputs(self._recipe, self._outlines_m, self._bulks, np.zeros(1))
        logits, modes = self._network.actions(self._context, self._goal, _tensor(inputs))
        logits = logits + _COMMITMENT * (turning * modes[..., 0, 1] > 0.3)
        actions = modes[0, 0, logits.argmax()].numpy().clip(-1, 1) * (PACE.v_max, PACE.w_max)
        waypoints = integrate(actions)
        (clearances_m,), (bins,) = self.risk(waypoints[None])
        at_risk = bool(clearances_m.min() < threshold_m)
        return Plan(
            actions, waypoints, clearances_m, at_risk, smallest_feasible(bins) if at_risk else 0
        )

    @torch.inference_mode()
    def risk(self, paths: Array) -> tuple[Array, Array]:
        """For any paths (K, ACTIONS, 3): each waypoint's clearance, and each yaw bin's logit."""
        outlines_m, unseen, bulks = (
            each.repeat(len(paths), 0) for each in (self._outlines_m, self._unseen, self._bulks)
        )
        inputs = risk_inputs(self._recipe, outlines_m, unseen, bulks, paths)
        clearances_m, bins = self._network.risk(self._context, *map(_tensor, inputs))
        return clearances_m[0].numpy(), bins[0].numpy()


def smallest_feasible(logits: Array) -> float | None:
    """Of two equally small corrections, the surer."""
    feasible = np.flatnonzero(logits > 0)
    if len(feasible) == 0:
        return None
    return float(YAW_BINS_RAD[min(feasible, key=lambda i: (abs(YAW_BINS_RAD[i]), -logits[i]))])


def _tensor(values: Array) -> Tensor:
    return torch.from_numpy(values).float()[None]
