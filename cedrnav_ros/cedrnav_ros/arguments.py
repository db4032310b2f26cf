"""The arguments that every launch file takes."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

# Name: default and description. An empty `robot` is the profile's own.
ARGUMENTS = {
    "robot": ("", "A robot YAML, or a shipped name"),
    "policy": ("", "A policy file; by default a shipped one, or one trained on the first start"),
    "loads": ("", "Policies for other footprints, separated by commas"),
    "params_file": ("", "A ROS parameter file, for all other parameters"),
    "namespace": ("", "Put every topic, /tf included, under this name"),
    "use_sim_time": ("false", "Follow /clock"),
    "stamped_cmd_vel": ("false", "Use TwistStamped"),
    "nav2": ("actions", "actions, off, or controller to stand in for Nav2's controller server"),
    "shadow": ("false", "Run everything, and send nothing to the base"),
    "sim": ("false", "Start a simulated robot"),
    "world": ("robots", "What to simulate: a suite or a map_server YAML"),
    "rviz": ("false", "Start RViz"),
}


def is_on(name: str, arguments: Mapping[str, str]) -> bool:
    value = arguments[name].strip().lower()
    if value not in ("true", "false", "1", "0"):
        raise ValueError(f"{name}:={arguments[name]}: give true or false")
    return value in ("true", "1")


def params_files(arguments: Mapping[str, str]) -> list[Path]:
    """None or one. It must not contradict an argument: ROS lets it overrule even `shadow`."""
    if not arguments["params_file"]:
        return []
    file = Path(arguments["params_file"]).expanduser()
    if not file.is_file():  # launch would only warn, and use the defaults
        raise ValueError(f"params_file:={file}: no such file")
    for name, value in _entries(YAML(typ="safe").load(file)):
        is_given = name in ARGUMENTS and arguments[name] != ARGUMENTS[name][0]
        if is_given and str(value).lower() != arguments[name].lower():
            raise ValueError(f"{name}:={arguments[name]}, but {file} has {value}; give it once")
    return [file]


def _entries(tree: Any) -> Iterator[tuple[Any, Any]]:
    for name, value in tree.items() if isinstance(tree, dict) else ():
        yield from _entries(value) if isinstance(value, dict) else [(name, value)]
