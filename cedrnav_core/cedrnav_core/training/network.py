"""The mixture network and its loss: equations 9 and 10 of the CeDR-Nav paper."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn

from cedrnav_core.policy.mixture import Layer, sector_directions
from cedrnav_core.training.recipe import Recipe


class MixtureNetwork(nn.Module):
    mean: Tensor
    gain: Tensor
    directions: Tensor

    def __init__(self, recipe: Recipe, sample: Tensor, sectors: int, dtype: torch.dtype) -> None:
        """`sample` holds some rows of features, which set how they are standardised."""
        super().__init__()
        gain = 1 / (sample.float().std(dim=0) + 8)
        gain[sectors : sectors + 6] *= 2  # the goal has few features, and matters as much
        self.register_buffer("mean", sample.float().mean(dim=0).round().to(dtype))
        self.register_buffer("gain", gain.to(dtype))
        self.register_buffer("directions", torch.from_numpy(sector_directions(sectors)).to(dtype))
        inputs = sample.shape[1] + sum(recipe.point_encoder[-1:])
        self.point_layers = _stack(2, *recipe.point_encoder)
        self.layers = _stack(inputs, *recipe.hidden, 3 * recipe.components)
        self._registered = nn.ModuleList([*self.point_layers, *self.layers])
        with torch.no_grad():  # the components start spread from right turn to left
            self.layers[-1].weight.mul_(0.3)
            _, speeds, turns = self.layers[-1].bias.view(3, -1)
            speeds.fill_(0.4)
            turns.copy_(torch.linspace(-0.8, 0.8, len(turns)) * (len(turns) > 1))

    def forward(self, features: Tensor) -> Tensor:
        """Logits, speeds and turning rates, (3, K, B), for features (B, size)."""
        raw = features.to(self.mean.dtype)
        inputs = (raw - self.mean).mul_(self.gain)
        if self.point_layers:
            points = raw[:, : len(self.directions), None] * self.directions
            inputs = torch.cat([inputs, _forward(self.point_layers, points).amax(dim=1)], dim=1)
        # With the batch last, the loss reduces over whole rows, which is much faster.
        return _forward(self.layers, inputs).T.contiguous().float().view(3, -1, len(features))

    def export(self) -> tuple[list[Layer], list[Layer]]:
        """Both stacks for numpy, with the standardisation folded into the first layer."""
        layers, point_layers = (
            [
                Layer(x.weight.T.numpy(force=True).copy(), x.bias.numpy(force=True).copy())
                for x in stack
            ]
            for stack in (self.layers, self.point_layers)
        )
        weight, bias = layers[0]
        weight[: len(self.gain)] *= self.gain.float().numpy(force=True)[:, None]
        bias -= self.mean.float().numpy(force=True) @ weight[: len(self.gain)]
        return layers, point_layers


def negative_log_likelihood(mixture: Tensor, actions: Tensor, sigma: float) -> Tensor:
    """The mean over a batch, for a mixture (3, K, B) and actions (B, 2)."""
    logits, means = mixture.split([1, 2])
    errors = means - actions.T.contiguous()[:, None]
    exponents = logits[0].log_softmax(dim=0) - (errors * errors).sum(dim=0) / (2 * sigma**2)
    # Far components add nothing to the sum, but their denormal gradients slow a CPU to a crawl.
    floor = exponents.detach().amax(dim=0) - 30
    return math.log(math.tau * sigma**2) - exponents.clamp(min=floor).logsumexp(dim=0).mean()


def _stack(*widths: int) -> list[nn.Linear]:
    return [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths)]


def _forward(layers: list[nn.Linear], values: Tensor) -> Tensor:
    for index, layer in enumerate(layers):
        values = values.relu_() if index else values
        values = nn.functional.linear(values, layer.weight.to(values), layer.bias.to(values))
    return values
