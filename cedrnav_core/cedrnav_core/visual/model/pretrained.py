"""Pretrained networks by name, through `transformers`."""

import re
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from cedrnav_core.support.errors import InputError
from cedrnav_core.visual.extra import needs_extra

CONVNEXT_STAGES = 3  # of four: the last has too coarse a grid
_TIMM_TO_TRANSFORMERS = {
    r"^stem\.0": "embeddings.patch_embeddings",
    r"^stem\.1": "embeddings.layernorm",
    r"^stages": "encoder.stages",
    r"\.downsample\.": ".downsampling_layer.",
    r"\.blocks\.": ".layers.",
    r"\.conv_dw\.": ".dwconv.",
    r"\.norm\.": ".layernorm.",
    r"\.mlp\.fc": ".pwconv",
    r"\.gamma$": ".layer_scale_parameter",
}


def pretrained(name: str) -> Any:
    with needs_extra():
        from transformers import AutoModel
        from transformers.utils import cached_file
        from transformers.utils.logging import disable_progress_bar
    disable_progress_bar()
    try:
        if name.startswith("timm/"):
            return _convnext_of(load_file(Path(cached_file(name, "model.safetensors"))))
        return AutoModel.from_pretrained(name, use_safetensors=True, trust_remote_code=False)
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"{name}: cannot load this backbone ({str(error).splitlines()[0][:150]}); "
            "check the name, and run `hf auth login` if it is gated, as DINOv3 is"
        ) from error


def _convnext_of(timm_weights: dict[str, torch.Tensor]) -> Any:
    """A ConvNeXt of timm's, without that package."""
    from transformers import ConvNextConfig, ConvNextModel

    weights = {}
    for key, tensor in timm_weights.items():
        for old, new in _TIMM_TO_TRANSFORMERS.items():
            key = re.sub(old, new, key)
        weights[key] = tensor
    stages = range(CONVNEXT_STAGES)
    model = ConvNextModel(
        ConvNextConfig(
            num_stages=CONVNEXT_STAGES,
            hidden_sizes=[len(timm_weights[f"stages.{i}.blocks.0.gamma"]) for i in stages],
            depths=[
                sum(k.startswith(f"stages.{i}.") and k.endswith("gamma") for k in timm_weights)
                for i in stages
            ],
        )
    )
    model.layernorm = torch.nn.Identity()
    model.load_state_dict({key: weights[key] for key in model.state_dict()})
    return model
