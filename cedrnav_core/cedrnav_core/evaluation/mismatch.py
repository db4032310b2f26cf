"""Tasks for a robot that is worse than its YAML, one flaw at a time."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.sim import rooms, scenes
from cedrnav_core.sim.flaws import Flaws
from cedrnav_core.sim.tasks import Task, room_task

CONDITIONS: dict[str, Callable[[np.random.Generator], Flaws]] = {
    "weak_brakes": lambda _: Flaws(accel_share=0.5),
    "delay": lambda _: Flaws(extra_delay_s=0.2),
    "lag": lambda _: Flaws(lag_s=0.3),
    "off_centre": lambda rng: Flaws(
        centre_ahead_m=0.1 if _coin(rng) else -0.1, odometry_at_centre=_coin(rng)
    ),
    "skew": lambda rng: Flaws(sweep_s=0.1, times_beams=_coin(rng)),
    "missing_40": lambda rng: Flaws(missing_share=0.4, missing_reads=_nothing(rng)),
    "missing_60": lambda rng: Flaws(missing_share=0.6, missing_reads=_nothing(rng)),
    "chair_legs": lambda _: Flaws(beams=360),
    "noise": lambda _: Flaws(range_noise_m=0.03),
    "blind_ring": lambda rng: Flaws(
        blind_m=0.5, missing_reads=_nothing(rng), admits_blindness=_coin(rng)
    ),
    "frozen_scan": lambda rng: Flaws(scan_freezes_m=rng.uniform(0, 2)),
    "frozen_odometry": lambda rng: Flaws(odometry_freezes_m=rng.uniform(0, 2)),
}


def mismatch_task(rng: np.random.Generator, robot: Robot, condition: str | None = None) -> Task:
    """With no condition named, any one of them."""
    condition = condition or str(rng.choice(list(CONDITIONS)))
    if condition == "blind_ring":
        task = scenes.gap_task(rng, robot, scenes.DOOR_SPARE_M)
    elif condition == "chair_legs":
        task = scenes.chairs_task(rng, robot)
    else:
        task = room_task(rng, robot, rooms.CLUTTER_SIDE_IN_RADII)
    return replace(task, flaws=CONDITIONS[condition](rng))


def _coin(rng: np.random.Generator) -> bool:
    return bool(rng.integers(2))


def _nothing(rng: np.random.Generator) -> float:
    """Drivers differ in how they write a missing return."""
    return math.inf if _coin(rng) else 0.0
