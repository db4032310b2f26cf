"""`cedrnav collect`."""

from cedrnav_core.cli import printing
from cedrnav_core.cli.commands import Output, check_output
from cedrnav_core.demos import DEFAULT_EPISODES


def collect(
    output: Output,
    source: str = "source",
    episodes: int = DEFAULT_EPISODES,
    seed: int = 0,
    json: bool = False,
) -> None:
    """Collect demonstrations from the expert, for `train --demos`.

    Args:
        output: The demonstration file to write.
        source: The robot that drives: a YAML, or a shipped name.
        episodes: How many successful episodes to keep.
        seed: Chooses the worlds.
        json: Print one JSON object.
    """
    from cedrnav_core.demos.collect import collect
    from cedrnav_core.demos.store import Demonstrations, write_demonstrations
    from cedrnav_core.embodiment.robot import load_robot

    check_output(output, source)
    robot = load_robot(source)
    write_demonstrations(output, robot, collect(robot, episodes, seed))
    result = {"file": str(output), "episodes": episodes, "pairs": Demonstrations.open(output).pairs}
    printing.show(result, json, printing.collection)
