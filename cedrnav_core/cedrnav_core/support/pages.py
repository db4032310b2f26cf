"""HTML pages from templates. Whatever users typed stays text."""

from pathlib import Path
from typing import Any

import jinja2

from cedrnav_core.support.compiled import Array
from cedrnav_core.support.files import written_whole


def write_page(path: Path, template: Path, **values: Any) -> None:
    templates = jinja2.Environment(autoescape=True, trim_blocks=True)
    templates.filters["pairs"] = pairs
    page = templates.from_string(template.read_text(encoding="utf-8")).render(**values)
    with written_whole(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def pairs(points: Array, separator: str = " ") -> str:
    """Points as SVG writes them."""
    return separator.join(f"{x:.3f},{y:.3f}" for x, y in points[:, :2].tolist())
