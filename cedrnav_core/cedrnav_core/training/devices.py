"""All that training does differently on a CPU and on a GPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

import torch
from joblib import cpu_count

from cedrnav_core.support.errors import InputError

_MAX_THREADS = 4  # the matrices are too small to share among more
_CALLS_BEFORE_CAPTURE = 3  # libraries set up their workspaces on first use


def find_device(name: str) -> torch.device:
    gpus = torch.cuda.device_count() if name.startswith("cuda") else 0
    known = ["cpu", *(["cuda"] if gpus else []), *(f"cuda:{index}" for index in range(gpus))]
    if name not in known:
        raise InputError(f"--device: torch finds no '{name}' here; use one of: {', '.join(known)}")
    return torch.device(name)


def fastest_type(device: torch.device) -> torch.dtype:
    """Emulated bfloat16 is many times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


@contextmanager
def few_threads() -> Iterator[None]:
    callers_threads = torch.get_num_threads()
    torch.set_num_threads(min(callers_threads, cpu_count(), _MAX_THREADS))
    try:
        yield
    finally:
        torch.set_num_threads(callers_threads)


@contextmanager
def replayed(step: Callable[[], None], device: torch.device) -> Iterator[Callable[[], None]]:
    """On a GPU, `step` becomes one launch of a CUDA graph. It must keep its state in tensors."""
    if device.type != "cuda":
        yield step
        return
    graph, calls = torch.cuda.CUDAGraph(), count()
    callers, stream = torch.cuda.current_stream(device), torch.cuda.Stream(device)

    def launch() -> None:
        call = next(calls)
        if call < _CALLS_BEFORE_CAPTURE:
            return step()
        if call == _CALLS_BEFORE_CAPTURE:
            with torch.cuda.graph(graph, stream=stream):
                step()
        return graph.replay()

    stream.wait_stream(callers)
    with torch.cuda.device(device), torch.cuda.stream(stream):
        yield launch
    callers.wait_stream(stream)
