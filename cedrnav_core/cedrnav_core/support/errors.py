"""The one error that users are meant to see."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the cause and the fix."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The nearest choice to a mistyped word, or all of them if none is near."""
    names = sorted(choices)
    nearest = difflib.get_close_matches(word.lower(), names, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"use one of: {', '.join(names)}"
