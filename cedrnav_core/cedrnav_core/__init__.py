"""cedrnav: from a robot YAML to a policy that drives."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cedrnav_core.support.version import __version__ as __version__

if TYPE_CHECKING:
    from cedrnav_core.embodiment.robot import Robot as Robot
    from cedrnav_core.embodiment.robot import load_robot as load_robot
    from cedrnav_core.embodiment.sensor import Mount as Mount
    from cedrnav_core.incidents.recorder import FlightRecorder as FlightRecorder
    from cedrnav_core.navigation.command import Command as Command
    from cedrnav_core.navigation.command import Status as Status
    from cedrnav_core.navigation.goal import Goal as Goal
    from cedrnav_core.navigation.goal import Path as Path
    from cedrnav_core.navigation.keep_out import KeepOutMask as KeepOutMask
    from cedrnav_core.navigation.navigator import Navigator as Navigator
    from cedrnav_core.policy.protocol import Observation as Observation
    from cedrnav_core.policy.protocol import Policy as Policy
    from cedrnav_core.sensing.readings import Cloud as Cloud
    from cedrnav_core.sensing.readings import Depth as Depth
    from cedrnav_core.sensing.readings import Scan as Scan
    from cedrnav_core.support.errors import InputError as InputError

# Loaded on first use, so that `cedrnav --help` does not wait for numba.
_MODULE_BY_NAME = {
    "Cloud": "sensing.readings",
    "Command": "navigation.command",
    "Depth": "sensing.readings",
    "FlightRecorder": "incidents.recorder",
    "Goal": "navigation.goal",
    "InputError": "support.errors",
    "KeepOutMask": "navigation.keep_out",
    "Mount": "embodiment.sensor",
    "Navigator": "navigation.navigator",
    "Observation": "policy.protocol",
    "Path": "navigation.goal",
    "Policy": "policy.protocol",
    "Robot": "embodiment.robot",
    "Scan": "sensing.readings",
    "Status": "navigation.command",
    "load_robot": "embodiment.robot",
}
__all__ = list(_MODULE_BY_NAME)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_BY_NAME[name]}"), name)
