"""A profile as a launch description."""

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from cedrnav_ros.arguments import ARGUMENTS, is_on, params_files
from cedrnav_ros.profiles import OWN_TF, PROFILES, Process, processes


def describe(profile: str) -> LaunchDescription:
    def nodes(context: Any) -> list[Node]:
        arguments = {name: context.launch_configurations[name] for name in ARGUMENTS}
        namespace, files = arguments["namespace"], params_files(arguments)
        started = [_node(process, namespace, files) for process in processes(profile, arguments)]
        if is_on("rviz", arguments):
            if "rviz2" not in get_packages_with_prefixes():  # before anything has started
                raise ValueError(
                    "rviz:=true needs the package rviz2; install it, or leave that out"
                )
            layout = Path(get_package_share_directory("cedrnav_ros")) / "rviz" / "cedrnav.rviz"
            started.append(
                Node(
                    package="rviz2",
                    executable="rviz2",
                    namespace=namespace,
                    arguments=["-d", str(layout), "-f", PROFILES[profile].fixed_frame],
                    parameters=[{"use_sim_time": is_on("use_sim_time", arguments)}],
                    remappings=OWN_TF,
                )
            )
        return started

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])


def _node(process: Process, namespace: str, files: list[Path]) -> Node:
    is_bridge = process.executable.endswith("bridge")

    def on_exit(event: Any, context: Any) -> None:
        """Only an exception makes launch end with a failure, which a service manager waits for."""
        if not context.is_shutdown and (event.returncode == 2 or not is_bridge):
            raise RuntimeError(f"{process.executable} has ended, so the rest is stopped")

    typed = {
        name: ParameterValue(value, value_type=type(value))
        for name, value in process.parameters.items()
        if value != ""
    }
    return Node(
        package="cedrnav_ros",
        executable=process.executable,
        namespace=namespace,
        parameters=[typed, *files],
        remappings=process.remappings,
        output="screen",
        on_exit=on_exit,
        respawn=is_bridge,  # without it, nothing could stop the robot
    )
