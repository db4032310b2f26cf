"""The training loop."""

import torch

from cedrnav_core.support.errors import InputError
from cedrnav_core.support.progress import progress
from cedrnav_core.training.dataset import Dataset
from cedrnav_core.training.network import MixtureNetwork, negative_log_likelihood
from cedrnav_core.training.optimizer import Adam, Muon
from cedrnav_core.training.recipe import Recipe

_MAX_THREADS = 4  # the matrices are too small to share among more
_WARM_UP_UPDATES = 50
_DECAYING_SHARE = 0.7


def fit(dataset: Dataset, recipe: Recipe, device_name: str) -> MixtureNetwork:
    device = _find_device(device_name)
    dtype = torch.bfloat16 if recipe.half_precision and _has_bfloat16(device) else torch.float32
    features, actions = torch.from_numpy(dataset.features), torch.from_numpy(dataset.actions)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(recipe.seed)
        network = MixtureNetwork(recipe, features[::37], dataset.sectors, dtype).to(device)
    features, actions = features.to(device), actions.to(device)
    optimizers = _optimizers(network, recipe, dtype)
    parameters = [parameter for optimizer in optimizers for parameter in optimizer.parameters]
    rng = torch.Generator(device).manual_seed(recipe.seed)

    callers_threads = torch.get_num_threads()
    torch.set_num_threads(min(callers_threads, _MAX_THREADS))
    for update in progress(range(recipe.updates), "training", recipe.updates):
        rows = torch.randint(len(features), (recipe.batch,), generator=rng, device=device)
        mixture = network(features.index_select(0, rows))
        loss = negative_log_likelihood(mixture, actions.index_select(0, rows), recipe.sigma)
        gradients = iter(torch.autograd.grad(loss, parameters))
        with torch.no_grad():
            for optimizer in optimizers:
                own = [next(gradients) for _ in optimizer.parameters]
                optimizer.step(own, _rate_share(recipe, update))
    torch.set_num_threads(callers_threads)
    return network


def _optimizers(network: MixtureNetwork, recipe: Recipe, dtype: torch.dtype) -> list[Adam | Muon]:
    if recipe.muon_rate is None:
        return [Adam(list(network.parameters()), recipe.adam_rate)]
    hidden: list[torch.Tensor] = [layer.weight for layer in network.layers[:-1]]
    others: list[torch.Tensor] = [
        p for p in network.parameters() if all(p is not h for h in hidden)
    ]
    return [Muon(hidden, recipe.muon_rate, dtype), Adam(others, recipe.adam_rate)]


def _rate_share(recipe: Recipe, update: int) -> float:
    if not recipe.decays:
        return 1.0
    return min(
        (update + 1) / _WARM_UP_UPDATES, 1.0, (1 - update / recipe.updates) / _DECAYING_SHARE
    )


def _find_device(name: str) -> torch.device:
    gpus = torch.cuda.device_count() if name.startswith("cuda") else 0
    known = ["cpu", *(["cuda"] if gpus else []), *(f"cuda:{index}" for index in range(gpus))]
    if name not in known:
        raise InputError(f"--device: torch finds no '{name}' here; use one of: {', '.join(known)}")
    return torch.device(name)


def _has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is many times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu._is_avx512_bf16_supported())
