"""Three decoupled heads that read one context of 130 tokens, and never write to it.

Tensors are (frames, examples of each, ...): examples of one frame share its 128 picture tokens,
and each adds a goal token and a geometry token of its own.
"""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from cedrnav_core.visual.history import COLOUR_FRAMES
from cedrnav_core.visual.model.backbones import COLOUR_GRID, DEPTH_GRID
from cedrnav_core.visual.model.recipe import Recipe
from cedrnav_core.visual.space.outline import FEATURES
from cedrnav_core.visual.space.probes import PROBES
from cedrnav_core.visual.trajectory import ACTIONS, YAW_BINS_RAD

MODES = 4  # of the action head: the mean of "pass left" and "pass right" is a collision
GOAL_FEATURES, BULK_FEATURES, PATH_FEATURES = 6, 4, 4 * ACTIONS + 2
_PICTURE_TOKENS = COLOUR_FRAMES * COLOUR_GRID**2 + DEPTH_GRID**2
_HEAD_WIDTH = 32
_KEPT_IN_TRAINING = 48  # picture tokens; fewer than all, or the heads learn frames by heart


class Context(NamedTuple):
    pictures: Tensor  # (F, 128 or 0, width)
    own: Tensor  # (F, K, 2, width): goal and geometry

    def detached(self) -> "Context":
        return Context(self.pictures.detach(), self.own.detach())


class Network(nn.Module):
    def __init__(self, recipe: Recipe, channels: tuple[int, int]) -> None:
        super().__init__()
        self.channels, width = channels, recipe.width
        self.colour, self.depth = (nn.Linear(count, width) for count in channels)
        self.places = nn.Parameter(0.3 * torch.randn(_PICTURE_TOKENS, width))
        self.goal = _perceptron(GOAL_FEATURES, width, width)
        self.geometry = _perceptron(BULK_FEATURES, width, width)
        self.norm = nn.LayerNorm(width)
        scene = BULK_FEATURES + FEATURES * recipe.outline
        self.action = Head(recipe, scene + GOAL_FEATURES, MODES * (1 + 2 * ACTIONS))
        path = PATH_FEATURES + PROBES * recipe.outline
        self.clearance = Head(recipe, scene + path, ACTIONS)
        self.correction = Head(recipe, scene + path, len(YAW_BINS_RAD))

    def context(
        self, pictures: tuple[Tensor, Tensor] | None, goal: Tensor, bulk: Tensor
    ) -> Context:
        """`pictures` are the colour history's tokens and the depth's, each (F, 64, channels)."""
        own = self.norm(torch.stack([self.goal(goal), self.geometry(bulk)], dim=2))
        if pictures is None:
            return Context(own.new_zeros(len(own), 0, own.shape[-1]), own)
        parts = []
        layers = (self.colour, self.depth)
        for layer, tokens, places in zip(layers, pictures, self.places.chunk(2), strict=True):
            if self.training:
                kept = torch.randperm(len(places))[: _KEPT_IN_TRAINING // 2]
                tokens, places = tokens[:, kept], places[kept]
            parts.append(layer(tokens.to(places.dtype)) + places)
        return Context(self.norm(torch.cat(parts, dim=1)).to(own.dtype), own)

    def actions(self, context: Context, goal: Tensor, scene: Tensor) -> tuple[Tensor, Tensor]:
        """Each mode's logit (F, K, MODES), and its actions as shares of the pace."""
        modes = self.action(context, torch.cat([scene, goal], -1)).unflatten(-1, (MODES, -1))
        return modes[..., 0], modes[..., 1:].unflatten(-1, (ACTIONS, 2))

    def risk(self, context: Context, path: Tensor, scene: Tensor) -> tuple[Tensor, Tensor]:
        """Each waypoint's clearance in metres, and each yaw bin's logit.

        The first trains the context, as in the paper; the second does not.
        """
        query = torch.cat([scene, path], -1)
        return 0.3 + 0.3 * self.clearance(context, query), self.correction(
            context.detached(), query
        )


class Head(nn.Module):
    def __init__(self, recipe: Recipe, inputs: int, outputs: int) -> None:
        super().__init__()
        width = recipe.width
        self.query = _perceptron(inputs, 2 * width, 2 * width, width)
        self.layers = nn.ModuleList(CrossAttention(width) for _ in range(recipe.layers))
        self.output = nn.Linear(width, outputs)

    def forward(self, context: Context, inputs: Tensor) -> Tensor:
        query = self.query(inputs)
        for layer in self.layers:
            query = layer(query, context)
        return self.output(query).float()


class CrossAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.ask = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width))
        self.keys_and_values, self.answer = nn.Linear(width, 2 * width), nn.Linear(width, width)
        self.think = nn.Sequential(nn.LayerNorm(width), _perceptron(width, 2 * width, width))

    def forward(self, query: Tensor, context: Context) -> Tensor:
        """Written out, since torch's fused attention is several times slower for so few queries."""

        def by_head(tokens: Tensor) -> Tensor:
            return tokens.unflatten(-1, (-1, _HEAD_WIDTH))

        asked = by_head(self.ask(query)).float() * _HEAD_WIDTH**-0.5  # (F, K, heads, 32)
        own_keys, own_values = by_head(self.keys_and_values(context.own)).float().chunk(2, dim=-2)
        keys, values = by_head(self.keys_and_values(context.pictures)).float().chunk(2, dim=-2)
        with torch.autocast(query.device.type, enabled=False):
            own_scores = (asked[:, :, None] * own_keys).sum(-1)
            scores = torch.cat([own_scores, torch.einsum("fkhd,fthd->fkth", asked, keys)], dim=2)
            weights = scores.mT.softmax(-1).mT
            read = (weights[:, :, :2, :, None] * own_values).sum(2)
            read = read + torch.einsum("fkth,fthd->fkhd", weights[:, :, 2:], values)
        query = query + self.answer(read.flatten(2))
        return query + self.think(query)


def _perceptron(*sizes: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [linear := nn.Linear(inputs, outputs), nn.SiLU()]
        nn.init.normal_(linear.weight, std=(1.5 / inputs) ** 0.5)
    return nn.Sequential(*layers[:-1])
