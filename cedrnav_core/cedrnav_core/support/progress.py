"""Progress bars, on standard error."""

import sys
from collections.abc import Iterable
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], what: str, total: int) -> Iterable[Item]:
    """Show a bar once the work has taken a second; in a log, only now and then."""
    # In a log, a bar inside another takes its place, since moving the cursor would litter it.
    style: dict[str, Any] = {} if sys.stderr.isatty() else {"mininterval": 5.0, "position": 0}
    return tqdm(items, what, total, leave=False, delay=1.0, **style)
