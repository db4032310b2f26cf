"""Pretraining (actions alone) and fine-tuning (all three heads). Both resume, and take torchrun."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from cedrnav_core.support.errors import InputError
from cedrnav_core.support.progress import progress
from cedrnav_core.training.devices import fastest_type
from cedrnav_core.visual.data.lessons import Lessons
from cedrnav_core.visual.model.batches import draw, read_all
from cedrnav_core.visual.model.checkpoint import Checkpoint
from cedrnav_core.visual.model.losses import WEIGHTS, losses
from cedrnav_core.visual.model.network import Network
from cedrnav_core.visual.model.processes import average_gradients, process_group
from cedrnav_core.visual.model.recipe import Recipe
from cedrnav_core.visual.model.store import Model

SAVE_EVERY = 500
_PICTURED_EVERY = 4
_WARM_UP_UPDATES, _DECAYING_SHARE = 100, 0.7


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
    job = [recipe.model_dump(), pretraining, str(start), sorted(file.name for file in files)]
    with process_group(device) as (rank, device):
        torch.manual_seed(recipe.seed)
        network = _first_network(recipe, pictured, start).to(device).train()
        model = Model(recipe, network, not pretraining)
        optimizer = torch.optim.AdamW(
            network.parameters(), betas=(0.9, 0.98), weight_decay=0.03, fused=True
        )
        checkpoint = Checkpoint(output.with_name(f"{output.name}.resume"), job, model, optimizer)
        done = checkpoint.resume()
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
            average_gradients(network)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            share = min(
                (update + 1) / _WARM_UP_UPDATES, 1, (1 - update / updates) / _DECAYING_SHARE
            )
            optimizer.param_groups[0]["lr"] = recipe.rate * share
            optimizer.step()
            if rank == 0 and (update + 1) % SAVE_EVERY == 0:
                checkpoint.save(update + 1)
        if rank == 0:
            model.save(output)
            checkpoint.path.unlink(missing_ok=True)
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
