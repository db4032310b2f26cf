"""`cedrnav calibrate`."""

from pathlib import Path

from cedrnav_core.cli import printing


def calibrate(
    bag: Path,
    /,
    robot: str | None = None,
    odom_topic: str | None = None,
    command_topic: str | None = None,
    json: bool = False,
) -> None:
    """Measure a base's latency and accelerations from a recording, as YAML to paste.

    Args:
        bag: A ROS 1 or ROS 2 bag with odometry and velocity commands.
        robot: Its YAML, or a shipped name. Its top speeds and deadbands sharpen the result.
        odom_topic: The Odometry topic, in place of the one found.
        command_topic: The Twist topic, in place of the one found.
        json: Print one JSON object.
    """
    from cedrnav_core.embodiment.robot import Robot, load_robot
    from cedrnav_core.recordings.bags import read_bag
    from cedrnav_core.recordings.calibration import UNKNOWN_ROBOT, calibrate
    from cedrnav_core.recordings.recording import Choices

    stated = load_robot(robot) if robot else None
    choices = Choices(odom_topic=odom_topic, command_topic=command_topic, goal_topic="none")
    reader = stated or Robot.model_validate(UNKNOWN_ROBOT)
    recording = read_bag(bag, reader, choices, {}, with_scans=False)
    printing.show(calibrate(recording, stated), json, printing.calibration)
