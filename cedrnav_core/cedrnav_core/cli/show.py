"""`cedrnav show`."""

from pathlib import Path

from cedrnav_core.cli import printing
from cedrnav_core.cli.commands import OptionalOutput


def show(robot: str, /, output: OptionalOutput = None) -> None:
    """Draw a robot's body, drive axis and sensor views, to check them before it moves.

    Args:
        robot: A robot YAML, or a shipped name such as go2.
        output: A PNG, SVG or PDF file; by default, a PNG named after the YAML, in this folder.
    """
    from cedrnav_core.embodiment.robot import load_robot

    loaded, path = load_robot(robot), output or Path(f"{Path(robot).stem}.png")
    from cedrnav_core.evaluation.portrait import draw_robot

    draw_robot(loaded, path)
    printing.say(f"Drew {loaded.name} in {path}")
