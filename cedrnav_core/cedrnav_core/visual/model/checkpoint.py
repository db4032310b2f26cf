"""Unfinished training: the model's file, with the optimizer's state added."""

from pathlib import Path
from typing import NamedTuple

import torch

from cedrnav_core.support.errors import InputError
from cedrnav_core.visual.model.format import FORMAT
from cedrnav_core.visual.model.store import Model

_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


class Checkpoint(NamedTuple):
    path: Path
    job: object  # all that must be the same for a run to go on from it
    model: Model
    optimizer: torch.optim.Optimizer

    def save(self, done: int) -> None:
        moments = {
            f"{index}.{name}": state[name].cpu().numpy()
            for index, state in self.optimizer.state_dict()["state"].items()
            for name in _MOMENTS
        }
        self.model._replace(knows_risk=False).save(self.path, moments, job=self.job, done=done)

    def resume(self) -> int:
        """Restore the model and the optimizer, and return how many updates are done."""
        if not self.path.exists():
            return 0
        with FORMAT.open(self.path) as (file, header):
            if header["job"] != self.job:
                raise InputError(
                    f"{self.path}: is from a run with other settings; repeat those, or delete it"
                )
            network, state = self.model.network, self.optimizer.state_dict()
            network.load_state_dict(Model.load(self.path).network.state_dict())
            for index, weights in enumerate(network.parameters()):
                if f"{index}.step" in file.offset_keys():
                    moments = [torch.tensor(file.get_tensor(f"{index}.{n}")) for n in _MOMENTS]
                    if [each.shape for each in moments] != [(), weights.shape, weights.shape]:
                        raise ValueError("the optimizer's state has the wrong shape")
                    state["state"][index] = dict(zip(_MOMENTS, moments, strict=True))
            self.optimizer.load_state_dict(state)
            return int(header["done"])
