"""Everything that decides how a policy is made. Both recipes run through the same code."""

import math
from dataclasses import dataclass, field, replace

from cedrnav_core.demos.recast import RecastRules
from cedrnav_core.policy.features import FeatureSet
from cedrnav_core.sim.seeds import Purpose, generator
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.limits import check_count


@dataclass(frozen=True)
class Recipe:
    name: str = "default"
    recasting: RecastRules = field(default_factory=RecastRules)
    max_pairs: int = 500_000
    features: FeatureSet = "free_travel"
    point_encoder: tuple[int, ...] = ()  # layer widths; none by default
    hidden: tuple[int, ...] = (128, 128, 128)
    components: int = 8
    sigma: float = 0.15
    temperature: float = 0.1
    updates: int = 1400
    batch: int = 1024
    adam_rate: float = 3e-3
    muon_rate: float | None = 0.02  # for the hidden layers; None leaves them to Adam
    decays: bool = True
    half_precision: bool = True  # where the hardware has bfloat16
    seed: int = 0


POINT_ENCODER = (32, 64, 128)
RECIPES = {
    "default": Recipe(),
    "paper": Recipe(
        name="paper",
        recasting=RecastRules(
            scales=(0.9, 1.0, 1.1, 1.2, 1.3, 1.4, 1.5),
            margin=0.0,
            follows_target_speed=False,
            mirror=False,
        ),
        max_pairs=2_100_000,
        features="sectors",
        hidden=(256, 256),
        components=5,
        temperature=0.5,
        updates=150_000,
        batch=512,
        adam_rate=3e-4,
        muon_rate=None,
        decays=False,
    ),
}
MAX_UPDATES = 10_000_000


def choose_recipe(
    name: str,
    scales: tuple[float, ...] = (),
    updates: int | None = None,
    point_encoder: bool = False,
    seed: int = 0,
) -> Recipe:
    """A named recipe, with the user's changes."""
    if not all(0 < scale < math.inf for scale in scales):
        raise InputError("--scales: each must be a positive number, such as 1.0 1.2 1.4")
    check_count("--updates", updates, MAX_UPDATES)
    generator(Purpose.TRAINING, seed)  # refuses a bad seed before any work
    recipe = RECIPES[name]
    return replace(
        recipe,
        recasting=replace(recipe.recasting, scales=scales or recipe.recasting.scales),
        updates=updates or recipe.updates,
        point_encoder=POINT_ENCODER if point_encoder else (),
        seed=seed,
    )
