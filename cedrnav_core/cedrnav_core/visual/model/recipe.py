"""The sizes and settings of a model."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

MAX_COUNT = 1_000_000
Count = Annotated[int, Field(ge=1, le=MAX_COUNT)]
Pixels = Annotated[int, Field(ge=16, le=1024)]


class Eyes(BaseModel):
    """The frozen backbones: names on Hugging Face, or folders."""

    model_config = ConfigDict(frozen=True)

    colour: str = "facebook/dinov2-small"
    colour_px: Pixels = 112
    depth: str = "timm/convnext_tiny.fb_in22k"
    depth_px: Pixels = 128


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True)

    eyes: Eyes = Eyes()
    width: Annotated[int, Field(ge=32, le=1024, multiple_of=32)] = 128
    layers: Annotated[int, Field(ge=1, le=12)] = 1  # of cross-attention, in each head
    outline: bool = True  # whether the heads also get the outline of what the body cannot pass
    geometry: bool = True  # without it, every body is taken for the average one
    augmented: bool = True  # without it, risk is learned from the demonstrated trajectories alone
    margin_m: float = 0.08  # a correction counts as feasible with this clearance
    rooms: Count = 900
    pictured_rooms: Count = 80  # of those; the rest give outlines alone, at a tenth of the cost
    pretraining_updates: Count = 1000
    updates: Count = 10_000
    batch: Count = 384
    rate: float = 2e-3
    seed: int = 0


RECIPES = {
    "small": Recipe(),
    "paper": Recipe(
        eyes=Eyes(colour="facebook/dinov3-vits16-pretrain-lvd1689m", colour_px=224, depth_px=224),
        width=384,
        layers=4,
        outline=False,
        rooms=2000,
        pictured_rooms=2000,
        pretraining_updates=50_000,
        updates=100_000,
        rate=3e-4,
    ),
}
