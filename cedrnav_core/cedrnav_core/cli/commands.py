"""What the subcommands share. Each has its own file, whose signature and docstring are its help."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import tyro

from cedrnav_core.support.errors import InputError
from cedrnav_core.support.files import check_writable

Output = Annotated[Path, tyro.conf.arg(aliases=["-o"])]
OptionalOutput = Annotated[Path | None, tyro.conf.arg(aliases=["-o"])]
RecipeName = Literal["default", "paper"]
RayAddress = Annotated[str | None, tyro.conf.arg(metavar="ADDRESS")]


def check_output(output: Path, *inputs: Any) -> None:
    check_writable(output)
    if any(given and os.path.realpath(given) == os.path.realpath(output) for given in inputs):
        raise InputError(f"{output}: is also an input, and would be lost; choose another name")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be made a folder ({error.strerror}); choose another with -o"
        ) from error
