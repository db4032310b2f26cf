"""The mixture network and its loss: equations 9 and 10 of the CeDR-Nav paper.

Every tensor's first axis, M, runs over networks that train side by side and share nothing.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from cedrnav_core.policy.mixture import Layer, sector_directions
from cedrnav_core.training.dataset import Dataset
from cedrnav_core.training.recipe import Recipe

_SAMPLE_EVERY = 37  # pairs, to find each feature's mean and spread


class Linear(NamedTuple):
    weight: Tensor  # (M, inputs, outputs)
    bias: Tensor  # (M, 1, outputs)


class MixtureNetworks:
    def __init__(
        self,
        datasets: Sequence[Dataset],
        seeds: Sequence[int],
        recipe: Recipe,
        device: torch.device,
        dtype: torch.dtype,
    ) -> None:
        """Each network starts from its own seed, and standardises as its own dataset needs."""
        sectors = datasets[0].sectors
        samples = [
            torch.from_numpy(dataset.features[::_SAMPLE_EVERY]).float() for dataset in datasets
        ]
        mean = torch.stack([sample.mean(dim=0, keepdim=True).round() for sample in samples])
        spreads = [sample.std(dim=0, unbiased=len(sample) > 1, keepdim=True) for sample in samples]
        gain = 1 / (torch.stack(spreads) + 8)
        gain[..., sectors : sectors + 6] *= 2  # the goal has few features, and matters as much
        self._mean, self._gain = mean.to(device, dtype), gain.to(device, dtype)
        self._directions = torch.from_numpy(sector_directions(sectors)).to(device, dtype)

        rngs = [torch.Generator().manual_seed(seed) for seed in seeds]
        inputs = mean.shape[-1] + sum(recipe.point_encoder[-1:])
        self.point_layers = _stack(rngs, device, 2, *recipe.point_encoder)
        self.layers = _stack(rngs, device, inputs, *recipe.hidden, 3 * recipe.components)
        # The components start spread from right turn to left.
        self.layers[-1].weight.mul_(0.3)
        _, speeds, turns = self.layers[-1].bias.chunk(3, dim=-1)
        speeds.fill_(0.4)
        turns.copy_(torch.linspace(-0.8, 0.8, recipe.components) * (recipe.components > 1))
        self.parameters = [
            tensor.requires_grad_() for layer in self.point_layers + self.layers for tensor in layer
        ]

    def __call__(self, features: Tensor) -> Tensor:
        """Logits, speeds and turning rates, (M, 3, K, B), for features (M, B, size)."""
        networks, batch, _ = features.shape
        raw = features.to(self._mean.dtype)
        inputs = (raw - self._mean).mul_(self._gain)
        if self.point_layers:
            points = raw[..., : len(self._directions), None] * self._directions
            encoded = _forward(self.point_layers, points.flatten(1, 2)).unflatten(1, (batch, -1))
            most = encoded.max(dim=2).values  # its gradient is much faster than that of `amax`
            inputs = torch.cat([inputs, most], dim=2)
        # With the batch last, the loss reduces over whole rows, which is much faster.
        return _forward(self.layers, inputs).mT.contiguous().float().view(networks, 3, -1, batch)

    def export(self, index: int) -> tuple[list[Layer], list[Layer]]:
        """One network's stacks for numpy, with the standardisation folded into the first layer."""
        layers, point_layers = (
            [
                Layer(*(t.numpy(force=True).copy() for t in (weight[index], bias[index, 0])))
                for weight, bias in stack
            ]
            for stack in (self.layers, self.point_layers)
        )
        mean, gain = (t[index, 0].float().numpy(force=True) for t in (self._mean, self._gain))
        weight, bias = layers[0]
        weight[: len(gain)] *= gain[:, None]
        bias -= mean @ weight[: len(gain)]
        return layers, point_layers


def negative_log_likelihood(mixture: Tensor, actions: Tensor, sigma: float) -> Tensor:
    """Each network's mean over its batch, (M,), for mixtures (M, 3, K, B) and actions (M, B, 2)."""
    logits, means = mixture.split([1, 2], dim=1)
    errors = means - actions.mT.contiguous()[:, :, None]
    exponents = logits.squeeze(1).log_softmax(dim=1) - (errors * errors).sum(dim=1) / (2 * sigma**2)
    # Far components add nothing to the sum, but their denormal gradients slow a CPU to a crawl.
    floor = exponents.detach().amax(dim=1, keepdim=True) - 30
    return math.log(math.tau * sigma**2) - exponents.clamp(min=floor).logsumexp(dim=1).mean(dim=1)


def _stack(rngs: Sequence[torch.Generator], device: torch.device, *widths: int) -> list[Linear]:
    def uniform(bound: float, *shape: int) -> Tensor:
        drawn = [torch.empty(shape).uniform_(-bound, bound, generator=rng) for rng in rngs]
        return torch.stack(drawn).to(device)

    return [
        Linear(uniform(inputs**-0.5, inputs, outputs), uniform(inputs**-0.5, 1, outputs))
        for inputs, outputs in pairwise(widths)
    ]


def _forward(layers: list[Linear], values: Tensor) -> Tensor:
    for index, (weight, bias) in enumerate(layers):
        values = values.relu_() if index else values
        values = torch.baddbmm(bias.to(values), values, weight.to(values))
    return values
