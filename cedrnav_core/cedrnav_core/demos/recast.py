"""Recasting: one body's demonstrations as training data for another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cedrnav_core.demos.scaling import Pace, Pairs, pace_for, scale_steps
from cedrnav_core.demos.store import Demonstrations, Steps, to_millimetres
from cedrnav_core.demos.validity import (
    admitted_scales,
    body_scales,
    closest_returns,
    reference_scale,
)
from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError

MIN_EPISODES = 1000
MIN_PAIRS = 40_000


@dataclass(frozen=True)
class RecastRules:
    scales: tuple[float, ...] | None = None  # None follows the two bodies
    margin: float = 0.05  # kept round the target, in its turning radii
    follows_target_speed: bool = True
    mirror: bool = True


@dataclass(frozen=True)
class Recasting:
    """The scale of every episode. The pairs themselves are made a piece at a time."""

    demonstrations: Demonstrations
    target: Robot
    rules: RecastRules
    candidates: Array
    scales: Array  # (1 or 2, episodes): as driven, then mirrored; NaN where not admitted

    @property
    def admitted_episodes(self) -> int:
        return int(np.isfinite(self.scales).any(axis=0).sum())

    @property
    def pair_count(self) -> int:
        return int((np.isfinite(self.scales) * np.diff(self.demonstrations.episode_starts)).sum())

    @property
    def pace(self) -> Pace:
        return pace_for(self.demonstrations.robot, self.target, self.rules.follows_target_speed)

    def pairs(self, share: float, rng: np.random.Generator) -> Iterator[Pairs]:
        """A random share of the recast pairs."""
        pace, first = self.pace, 0
        for steps, starts in self.demonstrations.pieces():
            last = first + len(starts) - 1
            for side, episode_scales in enumerate(self.scales[:, first:last]):
                scales = np.repeat(episode_scales, np.diff(starts))
                rows = np.flatnonzero(np.isfinite(scales) & (rng.random(len(scales)) < share))
                yield scale_steps(steps, rows, scales[rows], side == 1, pace)
            first = last

    def episodes(self) -> Iterator[Steps]:
        """The admitted episodes as driven, as demonstrations by the target itself."""
        as_driven = replace(self, scales=self.scales[:1])
        lengths = iter(
            np.diff(self.demonstrations.episode_starts)[np.isfinite(self.scales[0])].tolist()
        )
        for pairs in as_driven.pairs(1.0, np.random.default_rng(0)):
            columns, first = (to_millimetres(pairs.ranges_m), *pairs[1:]), 0
            while first < len(pairs.action):
                end = first + next(lengths)
                yield Steps(*(column[first:end] for column in columns))
                first = end

    def split(self, share: float) -> tuple["Recasting", "Recasting"]:
        """The first share of the episodes, and the rest."""
        is_first = np.arange(self.scales.shape[1]) < share * self.scales.shape[1]
        first, rest = (
            replace(self, scales=np.where(part, self.scales, np.nan))
            for part in (is_first, ~is_first)
        )
        return first, rest

    def summary(self) -> dict[str, Any]:
        source, as_driven = self.demonstrations.robot, np.fmin(self.scales[0], self.scales[-1])
        return {
            "source": source.name,
            "target": self.target.name,
            "episodes": self.demonstrations.episodes,
            "admitted_episodes": self.admitted_episodes,
            "pairs": self.pair_count,
            "reference_scale": reference_scale(
                source.footprint.shape(), self.target.footprint.shape()
            ),
            "scales": [
                {"scale": float(scale), "episodes": int((as_driven == scale).sum())}
                for scale in self.candidates
            ],
        }


def is_enough(episodes: int, pairs: int) -> bool:
    return episodes >= MIN_EPISODES and pairs >= MIN_PAIRS


def require_enough(recastings: Sequence[Recasting]) -> None:
    admitted, pairs = (
        sum(r.admitted_episodes for r in recastings),
        sum(r.pair_count for r in recastings),
    )
    if is_enough(admitted, pairs):
        return
    first, episodes = recastings[0], sum(r.demonstrations.episodes for r in recastings)
    if admitted > episodes / 2:
        fix = "give more demonstrations, or mix in the built-in ones with `--demos-weight 0.2`"
    elif first.rules.scales is not None:
        fix = "use `--recipe default` without --scales, whose scales follow the body"
    else:
        fix = "collect with a source shaped more like it (`cedrnav collect --source ROBOT`)"
    raise InputError(
        f"{first.demonstrations.path}: only {admitted:,} of {episodes:,} episodes "
        f"({pairs:,} pairs) fit {first.target.name} at scales {first.candidates[0]:.3g} to "
        f"{first.candidates[-1]:.3g}, and training needs {MIN_EPISODES:,} ({MIN_PAIRS:,} pairs); "
        f"{fix}"
    )


def recast(demonstrations: Demonstrations, target: Robot, rules: RecastRules) -> Recasting:
    footprint = target.footprint.shape()
    if rules.scales is None:
        candidates = body_scales(demonstrations.robot.footprint.shape(), footprint)
    else:
        candidates = np.unique(rules.scales)
    closest_m = np.concatenate(
        [closest_returns(steps.ranges_mm, starts) for steps, starts in demonstrations.pieces()]
    )
    sides = [closest_m, closest_m[:, ::-1]] if rules.mirror else [closest_m]
    margin_m = rules.margin * footprint.turning_radius_m
    scales = np.array([admitted_scales(side, footprint, candidates, margin_m) for side in sides])
    return Recasting(demonstrations, target, rules, candidates, scales)
