"""Cutting unlabelled driving into episodes, each with a goal."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cedrnav_core.demos.store import Steps
from cedrnav_core.recordings.resampling import Ticks
from cedrnav_core.support.compiled import Array

_PAUSE_TICKS = 5
_FEWEST_TICKS = 5
_REACHED_M = 0.5
_LEAST_DIRECTNESS = 0.4  # of a path towards a goal in hindsight
# In turning radii:
_NEAREST_GOAL, _LONGEST_PATH = 2.0, 45.0


class Cut(NamedTuple):
    first: int
    end: int  # the tick after its last pair
    goal: Array
    dropped_for: str = ""


def is_moving(ticks: Ticks) -> Array:
    return ticks.is_whole & (np.abs(ticks.motion) > (0.015, 0.05)).any(axis=1)


def cut(ticks: Ticks, touched: Array, radius_m: float) -> list[Cut]:
    cuts = []
    for first, end in _runs(ticks):
        goal, place = ticks.goals[end - 1], ticks.poses[end, :2]
        if end - first < _FEWEST_TICKS:
            cuts.append(Cut(first, end, place, "it lasted under a second"))
        elif np.hypot(*(goal - place)) < _REACHED_M:
            cuts.append(Cut(first, end, goal))
        else:
            cuts += reversed(list(_in_hindsight(ticks.poses[:, :2], first, end, radius_m)))
    return [
        each._replace(dropped_for="it touched something")
        if touched[each.first : each.end + _PAUSE_TICKS].any()
        else each
        for each in cuts
    ]


def steps_of(ticks: Ticks, episode: Cut) -> Steps:
    rows = slice(episode.first, episode.end)
    offsets_m, yaw = episode.goal - ticks.poses[rows, :2], ticks.poses[rows, 2]
    turned = (offsets_m[:, 0] + 1j * offsets_m[:, 1]) * np.exp(-1j * yaw)
    velocity = ticks.motion[np.maximum(np.arange(episode.first, episode.end) - 1, 0)]
    pairs = (np.column_stack([turned.real, turned.imag]), velocity, ticks.action[rows])
    return Steps(ticks.ranges_mm[rows], *(column.astype(np.float32) for column in pairs))


def _runs(ticks: Ticks) -> Iterator[tuple[int, int]]:
    """Stretches of driving between pauses, breaks in the data, and new goals."""
    moving = np.flatnonzero(is_moving(ticks))
    new_goal = (
        np.abs(np.diff(np.nan_to_num(ticks.goals), axis=0, prepend=0)).sum(axis=1) > _REACHED_M
    )
    breaks = np.cumsum(~ticks.is_whole | new_goal)[moving]
    for run in np.split(
        moving, np.flatnonzero((np.diff(moving) > _PAUSE_TICKS) | (np.diff(breaks) > 0)) + 1
    ):
        if len(run):
            yield int(run[0]), int(run[-1]) + 1


def _in_hindsight(places_m: Array, first: int, end: int, radius_m: float) -> Iterator[Cut]:
    """Backwards from the end: each goal is a place that the robot then drove fairly straight to."""
    along_m = np.append(0, np.cumsum(np.hypot(*np.diff(places_m[first : end + 1], axis=0).T)))
    last = end - first
    while last >= _FEWEST_TICKS:
        earliest = int(np.searchsorted(along_m, along_m[last] - _LONGEST_PATH * radius_m))
        goal, earliest = places_m[first + last], min(earliest, last - 1)
        apart_m = np.hypot(*(places_m[first + earliest : first + last] - goal).T)
        roundabout = apart_m + radius_m < _LEAST_DIRECTNESS * (
            along_m[last] - along_m[earliest:last]
        )
        start = min(earliest + int(np.flatnonzero(roundabout).max(initial=-1)) + 1, last - 1)
        went_far = apart_m[start - earliest :].max() > _NEAREST_GOAL * radius_m
        yield Cut(first + start, first + last, goal, "" if went_far else "it went nowhere")
        # Long drives are cut with overlap, so that each place is met with near and far goals.
        last = (
            0
            if start == 0
            else min((start + last) // 2 if went_far else start, last - _FEWEST_TICKS)
        )
