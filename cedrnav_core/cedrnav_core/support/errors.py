"""The one error that users are meant to see, and text that is safe to show them."""

import difflib
import re
from collections.abc import Iterable

# Control codes, line and direction marks, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class InputError(ValueError):
    """Bad input. The message is one line, which names the cause and the fix."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


def printable(text: str) -> str:
    """With whatever a terminal or a picture would act on spelt out, as Python would."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def brief(error: BaseException) -> str:
    """A library's error, short enough to go inside one of ours."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return text.partition("\n")[0][:120]


def suggest(word: str, choices: Iterable[str]) -> str:
    """The nearest choice to a mistyped word, or all of them if none is near."""
    names = sorted(choices)
    nearest = difflib.get_close_matches(word.lower(), names, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"use one of: {', '.join(names)}"
