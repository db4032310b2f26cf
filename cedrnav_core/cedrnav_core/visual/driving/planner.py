"""Predict, perceive, correct: one pass of the model for one body."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cedrnav_core.geometry.planar import Point
from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.body import Bulk
from cedrnav_core.visual.model.inputs import bulk_inputs, goal_inputs, risk_inputs, scene_inputs
from cedrnav_core.visual.model.network import Context
from cedrnav_core.visual.model.store import Model
from cedrnav_core.visual.space.outline import outline_of
from cedrnav_core.visual.trajectory import PACE, YAW_BINS_RAD, integrate

Pictures = tuple[Tensor, Tensor] | None
RISK_THRESHOLD_M = 0.05
_COMMITMENT = 1.5  # added to the logits of modes that keep turning the same way, or it dithers


class Plan(NamedTuple):
    actions: Array  # (ACTIONS, 2)
    waypoints: Array  # (ACTIONS, 3), before any correction
    clearances_m: Array  # (ACTIONS,)
    at_risk: bool
    yaw_rad: float | None  # the correction: 0 without risk, and None if no bin is feasible


class Planner:
    """`bulk` is the body as the model is told it, and `obstacles_m` what is in that body's way."""

    def __init__(self, model: Model, pictures: Pictures, obstacles_m: Array, bulk: Bulk) -> None:
        self._model, self._pictures = model, pictures
        self._outlines_m, self._bulks = outline_of(obstacles_m)[None], np.array([bulk])

    @torch.inference_mode()
    def plan(self, goal_m: Point, threshold_m: float, turning: float = 0.0) -> Plan:
        """`turning` is 1 or -1 while the robot turns on the spot, to the left or right."""
        recipe, network, _ = self._model
        context, goal = self._context(goal_m)
        scene = scene_inputs(recipe, self._outlines_m, self._bulks, np.zeros(1))
        logits, modes = network.actions(context, goal, _tensor(scene))
        logits = logits + _COMMITMENT * (turning * modes[..., 0, 1] > 0.3)
        actions = modes[0, 0, logits.argmax()].numpy().clip(-1, 1) * (PACE.v_max, PACE.w_max)
        waypoints = integrate(actions)
        clearances_m, bins = self._risk(context, waypoints)
        at_risk = bool(clearances_m.min() < threshold_m)
        return Plan(
            actions, waypoints, clearances_m, at_risk, smallest_feasible(bins) if at_risk else 0
        )

    @torch.inference_mode()
    def clearances_m(self, goal_m: Point, waypoints: Array) -> Array:
        """What the model expects along any trajectory."""
        return self._risk(self._context(goal_m)[0], waypoints)[0]

    def _context(self, goal_m: Point) -> tuple[Context, Tensor]:
        goal, bulk = _tensor(goal_inputs(np.array([goal_m]))), _tensor(bulk_inputs(self._bulks))
        return self._model.network.context(self._pictures, goal, bulk), goal

    def _risk(self, context: Context, waypoints: Array) -> tuple[Array, Array]:
        inputs = risk_inputs(self._model.recipe, self._outlines_m, self._bulks, waypoints[None])
        clearances_m, bins = self._model.network.risk(context, *map(_tensor, inputs))
        return clearances_m[0, 0].numpy(), bins[0, 0].numpy()


def smallest_feasible(logits: Array) -> float | None:
    """Of two equally small corrections, the surer."""
    feasible = np.flatnonzero(logits > 0)
    if len(feasible) == 0:
        return None
    return float(YAW_BINS_RAD[min(feasible, key=lambda i: (abs(YAW_BINS_RAD[i]), -logits[i]))])


def _tensor(values: Array) -> Tensor:
    return torch.from_numpy(values).float()[None]
