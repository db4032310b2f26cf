"""Numba kernels, compiled once and cached on disk."""

import gc
import logging
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from cedrnav_core.support.kernel_cache import open_cache

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Ranges use inf and NaN, so the flags that assume them away stay off.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz"}
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH, "no_cfunc_wrapper": True}
_digest_by_module: dict[str, int] = {}


def kernel(function: Function, **extra: Any) -> Function:
    """Compile a function. It releases the GIL, so threads run it on all cores."""
    # Numba's cache misses edits to a callee in another file, and would run the old code.
    function.__qualname__ += f"_{_source_digest(function):08x}"
    compiled = numba.njit(**_OPTIONS, **extra)(function)
    compiled._cache = open_cache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A kernel that takes arrays and runs for each point: a call would count references to them."""
    return kernel(function, forceinline=True)


def floats(values: Any) -> Array:
    """The one array layout that kernels are compiled for."""
    array = np.asarray(values, np.float64, order="C")
    return array if array.flags.behaved else array.copy()


def _source_digest(function: Callable[..., Any]) -> int:
    """A checksum of the function's file, and of the kernels and constants that it imports."""
    if function.__module__ not in _digest_by_module:
        imported = [
            _digest_by_module.get(value.__module__) if hasattr(value, "py_func") else value
            for value in function.__globals__.values()
            if hasattr(value, "py_func") or isinstance(value, int | float)
        ]
        source = Path(function.__code__.co_filename).read_bytes()
        _digest_by_module[function.__module__] = zlib.crc32(source + repr(imported).encode())
    return _digest_by_module[function.__module__]


class _WhileCompiling(event.Listener):
    def __init__(self) -> None:
        self._callers_thresholds: list[tuple[int, int, int]] = []

    def on_start(self, _: event.Event) -> None:
        self._callers_thresholds.append(gc.get_threshold())
        gc.set_threshold(100_000)  # at the usual rate, collecting garbage adds a tenth
        _announce_once()

    def on_end(self, _: event.Event) -> None:
        gc.set_threshold(*self._callers_thresholds.pop())


@cache
def _announce_once() -> None:
    if sys.stderr and sys.stderr.isatty():
        logging.getLogger(__name__).info("Compiling, for up to half a minute; later runs reuse it")


event.register("numba:compile", _WhileCompiling())
