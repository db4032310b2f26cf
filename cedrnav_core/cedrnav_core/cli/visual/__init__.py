"""The `visual` subcommands. Their signatures and docstrings are the help text."""

from collections.abc import Callable

from cedrnav_core.cli.visual.learning import bag, collect, run, train, video
from cedrnav_core.cli.visual.measuring import evaluate, picture, table

COMMANDS: dict[str, Callable[..., None]] = {
    "run": run,
    "collect": collect,
    "bag": bag,
    "video": video,
    "train": train,
    "eval": evaluate,
    "table": table,
    "picture": picture,
}


def visual() -> None:
    """Navigate from a camera, with one model for every body (EA-Nav)."""
