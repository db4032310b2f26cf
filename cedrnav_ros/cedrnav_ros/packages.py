"""ROS packages that not every robot has."""

import importlib
from types import ModuleType

from cedrnav_core.support.errors import InputError


def optional(module: str) -> ModuleType | None:
    try:
        return importlib.import_module(module)
    except ImportError:
        return None


def required(module: str) -> ModuleType:
    if (found := optional(module)) is None:
        raise InputError(
            f"the message package {module.split('.')[0]} is missing; install and source it, or "
            "for simulation only, build its stand-in as docs/ros-install.md shows"
        )
    return found
