"""Counts that users choose."""

from cedrnav_core.support.errors import InputError


def check_count(option: str, count: int | None, most: int) -> None:
    """None stands for an option that was left out."""
    if count is not None and not 1 <= count <= most:
        raise InputError(f"{option}: is {count}; give a number from 1 to {most:,}")
