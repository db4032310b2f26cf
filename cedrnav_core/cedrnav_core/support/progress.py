"""Progress bars, on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], what: str, total: int) -> Iterable[Item]:
    """Show a bar once the work has taken a second; in a log, only now and then."""
    interval_s = 0.1 if sys.stderr.isatty() else 5.0
    return tqdm(items, what, total, leave=False, delay=1.0, mininterval=interval_s)
