"""The entry point. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

import tyro

from cedrnav_core.cli import visual
from cedrnav_core.cli.calibrate import calibrate
from cedrnav_core.cli.collect import collect
from cedrnav_core.cli.evaluate import evaluate
from cedrnav_core.cli.recast import recast
from cedrnav_core.cli.recast_bag import recast_bag as recast_bag_command
from cedrnav_core.cli.replay import replay
from cedrnav_core.cli.reproduce import reproduce
from cedrnav_core.cli.show import show
from cedrnav_core.cli.train import train
from cedrnav_core.support.errors import InputError

_DESCRIPTION = "From a robot YAML to a policy that drives it."
_COMMANDS = {
    "train": train,
    "eval": evaluate,
    "show": show,
    "collect": collect,
    "recast": recast,
    "recast-bag": recast_bag_command,
    "calibrate": calibrate,
    "replay": replay,
    "reproduce": reproduce,
    "visual": visual.visual,
}


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a robot's name, in an ASCII locale
    logging.basicConfig(format="%(message)s")
    logging.getLogger("cedrnav_core").setLevel(logging.INFO)
    # Collecting garbage while torch is imported, and again on the way out, takes most of a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, so no scratch file stays
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    is_visual = arguments[:1] == ["visual"]
    try:
        tyro.extras.subcommand_cli_from_dict(
            visual.COMMANDS if is_visual else _COMMANDS,  # type: ignore[arg-type]
            prog="cedrnav visual" if is_visual else "cedrnav",
            description=visual.visual.__doc__ if is_visual else _DESCRIPTION,
            args=arguments[is_visual:],
            config=(tyro.conf.FlagCreatePairsOff,),
        )
    except InputError as error:
        print(f"cedrnav: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("cedrnav: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0


def recast_bag() -> int:
    """The entry point under `ros2 run`."""
    return main(["recast-bag", *sys.argv[1:]])
