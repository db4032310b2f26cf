"""Figures for a set of episodes."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.evaluation.episode import Episode
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S, Drive, ramp
from cedrnav_core.navigation.command import Source, Status
from cedrnav_core.support.compiled import Array

NEAR_MISS_M = 0.02
_Z_95 = 1.959964


def summarise(episodes: Sequence[Episode], robot: Robot) -> dict[str, Any]:
    """Success, collision and time-out rates sum to one: giving up counts as a time-out."""
    total, outcomes = len(episodes), Counter(episode.outcome for episode in episodes)
    summary: dict[str, Any] = {"episodes": total}
    counts = {
        "success": outcomes["success"],
        "collision": outcomes["contact"],
        "timeout": outcomes["timeout"] + outcomes["blocked"],
    }
    for name, count in counts.items():
        summary[f"{name}_rate"] = count / total
        summary[f"{name}_interval"] = wilson_interval(count, total)
    successes = [episode for episode in episodes if episode.outcome == "success"]
    summary["gave_up_rate"] = outcomes["blocked"] / total
    summary["spl"] = (
        sum(e.shortest_path_m / max(e.path_m, e.shortest_path_m) for e in successes) / total
    )
    summary["mean_trip_s"] = float(np.mean([e.time_s for e in successes])) if successes else None
    if episodes[0].optimal_time_s is not None:
        summary["score"] = sum(map(barn_score, episodes)) / total
    summary["near_miss_rate"] = (
        sum(bool(0 < e.gaps_m.min() < NEAR_MISS_M) for e in episodes) / total
    )
    return summary | _ride(episodes, robot.limits.drive())


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """The 95% confidence interval of a rate."""
    spread = _Z_95 * math.sqrt(count * (total - count) / total + _Z_95**2 / 4)
    centre, weight = count + _Z_95**2 / 2, total + _Z_95**2
    return max((centre - spread) / weight, 0.0), min((centre + spread) / weight, 1.0)


def barn_score(episode: Episode) -> float:
    """Equation 13 of the CeDR-Nav paper."""
    optimal_s = episode.optimal_time_s
    if episode.outcome != "success" or optimal_s is None:
        return 0.0
    return optimal_s / min(max(episode.time_s, 2 * optimal_s), 8 * optimal_s)


def _ride(episodes: Sequence[Episode], drive: Drive) -> dict[str, float]:
    """Who drove, and how smoothly."""
    sources: Counter[Source | None] = Counter()
    abrupt = restarts = wobbles = 0
    for episode in episodes:
        sources.update(c.source for c in episode.commands if c.status == Status.DRIVING)
        twists = [(0.0, 0.0), *((command.v, command.w) for command in episode.commands)]
        for last, twist in pairwise(twists):
            abrupt += math.dist(ramp(drive, last, twist, CONTROL_PERIOD_S), twist) > 1e-6
        shares = np.array(twists) / (drive.v_max, drive.w_max)
        restarts += _quick_returns(np.where(np.abs(shares).max(axis=1) > 0.05, 1, -1), to=1)
        turning = np.sign(shares[:, 1]) * (np.abs(shares[:, 1]) > 0.2)
        wobbles += _quick_returns(turning, to=1) + _quick_returns(turning, to=-1)
    steps = max(sources.total(), 1)
    minutes = steps * CONTROL_PERIOD_S / 60
    return {
        "policy_share": sources[Source.POLICY] / steps,
        "ramped_share": sources[Source.RAMP] / steps,
        "abrupt_share": abrupt / steps,
        "stop_go_per_min": restarts / minutes,
        "wobbles_per_min": wobbles / minutes,
    }


def _quick_returns(signs: Array, to: int) -> int:
    """How often the sign goes from `to` to its opposite and back within a second."""
    at = np.flatnonzero(signs == to)
    opposites = np.cumsum(signs == -to)[at]
    return int(((np.diff(at) <= 1 / CONTROL_PERIOD_S) & (np.diff(opposites) > 0)).sum())
