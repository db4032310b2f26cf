"""Pretraining (actions alone) and fine-tuning (all three heads). Both resume, and take torchrun."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
import torch.distributed as distributed

from cedrnav_core.support.errors import InputError
from cedrnav_core.support.progress import progress
from cedrnav_core.training.devices import fastest_type, find_device
from cedrnav_core.visual.data.lessons import Lessons
from cedrnav_core.visual.model.batches import draw, read_all
from cedrnav_core.visual.model.format import FORMAT
from cedrnav_core.visual.model.losses import WEIGHTS, losses
from cedrnav_core.visual.model.network import Network
from cedrnav_core.visual.model.recipe import Recipe
from cedrnav_core.visual.model.store import Model

SAVE_EVERY = 500
_PICTURED_EVERY = 4
_WARM_UP_UPDATES, _DECAYING_SHARE = 100, 0.7
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


def train(
    files: Sequence[Path],
    output: Path,
    recipe: Recipe,
    pretraining: bool = False,
    start: Path | None = None,
    device: str = "cpu",
) -> Model:
    """Until it is done, progress is kept beside `output`, and the same call goes on from there."""
    pictured, outlined = read_all(files, recipe)
    if pictured is None:
        raise InputError("no lessons have pictures; give --pictured-rooms of 1 or more, or a bag")
    updates = recipe.pretraining_updates if pretraining else recipe.updates
    checkpoint = output.with_name(f"{output.name}.resume")
    job = [recipe.model_dump(), pretraining, str(start), sorted(file.name for file in files)]
    with _process_group(device) as (rank, device):
        torch.manual_seed(recipe.seed)
        network = _first_network(recipe, pictured, start).to(device).train()
        model = Model(recipe, network, not pretraining)
        optimizer = torch.optim.AdamW(
            network.parameters(), betas=(0.9, 0.98), weight_decay=0.03, fused=True
        )
        done = _resume(checkpoint, job, network, optimizer) if checkpoint.exists() else 0
        for update in progress(range(done, updates), "training", updates - done):
            rng = np.random.default_rng([recipe.seed, pretraining, update, rank])
            torch.manual_seed(int(rng.integers(2**62)))
            blind = outlined if recipe.outline and update % _PICTURED_EVERY else None
            batch = draw(blind or pictured, recipe, rng, device)
            kind = torch.device(device)
            with torch.autocast(kind.type, torch.bfloat16, fastest_type(kind) == torch.bfloat16):
                parts = losses(network, batch, with_risk=not pretraining)
            optimizer.zero_grad()
            torch.stack([WEIGHTS[name] * loss for name, loss in parts.items()]).sum().backward()
            _average_gradients(network)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            share = min(
                (update + 1) / _WARM_UP_UPDATES, 1, (1 - update / updates) / _DECAYING_SHARE
            )
            optimizer.param_groups[0]["lr"] = recipe.rate * share
            optimizer.step()
            if rank == 0 and (update + 1) % SAVE_EVERY == 0:
                moments = {
                    f"{index}.{name}": state[name].cpu().numpy()
                    for index, state in optimizer.state_dict()["state"].items()
                    for name in _MOMENTS
                }
                model._replace(knows_risk=False).save(checkpoint, moments, job=job, done=update + 1)
        if rank == 0:
            model.save(output)
            checkpoint.unlink(missing_ok=True)
    network.cpu().eval()
    return model


@torch.inference_mode()
def validation_losses(model: Model, lessons: Lessons, batches: int = 12) -> dict[str, float]:
    """On augmented trajectories, however the model was trained."""
    rng, recipe = np.random.default_rng(0), model.recipe.model_copy(update={"augmented": True})
    rows = [
        losses(model.network, draw(lessons, recipe, rng), model.knows_risk) for _ in range(batches)
    ]
    return {name: float(sum(row[name] for row in rows)) / batches for name in rows[0]}


def _first_network(recipe: Recipe, lessons: Lessons, start: Path | None) -> Network:
    if start is None:
        return Network(recipe, (lessons.colour.shape[2], lessons.depth.shape[2]))
    earlier = Model.load(start)
    for name in ("eyes", "width", "layers", "outline"):
        if getattr(earlier.recipe, name) != getattr(recipe, name):
            raise InputError(
                f"{start}: differs in its {name}; give the same --preset and backbones"
            )
    return earlier.network


def _resume(path: Path, job: object, network: Network, optimizer: torch.optim.Optimizer) -> int:
    with FORMAT.open(path) as (file, header):
        if header["job"] != job:
            raise InputError(
                f"{path}: is from a run with other settings; repeat those, or delete it"
            )
        network.load_state_dict(Model.load(path).network.state_dict())
        state = optimizer.state_dict()
        stored = [key.split(".")[0] for key in file.offset_keys() if key.endswith(".step")]
        state["state"] = {
            int(index): {
                name: torch.tensor(file.get_tensor(f"{index}.{name}")) for name in _MOMENTS
            }
            for index in stored
        }
        optimizer.load_state_dict(state)
        return int(header["done"])


@contextmanager
def _process_group(device: str) -> Iterator[tuple[int, str]]:
    """This process's rank and device."""
    find_device(device)
    if "WORLD_SIZE" not in os.environ:
        yield 0, device
        return
    if device != "cpu":
        torch.cuda.set_device(device := f"cuda:{os.environ['LOCAL_RANK']}")
    distributed.init_process_group("gloo" if device == "cpu" else "nccl")
    try:
        yield distributed.get_rank(), device
    finally:
        distributed.destroy_process_group()


def _average_gradients(network: Network) -> None:
    """Every process uses the same heads in an update, so the same gradients exist in each."""
    if distributed.is_initialized():
        gradients = [each.grad for each in network.parameters() if each.grad is not None]
        flat = torch.cat([gradient.flatten() for gradient in gradients])
        distributed.all_reduce(flat)
        for gradient, total in zip(
            gradients, flat.split([g.numel() for g in gradients]), strict=True
        ):
            gradient.copy_(total.view_as(gradient) / distributed.get_world_size())
