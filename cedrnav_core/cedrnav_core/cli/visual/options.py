"""The options that choose a model's recipe."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import tyro

from cedrnav_core.support.limits import check_count

if TYPE_CHECKING:
    from cedrnav_core.visual.model.recipe import Recipe


@dataclass(frozen=True)
class Preset:
    preset: Literal["small", "paper"] = "small"
    """Sized for two CPU cores, or as in the paper."""
    colour_backbone: str | None = None
    """A DINOv2 or DINOv3, by its Hugging Face name or folder."""
    depth_backbone: str | None = None
    """A ConvNeXt, likewise."""
    rooms: int | None = None
    """How many rooms to collect, of 100 frames each."""
    pictured_rooms: int | None = None
    """How many of those go through the backbones."""
    pretraining_updates: int | None = None
    """Gradient updates of the action head alone."""
    updates: int | None = None
    """Gradient updates in fine-tuning."""
    seed: int = 0
    """Chooses the rooms and the first weights."""
    device: str = "cpu"
    """cpu, cuda or cuda:N."""

    def recipe(self) -> "Recipe":
        from cedrnav_core.sim.seeds import Purpose, generator
        from cedrnav_core.training.train import calm_idle_threads, check_device
        from cedrnav_core.visual.model.recipe import MAX_COUNT, RECIPES

        generator(Purpose.TRAINING, self.seed)  # refuses a bad seed before any work
        calm_idle_threads()
        check_device(self.device)
        recipe, changes = RECIPES[self.preset], {}
        for name in ("rooms", "pictured_rooms", "pretraining_updates", "updates"):
            if (count := getattr(self, name)) is not None:
                check_count(f"--{name.replace('_', '-')}", count, MAX_COUNT)
                changes[name] = count
        names = {"colour": self.colour_backbone, "depth": self.depth_backbone}
        eyes = recipe.eyes.model_copy(update={key: name for key, name in names.items() if name})
        return recipe.model_copy(update={**changes, "eyes": eyes, "seed": self.seed})


Options = Annotated[Preset, tyro.conf.arg(name="")]
SMALL = Preset()
MAX_TASKS = 10_000
