"""How well the clearance head flags risk, judged by the rooms' true geometry."""

from collections.abc import Mapping

import numpy as np
import torch

from cedrnav_core.geometry.planar import compose
from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.sim.world import gap_to_world
from cedrnav_core.support.progress import progress
from cedrnav_core.visual.body import Bulk
from cedrnav_core.visual.data.demonstrate import film
from cedrnav_core.visual.data.lessons import prepare
from cedrnav_core.visual.driving.planner import RISK_THRESHOLD_M, Planner
from cedrnav_core.visual.model.store import Model
from cedrnav_core.visual.scenes.rooms import CLUTTER, furnished_room
from cedrnav_core.visual.scenes.textures import EVALUATION_PATTERNS
from cedrnav_core.visual.space.risk import SCALES
from cedrnav_core.visual.trajectory import YAW_BINS_RAD, integrate, varied

RADII_M = (0.15, 0.25, 0.35, 0.45, 0.6)  # half the side of a square body; training ends at 0.5
_FRAMES_PER_ROOM = 30

Rates = dict[str, float]


def risk_recall(models: Mapping[str, Model], rooms: int, seed: int = 0) -> dict[str, list[Rates]]:
    """For each model and radius, on a small body's trajectories, scaled and rotated at random."""
    eyes = next(iter(models.values())).recipe.eyes
    flags: dict[tuple[str, float], list[tuple[bool, bool]]] = {}
    for index in progress(range(rooms), "judging risk", rooms):
        rng = generator(Purpose.EVALUATION, seed, index)
        room = furnished_room(rng, *CLUTTER["medium"])
        bulks = [Bulk(2 * radius_m, 2 * radius_m, 0.6, 0.02) for radius_m in RADII_M]
        clip = film(rng, room, bulks[1:2], EVALUATION_PATTERNS, _FRAMES_PER_ROOM)
        if not clip.examples:
            continue
        lessons, solid = prepare(clip, eyes), room.solid_for(bulks[0])
        for (frame, _, goal_m, actions), outline_m in zip(
            clip.examples, lessons.outlines, strict=True
        ):
            colour = torch.from_numpy(lessons.colour[lessons.history[frame]]).flatten(0, 1)
            pictures = colour[None], torch.from_numpy(lessons.depth[frame, None])
            pose, obstacles_m = clip.frames[frame].pose, outline_m.T.astype(float, order="C")
            for radius_m, bulk in zip(RADII_M, bulks, strict=True):
                if gap_to_world(solid, bulk.footprint(), pose, 1.0) < RISK_THRESHOLD_M:
                    continue
                path = varied(integrate(actions), rng.choice(SCALES), rng.choice(YAW_BINS_RAD))
                poses = [compose(pose, tuple(waypoint)) for waypoint in path.tolist()]
                true_m = min(gap_to_world(solid, bulk.footprint(), each, 1.0) for each in poses)
                for name, model in models.items():
                    said_m = Planner(model, pictures, obstacles_m, bulk).clearances_m(goal_m, path)
                    pair = true_m < RISK_THRESHOLD_M, said_m.min() < RISK_THRESHOLD_M
                    flags.setdefault((name, radius_m), []).append(pair)
    return {name: [_rates(r, flags.get((name, r), [])) for r in RADII_M] for name in models}


def _rates(radius_m: float, flags: list[tuple[bool, bool]]) -> Rates:
    risky, flagged = np.array(flags, bool).reshape(-1, 2).T
    return {
        "radius_m": radius_m,
        "trajectories": len(flags),
        "recall": float(flagged[risky].sum() / max(risky.sum(), 1)),
        "false_alarms": float(flagged[~risky].sum() / max((~risky).sum(), 1)),
    }
