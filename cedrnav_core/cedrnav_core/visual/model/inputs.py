"""The heads' inputs, for B examples. Training and driving share these."""

import numpy as np

from cedrnav_core.support.compiled import Array, floats
from cedrnav_core.visual.body import AVERAGE
from cedrnav_core.visual.model.recipe import Recipe
from cedrnav_core.visual.space.outline import outline_features
from cedrnav_core.visual.space.probes import probes
from cedrnav_core.visual.trajectory import varied

_FARTHEST_GOAL_M = 6.0


def goal_inputs(goals_m: Array) -> Array:
    distance_m, bearing = np.hypot(*goals_m.T), np.arctan2(goals_m[:, 1], goals_m[:, 0])
    far = 2 * np.minimum(distance_m, _FARTHEST_GOAL_M) / _FARTHEST_GOAL_M - 1
    columns = [np.cos(bearing), np.sin(bearing), np.tanh(3 * bearing), bearing / 2, far]
    return 3 * np.stack([*columns, 1 / (0.5 + distance_m)], axis=1)


def bulk_inputs(bulks: Array) -> Array:
    return 2 * np.tanh((bulks - AVERAGE) / (0.4, 0.4, 1.0, 0.2))


def scene_inputs(recipe: Recipe, outlines_m: Array, bulks: Array, headings_rad: Array) -> Array:
    if not recipe.outline:
        return bulk_inputs(bulks)
    outlines_m = np.require(outlines_m, np.float32, ["C", "W"])
    features = outline_features(outlines_m, floats(bulks), floats(headings_rad))
    return np.hstack([features, bulk_inputs(bulks)], dtype=np.float32)


def risk_inputs(
    recipe: Recipe, outlines_m: Array, unseen: Array, bulks: Array, waypoints: Array
) -> tuple[Array, Array]:
    """The path and the scene, both as seen along the path: its rotation is then not to learn."""
    middle_m = waypoints[..., :2].mean(axis=1)
    heading = np.arctan2(middle_m[:, 1], middle_m[:, 0])
    x, y, yaw = varied(waypoints, 1.0, -heading[:, None]).transpose(2, 0, 1)
    turn = np.stack([np.cos(heading), np.sin(heading)], axis=1)
    path = np.hstack([3 * x - 2, 8 * y, np.cos(2 * yaw), 2 * np.sin(yaw), turn])
    if recipe.outline:
        outlines_m = np.require(outlines_m, np.float32, ["C", "W"])
        path = np.hstack([path, probes(outlines_m, unseen, floats(bulks), floats(waypoints))])
    return path, scene_inputs(recipe, outlines_m, bulks, heading)
