"""The ways of making a policy that the paper compares in Table III, and our default."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cedrnav_core.demos.builtin import SourceName, builtin_demonstrations
from cedrnav_core.demos.recast import Recasting, recast
from cedrnav_core.demos.scaling import time_scale
from cedrnav_core.demos.validity import reference_scale
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.planar import Twist
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.policy.protocol import Observation
from cedrnav_core.training.dataset import Lesson
from cedrnav_core.training.recipe import POINT_ENCODER, RECIPES, Recipe


class Variant(NamedTuple):
    recipe: Recipe
    source: SourceName = "paper"
    # Each episode's scale, in place of the smallest valid one.
    scales: Callable[[Recasting], object] = lambda recasting: recasting.scales

    def lesson(self, robot: Robot) -> Lesson:
        recasting = recast(builtin_demonstrations(self.source), robot, self.recipe.recasting)
        scales = np.full_like(recasting.scales, self.scales(recasting))
        return Lesson(replace(recasting, scales=scales))


def _covering_scale(source: Robot, target: Robot) -> float:
    return reference_scale(source.footprint.shape(), target.footprint.shape())


_PAPER = RECIPES["paper"]
DEFAULT = Variant(RECIPES["default"], "default")
PAPER = Variant(_PAPER)
UNSCALED = Variant(replace(_PAPER, name="unscaled"), scales=lambda _: 1.0)
ALL_AT_REFERENCE = Variant(
    replace(_PAPER, name="all_at_reference"),
    scales=lambda each: _covering_scale(each.demonstrations.robot, each.target),
)
ADMITTED_AT_LARGEST = Variant(
    replace(_PAPER, name="admitted_at_largest"),
    scales=lambda each: np.where(np.isfinite(each.scales), each.candidates[-1], np.nan),
)
# With one component and a fixed sigma, the likelihood is the squared error.
PLAIN_MLP = Variant(replace(_PAPER, name="plain_mlp", components=1))
WITH_POINT_ENCODER = Variant(replace(_PAPER, name="point_encoder", point_encoder=POINT_ENCODER))


@dataclass(frozen=True)
class ScaledAtDeployment:
    """The source's policy on another body: the world shrinks until the source covers that body."""

    policy: MixturePolicy
    target: Robot
    scale: float

    @classmethod
    def onto(cls, policy: MixturePolicy, target: Robot) -> "ScaledAtDeployment":
        return cls(policy, target, _covering_scale(policy.robot, target))

    def act(self, observation: Observation) -> Twist:
        (x, y), (v, w), scale = observation.goal_m, observation.velocity, self.scale
        v, w = self.policy.act(
            Observation(observation.points_m / scale, (x / scale, y / scale), (v / scale, w))
        )
        beta = time_scale(self.target.limits.drive(), scale * v, w, 1.0)
        return beta * scale * v, beta * w
