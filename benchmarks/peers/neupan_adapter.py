"""NeuPAN as a `Policy`. NEUPAN names your checkout of github.com/hanruihua/NeuPAN."""

import contextlib
import io
import math
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from plain import Plain
from sectors import nearest_by_sector

from cedrnav_core import Robot
from cedrnav_core.geometry.footprint import extents
from cedrnav_core.geometry.planar import Twist, points_to_outer, to_outer
from cedrnav_core.policy.protocol import Observation

CHECKOUT = Path(os.environ["NEUPAN"])
RELEASED_DUNE = CHECKOUT / "example/model/diff_robot_default/model_5000.pth"
RELEASED_HALF_SIDES_M = torch.tensor([0.8, 1.0])
POINTS, RANGE_MAX_M = 100, 5.0


class CarriedDune(torch.nn.Module):
    """The authors' fully trained DUNE network, carried over to another rectangle.

    The network's answer depends only on how far a point lies beyond each side. So each point is
    moved to lie as far beyond the released rectangle, and the answer is rescaled by side length.
    """

    def __init__(self, network: torch.nn.Module, low_m: list[float], high_m: list[float]) -> None:
        super().__init__()
        self.network, self.low_m, self.high_m = network, torch.tensor(low_m), torch.tensor(high_m)

    def forward(self, points_m: torch.Tensor) -> torch.Tensor:
        nearest_m = torch.clamp(points_m, self.low_m, self.high_m)
        stretch = 2 * RELEASED_HALF_SIDES_M / (self.high_m - self.low_m)
        moved_m = (nearest_m - self.low_m) * stretch - RELEASED_HALF_SIDES_M + points_m - nearest_m
        return self.network(moved_m) * stretch.repeat(2)


@cache
def _planner(robot: Robot, speed_share: float, steps_ahead: int, step_s: float) -> Any:
    """The weights are the authors' for their Limo robot; the margins are wider."""
    sys.path.insert(0, str(CHECKOUT))
    from neupan import neupan

    front, rear, left, right = extents(robot.footprint.shape()).tolist()
    drive = robot.limits.drive()
    planner = neupan(
        receding=steps_ahead,
        step_time=step_s,
        ref_speed=speed_share * drive.v_max,
        collision_threshold=0.01,
        robot_kwargs={
            "kinematics": "diff",
            "vertices": [[-rear, -right], [front, -right], [front, left], [-rear, left]],
            "max_speed": [drive.v_max, drive.w_max],
            "max_acce": [drive.accel, drive.angular_accel],
        },
        ipath_kwargs={"curve_style": "line", "arrive_threshold": 0.05},
        pan_kwargs={"dune_checkpoint": str(RELEASED_DUNE)},
        adjust_kwargs={"q_s": 0.3, "p_u": 2.5, "eta": 10.0, "d_min": 0.05, "d_max": 0.3},
    )
    dune = planner.pan.dune_layer
    dune.model = CarriedDune(dune.model, [-rear, -right], [front, left])
    return planner


class NeuPan:
    """Follows the straight line from its start to the goal, drawn again when the goal is near.

    It keeps its speed and its margin, and so passes by a goal near a wall. To be fair to it, the
    plain controller drives the last half metre.
    """

    period_s = 0.1
    speed_share = 0.7
    horizon = (5, 0.3)  # steps, and seconds each: the authors' for their Limo robot

    def __init__(self, robot: Robot) -> None:
        self._planner = _planner(robot, self.speed_share, *self.horizon)
        self._goal, self._docking = (math.inf, math.inf), Plain(robot)

    def act(self, observation: Observation) -> Twist:
        if math.hypot(*observation.goal_m) < 0.5:
            return self._docking.act(observation)
        pose, goal = observation.pose, to_outer(observation.pose, *observation.goal_m)
        points_m = nearest_by_sector(observation.points_m, POINTS)
        points_m = points_to_outer(pose, points_m[np.hypot(*points_m.T) < RANGE_MAX_M])
        state, is_new = np.c_[list(pose)], math.dist(goal, self._goal) > 0.5
        with torch.no_grad(), contextlib.redirect_stdout(io.StringIO()):
            if is_new:
                self._planner.reset()
            if is_new or math.hypot(*observation.goal_m) < 1.5:
                self._planner.update_initial_path_from_goal(state.copy(), np.c_[[*goal, 0.0]])
                self._goal = goal
            action, _ = self._planner(state, points_m.T if len(points_m) else None)
        return float(action[0, 0]), float(action[1, 0])


class SlowNeuPan(NeuPan):
    """Does better with robots that could go 2 m/s."""

    speed_share = 0.4


class DefaultNeuPan(NeuPan):
    """With the horizon of its defaults and examples."""

    horizon = (10, 0.1)
