"""`cedrnav recast-bag`, which is also `ros2 run cedrnav_ros recast_bag`."""

from pathlib import Path

from cedrnav_core.cli import printing
from cedrnav_core.cli.commands import OptionalOutput, check_output
from cedrnav_core.support.errors import InputError


def recast_bag(
    bags: tuple[Path, ...],
    /,
    source: str,
    target: str | None = None,
    output: OptionalOutput = None,
    report: Path | None = None,
    scan_topic: str | None = None,
    odom_topic: str | None = None,
    command_topic: str | None = None,
    goal_topic: str | None = None,
    yaml_mount: bool = False,
    dry_run: bool = False,
    force: bool = False,
    json: bool = False,
) -> None:
    """Turn recorded drives into demonstrations, for `train --demos`.

    Args:
        bags: ROS 1 bags, ROS 2 bags or their .db3 and .mcap files, or CARMEN logs.
        source: The robot that was driven: a YAML, or a shipped name.
        target: Write the set recast for this robot, rather than one for any body.
        output: The demonstration file to write.
        report: The HTML report to write; by default, beside the output.
        scan_topic: The first sensor's topic, in place of the one found.
        odom_topic: The Odometry topic, in place of the one found.
        command_topic: The Twist topic, or none to use what the robot did.
        goal_topic: The PoseStamped topic, or none to use goals in hindsight.
        yaml_mount: Take the sensor's mount from the YAML, even if TF has one.
        dry_run: Only say what was found. A report is written only if it is named.
        force: Overwrite the output and the report.
        json: Print one JSON object.
    """
    from cedrnav_core.demos.recast import is_enough
    from cedrnav_core.demos.retarget import retarget
    from cedrnav_core.demos.store import write_demonstrations
    from cedrnav_core.embodiment.robot import load_robot
    from cedrnav_core.recordings.importing import import_drives, summarise
    from cedrnav_core.recordings.recording import Choices
    from cedrnav_core.recordings.report import write_report

    if not bags or (output is None and not dry_run):
        raise InputError("give one bag or more, and -o FILE or --dry-run")
    output = None if dry_run else output
    report = report or (output.with_name(f"{output.name}.html") if output else None)
    for path in filter(None, (output, report)):
        check_output(path, source, target, *bags, *(file for bag in bags for file in bag.glob("*")))
        if path.exists() and not force:
            raise InputError(f"{path}: already exists; choose another name, or pass --force")
    robot, target_robot = load_robot(source), load_robot(target) if target else None
    drives = import_drives(
        bags, robot, Choices(scan_topic, odom_topic, command_topic, goal_topic, yaml_mount)
    )
    result = summarise(drives)
    episodes = [episode for drive in drives for episode in drive.episodes()]
    if not episodes:
        raise InputError(
            f"{bags[0]}: no episode was kept ({printing.dropped(result)}); "
            "record longer drives that touch nothing"
        )

    result["enough_to_train"] = is_enough(result["episodes"], result["pairs"])
    if target_robot:
        episodes, admitted = retarget(episodes, robot, target_robot)
        robot, result = target_robot, result | admitted
        if not episodes:
            raise InputError(
                f"{bags[0]}: no episode fits {robot.name} at any scale; record with more clearance"
            )
    if output:
        write_demonstrations(output, robot, episodes)
    if report:
        write_report(report, printing.imported(result).splitlines(), drives)
    result["written"] = [str(path) for path in (output, report) if path]
    printing.show(result, json, printing.imported)
