"""The error for an optional package that is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from cedrnav_core.support.errors import InputError


@contextmanager
def needs_extra(install: str = "pip install '.[visual]'") -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"this needs the package '{error.name}'; run: {install}") from error
