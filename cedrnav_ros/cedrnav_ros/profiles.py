"""Which programs each launch file starts. As plain data, it runs without `launch` too."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cedrnav_ros.arguments import ARGUMENTS, is_on
from cedrnav_ros.topics import LEVEL_FRAME


class Profile(NamedTuple):
    robot: str
    bridge: str
    parameters: dict[str, Any]
    fixed_frame: str = "odom"


class Process(NamedTuple):
    executable: str
    parameters: dict[str, Any]
    remappings: list[tuple[str, str]]


_TURTLEBOTS = "turtlebot2,turtlebot2_c1,turtlebot2_c2,turtlebot2_c3,turtlebot2_c4"
PROFILES = {
    "generic": Profile("", "twist_bridge", {}),
    "turtlebot2": Profile("turtlebot2", "kobuki_bridge", {}),
    "go2": Profile(
        "go2",
        "go2_bridge",
        {"odom_topic": "Odometry", "odometry_sensor": "cloud", "mounts_from_tf": False},
        LEVEL_FRAME,
    ),
    "k1": Profile("k1", "k1_bridge", {"head_pose_topic": "head_pose", "mounts_from_tf": False}),
}
_SHIPPED_LOADS = (_TURTLEBOTS, "go2,go2_cargo")
OWN_TF = [("/tf", "tf"), ("/tf_static", "tf_static")]


def processes(profile_name: str, given: Mapping[str, str]) -> list[Process]:
    profile = PROFILES[profile_name]
    arguments = {name: given.get(name, default) for name, (default, _) in ARGUMENTS.items()}
    robot, nav2 = arguments["robot"] or profile.robot, arguments["nav2"].lower()
    if nav2 not in ("actions", "off", "controller"):
        raise ValueError(f"nav2:={nav2}: give actions, off or controller")
    if profile_name == "turtlebot2" and robot.lower() in ("c1", "c2", "c3", "c4"):
        robot = f"turtlebot2_{robot.lower()}"
    siblings = next((names for names in _SHIPPED_LOADS if robot in names.split(",")), "")

    stamped = {"stamped_cmd_vel": is_on("stamped_cmd_vel", arguments)}
    shared = stamped | {name: is_on(name, arguments) for name in ("use_sim_time", "shadow")}
    pilot = shared | profile.parameters | {"robot": robot, "policy": arguments["policy"]}
    pilot |= {"loads": arguments["loads"] or siblings, "nav2_actions": nav2 != "off"}
    through_watchdog = [("cmd_vel", "cmd_vel_nav")] if profile.bridge == "twist_bridge" else []
    started = [
        Process(
            "controller_server" if nav2 == "controller" else "policy_node",
            pilot,
            OWN_TF + through_watchdog,
        ),
        Process(profile.bridge, shared, OWN_TF),
    ]
    if is_on("sim", arguments):
        simulated: dict[str, Any] = {
            "robot": robot,
            "base": profile_name,
            "world": arguments["world"],
        }
        simulated |= stamped | {"publish_clock": shared["use_sim_time"]}
        started.append(Process("simulator", simulated, OWN_TF))
    return started
