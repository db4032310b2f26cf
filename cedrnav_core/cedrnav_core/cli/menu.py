"""The subcommands. Each imports what it needs when it runs, so that `--help` is quick."""

import tyro

from cedrnav_core.cli import visual
from cedrnav_core.cli.calibrate import calibrate
from cedrnav_core.cli.collect import collect
from cedrnav_core.cli.evaluate import evaluate
from cedrnav_core.cli.recast import recast
from cedrnav_core.cli.recast_bag import recast_bag
from cedrnav_core.cli.replay import replay
from cedrnav_core.cli.reproduce import reproduce
from cedrnav_core.cli.show import show
from cedrnav_core.cli.train import train

_DESCRIPTION = "From a robot YAML to a policy that drives it. --version prints the release."
_COMMANDS = {
    "train": train,
    "eval": evaluate,
    "show": show,
    "collect": collect,
    "recast": recast,
    "recast-bag": recast_bag,
    "calibrate": calibrate,
    "replay": replay,
    "reproduce": reproduce,
    "visual": visual.visual,
}


def run(arguments: list[str]) -> None:
    is_visual = arguments[:1] == ["visual"]
    tyro.extras.subcommand_cli_from_dict(
        visual.COMMANDS if is_visual else _COMMANDS,  # type: ignore[arg-type]
        prog="cedrnav visual" if is_visual else "cedrnav",
        description=visual.visual.__doc__ if is_visual else _DESCRIPTION,
        args=arguments[is_visual:] or ["--help"],
        config=(tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone),
    )
