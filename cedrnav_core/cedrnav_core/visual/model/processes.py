"""Training in several processes, as torchrun starts them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
import torch.distributed as distributed

from cedrnav_core.training.devices import find_device


@contextmanager
def process_group(device: str) -> Iterator[tuple[int, str]]:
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


def average_gradients(network: torch.nn.Module) -> None:
    """Every process uses the same heads in an update, so the same gradients exist in each."""
    if distributed.is_initialized():
        gradients = [each.grad for each in network.parameters() if each.grad is not None]
        flat = torch.cat([gradient.flatten() for gradient in gradients])
        distributed.all_reduce(flat)
        for gradient, total in zip(
            gradients, flat.split([g.numel() for g in gradients]), strict=True
        ):
            gradient.copy_(total.view_as(gradient) / distributed.get_world_size())
