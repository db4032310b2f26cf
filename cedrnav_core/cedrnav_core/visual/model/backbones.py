"""The frozen backbones: a colour image to 16 tokens, and a depth image to 64."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, interpolate, layer_norm

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.sensing.readings import Depth
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError
from cedrnav_core.training.devices import fastest_type
from cedrnav_core.visual.model.pretrained import CONVNEXT_STAGES, pretrained
from cedrnav_core.visual.model.recipe import Eyes

COLOUR_GRID, DEPTH_GRID = 4, 8
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Backbones:
    def __init__(self, eyes: Eyes, device: torch.device) -> None:
        self._eyes, self._device = eyes, device
        self._dtype = fastest_type(device)
        self._colour = pretrained(eyes.colour).to(device, self._dtype).eval()
        self._depth = pretrained(eyes.depth).to(device, self._dtype).eval()
        colour, depth = self._colour.config, self._depth.config
        is_transformer = hasattr(colour, "patch_size") and hasattr(colour, "hidden_size")
        if not is_transformer or "convnext" not in depth.model_type:
            raise InputError(
                "give a DINO for --colour-backbone and a ConvNeXt for --depth-backbone"
            )
        self._depth.to(memory_format=torch.channels_last)
        self.channels = colour.hidden_size, depth.hidden_sizes[:CONVNEXT_STAGES][-1]

    @torch.inference_mode()
    def colour_tokens(self, images: Sequence[Array]) -> Tensor:
        """(B, 16, channels), from 8-bit RGB images of one size."""
        pixels = torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 255
        pixels = interpolate(pixels, self._eyes.colour_px, mode="bilinear", antialias=True)
        mean, deviation = torch.tensor([_IMAGENET_MEAN, _IMAGENET_DEVIATION])[..., None, None]
        tokens = self._colour(((pixels - mean) / deviation).to(self._device, self._dtype))[0]
        side = self._eyes.colour_px // self._colour.config.patch_size
        patches = tokens[:, -side * side :]  # after the class token and any registers
        return _pooled(patches.mT.unflatten(2, (side, side)), COLOUR_GRID)

    @torch.inference_mode()
    def depth_tokens(self, depths: Sequence[Depth]) -> Tensor:
        """(B, 64, channels), from depth images that have their mounts."""
        pixels = np.stack([_depth_channels(depth, self._eyes.depth_px) for depth in depths])
        hidden = torch.from_numpy(pixels).permute(0, 3, 1, 2).to(self._device, self._dtype)
        hidden = self._depth.embeddings(hidden)
        for stage in self._depth.encoder.stages[:CONVNEXT_STAGES]:
            hidden = stage(hidden)
        return _pooled(hidden, DEPTH_GRID)


@cache
def backbones(eyes: Eyes, device: str = "cpu") -> Backbones:
    return Backbones(eyes, torch.device(device))


def _pooled(maps: Tensor, side: int) -> Tensor:
    tokens = adaptive_avg_pool2d(maps.float(), side).flatten(2).mT
    return layer_norm(tokens, tokens.shape[-1:]).half().contiguous().cpu()


def _depth_channels(depth: Depth, side: int) -> Array:
    """Nearness, side and height in the robot's frame, so that lens and mount matter little."""
    image, mount = np.asarray(depth.image), depth.mount or Mount()
    rows, columns = (((np.arange(side) + 0.5) * size / side).astype(int) for size in image.shape)
    ahead_m = image[np.ix_(rows, columns)] * (1.0 if image.dtype.kind == "f" else 1e-3)
    valid = np.isfinite(ahead_m) & (ahead_m > 0)
    ahead_m = np.where(valid, ahead_m, 0.0)
    left, up = (depth.cx - columns) / depth.fx, (depth.cy - rows[:, None]) / depth.fy
    x, y, z = (
        ahead_m * (axis[0] + axis[1] * left + axis[2] * up) + origin
        for axis, origin in zip(mount.rotation(), mount[:3], strict=True)
    )
    channels = [4 / (1 + abs(x)) - 1.5, 2 * np.tanh(y / 2), 3 * np.tanh(2 * z) - 1.5]
    return (np.stack(channels, axis=-1) * valid[..., None]).astype(np.float32)
