"""A profile as a launch description."""

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from cedrnav_ros.profiles import ARGUMENTS, PROFILES, is_on, processes


def describe(profile: str) -> LaunchDescription:
    def nodes(context: Any) -> list[Node]:
        arguments = {name: context.launch_configurations[name] for name in ARGUMENTS}
        files = [arguments["params_file"]] if arguments["params_file"] else []
        if files and not Path(files[0]).is_file():  # launch would only warn, and use the defaults
            raise ValueError(f"params_file:={files[0]}: no such file")
        started = []
        for executable, parameters, remappings in processes(profile, arguments):
            typed = {
                name: ParameterValue(value, value_type=type(value))
                for name, value in parameters.items()
                if value != ""
            }
            started.append(
                Node(
                    package="cedrnav_ros",
                    executable=executable,
                    namespace=arguments["namespace"],
                    parameters=[typed, *files],
                    remappings=remappings,
                    output="screen",
                    # Without its bridge, nothing would stop the robot if the policy node died.
                    respawn=executable.endswith("bridge"),
                    respawn_delay=1.0,
                )
            )
        if is_on("rviz", arguments):
            layout = Path(get_package_share_directory("cedrnav_ros")) / "rviz" / "cedrnav.rviz"
            started.append(
                Node(
                    package="rviz2",
                    executable="rviz2",
                    namespace=arguments["namespace"],
                    arguments=["-d", str(layout), "-f", PROFILES[profile].fixed_frame],
                    parameters=[{"use_sim_time": is_on("use_sim_time", arguments)}],
                    remappings=remappings,
                )
            )
        return started

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
