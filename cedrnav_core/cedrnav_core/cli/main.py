"""The entry point: how the process starts and ends. It needs no package but Python's own."""

import atexit
import gc
import io
import logging
import signal
import sys
from collections.abc import Sequence

from cedrnav_core.support.errors import InputError
from cedrnav_core.support.version import __version__


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    if arguments == ["--version"]:
        print(f"cedrnav {__version__}")
        return 0
    _prepare_process()
    try:
        from cedrnav_core.cli.menu import run

        run(arguments)
    except InputError as error:
        return _fail(str(error), 2)
    except ModuleNotFoundError as error:  # a robot may have only what it needs to drive
        return _fail(f"{error.name} is not installed; run `pip install .` in a clone", 2)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        return 141
    return 0


def recast_bag() -> int:
    """The entry point under `ros2 run`."""
    return main(["recast-bag", *sys.argv[1:]])


def _prepare_process() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a robot's name, in an ASCII locale
    logging.basicConfig(format="%(message)s")
    logging.getLogger("cedrnav_core").setLevel(logging.INFO)
    # Collecting garbage while torch is imported, and again on the way out, takes most of a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, so no scratch file stays


def _fail(message: str, status: int) -> int:
    print(f"cedrnav: {message}", file=sys.stderr)
    return status
