"""Tables that read well in a terminal and paste into Markdown."""

import re
from collections.abc import Sequence

from cedrnav_core.support.errors import printable

_MARKUP = re.compile(r"[\\|<\[$*&]")


def table(header: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1) -> str:
    """The first `labels` columns align left, and the rest right."""
    cells = [list(map(_as_text, row)) for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * (w - 1) + ("-" if i < labels else ":") for i, w in enumerate(widths)])

    def line(row: Sequence[str]) -> str:
        padded = (
            c.ljust(widths[i]) if i < labels else c.rjust(widths[i]) for i, c in enumerate(row)
        )
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(line, cells))


def _as_text(cell: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(cell.split())))
