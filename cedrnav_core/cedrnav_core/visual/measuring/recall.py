"""How well the clearance head flags risk, judged by the rooms' true geometry."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import torch

from cedrnav_core.geometry.planar import Point, compose
from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.sim.world import gap_to_world
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.progress import progress
from cedrnav_core.visual.body import Bulk
from cedrnav_core.visual.data.demonstrate import film
from cedrnav_core.visual.data.prepare import prepare
from cedrnav_core.visual.driving.planner import RISK_THRESHOLD_M, Planner, Scene
from cedrnav_core.visual.model.recipe import Eyes
from cedrnav_core.visual.model.store import Model
from cedrnav_core.visual.scenes.rooms import CLUTTER, furnished_room
from cedrnav_core.visual.scenes.textures import EVALUATION_PATTERNS
from cedrnav_core.visual.space.risk import SCALES
from cedrnav_core.visual.trajectory import YAW_BINS_RAD, integrate, varied

RADII_M = (0.15, 0.25, 0.35, 0.45, 0.6)  # half the side of a square body; training ends at 0.5
_RISKY_M = 0.05  # of true clearance
_FRAMES_PER_ROOM = 30

Rates = dict[str, float]


class Case(NamedTuple):
    scene: Scene
    bulk: Bulk
    goal_m: Point
    path: Array
    is_risky: bool  # whether or not the camera has seen why


def risk_recall(models: Mapping[str, Model], rooms: int, seed: int = 0) -> dict[str, list[Rates]]:
    """For each model and radius."""
    eyes = next(iter(models.values())).recipe.eyes
    flags: dict[tuple[str, float], list[tuple[bool, bool]]] = {}
    for index in progress(range(rooms), "judging risk", rooms):
        for case in _cases(generator(Purpose.EVALUATION, seed, index), eyes):
            for name, model in models.items():
                planner = Planner(model, case.scene, case.bulk, case.goal_m)
                is_flagged = planner.risk(case.path[None])[0].min() < RISK_THRESHOLD_M
                pairs = flags.setdefault((name, case.bulk.width_m / 2), [])
                pairs.append((case.is_risky, is_flagged))
    return {name: [_rates(r, flags.get((name, r), [])) for r in RADII_M] for name in models}


def _cases(rng: np.random.Generator, eyes: Eyes) -> Iterator[Case]:
    """A small body's trajectories in one room, scaled and rotated at random, for every radius."""
    room = furnished_room(rng, *CLUTTER["medium"])
    bulks = [Bulk(2 * radius_m, 2 * radius_m, 0.6, 0.02) for radius_m in RADII_M]
    clip = film(rng, room, bulks[1:2], EVALUATION_PATTERNS, _FRAMES_PER_ROOM)
    if not clip.examples:
        return
    lessons, solid = prepare(clip, eyes), room.solid_for(bulks[0])
    for (frame, _, goal_m, actions), outline_m in zip(clip.examples, lessons.outlines, strict=True):
        colour, depth = map(torch.from_numpy, lessons.pictures(np.array([frame])))
        obstacles_m = outline_m.T.astype(float, order="C")
        scene = Scene((colour, depth), obstacles_m, lessons.unseen_cells(frame))
        pose = clip.frames[frame].pose
        for bulk in bulks:
            if gap_to_world(solid, bulk.footprint(), pose, 1.0) >= _RISKY_M:
                path = varied(integrate(actions), rng.choice(SCALES), rng.choice(YAW_BINS_RAD))
                poses = [compose(pose, tuple(waypoint)) for waypoint in path.tolist()]
                true_m = min(gap_to_world(solid, bulk.footprint(), each, 1.0) for each in poses)
                yield Case(scene, bulk, goal_m, path, true_m < _RISKY_M)


def _rates(radius_m: float, flags: list[tuple[bool, bool]]) -> Rates:
    risky, flagged = np.array(flags, bool).reshape(-1, 2).T
    return {
        "radius_m": radius_m,
        "trajectories": len(flags),
        "recall": float(flagged[risky].sum() / max(risky.sum(), 1)),
        "false_alarms": float(flagged[~risky].sum() / max((~risky).sum(), 1)),
    }
