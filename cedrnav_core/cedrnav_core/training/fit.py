"""The training loop, for one network or several at once."""

from collections.abc import Sequence
from multiprocessing import parent_process

import numpy as np
import torch

from cedrnav_core.support.progress import progress
from cedrnav_core.training.dataset import Dataset
from cedrnav_core.training.devices import fastest_type, few_threads, find_device, replayed
from cedrnav_core.training.network import MixtureNetworks, negative_log_likelihood
from cedrnav_core.training.optimizer import Adam, Muon
from cedrnav_core.training.recipe import Recipe

_WARM_UP_UPDATES = 50
_DECAYING_SHARE = 0.7
_UPDATES_PER_DRAW = 100


def fit(
    datasets: Sequence[Dataset], seeds: Sequence[int], recipe: Recipe, device_name: str
) -> MixtureNetworks:
    """One network for each dataset and seed."""
    device = find_device(device_name)
    trainer = Trainer(datasets, seeds, recipe, device)
    rngs = [torch.Generator(device).manual_seed(seed) for seed in seeds]
    counts = range(recipe.updates)
    is_worker = parent_process() is not None  # the bars of several would overwrite each other
    with few_threads(), replayed(trainer.update, device) as update:
        for count in counts if is_worker else progress(counts, "training", recipe.updates):
            if count % _UPDATES_PER_DRAW == 0:
                trainer.draw_rows(rngs)
            update()
    return trainer.networks


class Trainer:
    """All that an update reads and writes stays on the device, at the same addresses."""

    def __init__(
        self,
        datasets: Sequence[Dataset],
        seeds: Sequence[int],
        recipe: Recipe,
        device: torch.device,
    ) -> None:
        dtype = fastest_type(device) if recipe.half_precision else torch.float32
        self.networks = MixtureNetworks(datasets, seeds, recipe, device, dtype)
        self._sigma, self._optimizers = recipe.sigma, _optimizers(self.networks, recipe, dtype)
        self._parameters = [p for optimizer in self._optimizers for p in optimizer.parameters]
        self._features, self._actions = (
            torch.from_numpy(np.concatenate(parts) if parts[1:] else parts[0]).to(device)
            for parts in ([d.features for d in datasets], [d.actions for d in datasets])
        )
        self._first_rows = np.cumsum([0, *(len(d.actions) for d in datasets)]).tolist()
        self._rate_shares = _rate_shares(recipe).to(device)
        self._count = torch.zeros(1, dtype=torch.int64, device=device)
        self._rows = self._count.new_zeros(_UPDATES_PER_DRAW, len(datasets), recipe.batch)

    def draw_rows(self, rngs: Sequence[torch.Generator]) -> None:
        """Choose the next batches. A network gets the same ones whatever trains beside it."""
        for index, rng in enumerate(rngs):
            first, end = self._first_rows[index : index + 2]
            self._rows[:, index] = first + torch.empty_like(
                self._rows[:, index], memory_format=torch.contiguous_format
            ).random_(end - first, generator=rng)

    def update(self) -> None:
        rows = self._rows.index_select(0, self._count % _UPDATES_PER_DRAW).view(-1)
        features, actions = (
            table.index_select(0, rows).unflatten(0, self._rows.shape[1:])
            for table in (self._features, self._actions)
        )
        loss = negative_log_likelihood(self.networks(features), actions, self._sigma).sum()
        gradients = iter(torch.autograd.grad(loss, self._parameters))
        with torch.no_grad():
            rate_share = self._rate_shares.index_select(0, self._count).squeeze()
            for optimizer in self._optimizers:
                optimizer.step([next(gradients) for _ in optimizer.parameters], rate_share)
            self._count += 1


def _optimizers(networks: MixtureNetworks, recipe: Recipe, dtype: torch.dtype) -> list[Adam | Muon]:
    if recipe.muon_rate is None:
        return [Adam(networks.parameters, recipe.adam_rate)]
    hidden = [layer.weight for layer in networks.layers[:-1]]
    others = [p for p in networks.parameters if all(p is not h for h in hidden)]
    return [Muon(hidden, recipe.muon_rate, dtype), Adam(others, recipe.adam_rate)]


def _rate_shares(recipe: Recipe) -> torch.Tensor:
    """The share of the full learning rate at each update."""
    if not recipe.decays:
        return torch.ones(recipe.updates)
    done = torch.arange(recipe.updates)
    rising, falling = (done + 1) / _WARM_UP_UPDATES, (1 - done / recipe.updates) / _DECAYING_SHARE
    return rising.minimum(falling).clamp(max=1)
