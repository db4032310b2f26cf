"""Numba kernels, compiled once and cached on disk."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Ranges use inf and NaN, so the flags that assume them away stay off.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz"}
_digest_by_module: dict[str, int] = {}


def kernel(function: Function, **extra: Any) -> Function:
    """Compile a function. It releases the GIL, so threads run it on all cores."""
    # Numba's cache misses edits to a callee in another file, and would run the old code.
    function.__qualname__ += f"_{_source_digest(function):08x}"
    options = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH}
    return cast(Function, numba.njit(**options, **extra)(function))


def inlined(function: Function) -> Function:
    """A kernel that takes arrays and runs for each point: a call would count references to them."""
    return kernel(function, forceinline=True)


def floats(values: Any) -> Array:
    """The one array layout that kernels are compiled for."""
    return np.require(values, np.float64, ["C", "A", "W", "E"])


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
