"""The three losses. The paper names none, so they are ours."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from cedrnav_core.visual.model.batches import Batch
from cedrnav_core.visual.model.network import Network
from cedrnav_core.visual.trajectory import ACTIONS

WEIGHTS = {"action": 0.1, "clearance": 10.0, "correction": 2.0}
_QUANTILE = 0.2  # of clearance: promising room that is not there costs the most
# As shares of the pace. Later actions are less certain, and count for less.
_SPREADS = torch.linspace(0.2, 0.7, ACTIONS)[:, None]


def losses(network: Network, batch: Batch, with_risk: bool) -> dict[str, Tensor]:
    context = network.context(batch.pictures, batch.goal, batch.bulk)
    logits, modes = network.actions(context, batch.goal, batch.scene)
    errors = (modes - batch.actions[:, :, None]).abs() / _SPREADS.to(modes.device)
    result = {"action": -(logits.log_softmax(-1) - errors.sum((-1, -2))).logsumexp(-1).mean()}
    if with_risk:
        clearances_m, bins = network.risk(context, batch.path, batch.scene_along_path)
        misses = smooth_l1_loss(clearances_m, batch.clearances_m, reduction="none", beta=0.02)
        weights = torch.where(clearances_m > batch.clearances_m, 1 - _QUANTILE, _QUANTILE)
        result["clearance"] = (2 * weights * misses).mean()
        result["correction"] = binary_cross_entropy_with_logits(bins, batch.feasible)
    return result
