"""The format of a visual model's file. It needs no torch, so any program can tell one."""

from pathlib import Path

from cedrnav_core.support.errors import InputError
from cedrnav_core.support.tensor_file import TensorFormat

FORMAT = TensorFormat("visual model", 1, "cedrnav visual run")


def is_visual_model(path: Path) -> bool:
    try:
        with FORMAT.open(path):
            return True
    except InputError:
        return False
