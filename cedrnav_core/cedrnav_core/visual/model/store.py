"""A visual model's file: the heads and the recipe. The backbones go by name."""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.nn.functional import pad

from cedrnav_core.support.compiled import Array
from cedrnav_core.visual.model.format import FORMAT
from cedrnav_core.visual.model.network import Network
from cedrnav_core.visual.model.recipe import Recipe
from cedrnav_core.visual.space.probes import PROBES

# Earlier models had no probes. With no weight on those, they answer as they did.
_PROBED = ("clearance.query.0.weight", "correction.query.0.weight")


class Model(NamedTuple):
    recipe: Recipe
    network: Network
    knows_risk: bool  # pretraining leaves the clearance and correction heads as they were

    def save(self, path: Path, extra: dict[str, Array] | None = None, **header: Any) -> None:
        weights = {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}
        header |= {"recipe": self.recipe.model_dump(), "knows_risk": self.knows_risk}
        FORMAT.write(path, weights | (extra or {}), header)

    @classmethod
    def load(cls, path: Path) -> "Model":
        with FORMAT.open(path) as (file, header):
            recipe = Recipe.model_validate(header["recipe"])
            colour, depth = (file.get_tensor(f"{n}.weight").shape[1] for n in ("colour", "depth"))
            with torch.device("meta"):
                network = Network(recipe, (colour, depth))
            weights = {}
            for name, wanted in network.state_dict().items():
                weights[name] = torch.from_numpy(file.get_tensor(name)).float()
                if name in _PROBED and weights[name].shape[1] == wanted.shape[1] - PROBES:
                    weights[name] = pad(weights[name], (0, PROBES))
                if weights[name].shape != wanted.shape or not weights[name].isfinite().all():
                    raise ValueError(f"{name} has the wrong shape, or is not finite")
            network.load_state_dict(weights, assign=True)
            return cls(recipe, network.eval(), bool(header["knows_risk"]))
