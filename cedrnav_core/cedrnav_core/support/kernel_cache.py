"""Where compiled kernels are kept. A cache that is out of reach or damaged costs only time."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from numba.core.caching import FunctionCache, NullCache


def open_cache(function: Callable[..., Any]) -> Any:
    """Numba tries NUMBA_CACHE_DIR, the package's own folder, then the user's cache folder."""
    try:
        return _ForgivingCache(function)
    except RuntimeError:
        _warn_once()
        return NullCache()


class _ForgivingCache(FunctionCache):
    def load_overload(self, arguments: Any, context: Any) -> Any:
        try:
            loaded = super().load_overload(arguments, context)
        except Exception:  # a power cut leaves any bytes, and unpickling those raises anything
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that compile at once can file their results under each other's types.
        return loaded if loaded and loaded.signature.args == tuple(arguments) else None

    def save_overload(self, arguments: Any, compiled: Any) -> None:
        try:
            super().save_overload(arguments, compiled)
        except OSError:
            _warn_once()


@cache
def _warn_once() -> None:
    logging.getLogger(__name__).warning(
        "cedrnav cannot save its compiled code, so every start will compile it again; "
        "set NUMBA_CACHE_DIR to a writable folder with 50 MB free"
    )
