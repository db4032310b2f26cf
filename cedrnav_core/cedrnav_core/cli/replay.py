"""`cedrnav replay`."""

import hashlib
import math
import zipfile
from pathlib import Path

from cedrnav_core.cli import printing
from cedrnav_core.cli.commands import check_output
from cedrnav_core.support.errors import InputError


def replay(
    file: Path,
    /,
    policy: str | None = None,
    robot: str | None = None,
    report: Path | None = None,
    start: float = 0.0,
    goal: tuple[float, float] | None = None,
    scan_topic: str | None = None,
    odom_topic: str | None = None,
    command_topic: str | None = None,
    goal_topic: str | None = None,
    yaml_mount: bool = False,
    json: bool = False,
) -> None:
    """Decide an incident again step by step, or play any bag to a policy, open loop.

    Args:
        file: A file from the flight recorder, or a ROS 1 or ROS 2 bag.
        policy: A policy file, or a shipped name. A bag needs one; an incident has its own.
        robot: For a bag, a YAML or shipped name to use in place of the policy's robot.
        report: The HTML report to write. By default it goes here, unless --json is given.
        start: Seconds from the beginning at which the report starts. It holds five minutes.
        goal: For a bag, x and y in the odometry frame, in place of its goals or where it went.
        scan_topic: The first sensor's topic, in place of the one found.
        odom_topic: The Odometry topic, in place of the one found.
        command_topic: The Twist topic, or none.
        goal_topic: The PoseStamped topic, or none.
        yaml_mount: Take the sensor's mount from the YAML, even if TF has one.
        json: Print one JSON object, with every decision.
    """
    from cedrnav_core import Navigator, load_robot
    from cedrnav_core.incidents.account import Account
    from cedrnav_core.incidents.replay import replay_incident
    from cedrnav_core.incidents.report import describe, write_report
    from cedrnav_core.incidents.shelf import SUFFIX
    from cedrnav_core.policy.mixture import MixturePolicy
    from cedrnav_core.recordings.carmen import is_carmen
    from cedrnav_core.recordings.recording import Choices

    if not file.exists():
        raise InputError(f"{file}: no such file or folder; give an incident file or a bag")
    report = report or (None if json else Path(f"{file.resolve().name}.replay.html"))
    if not start >= 0 or (start and not report):
        raise InputError("--start: give seconds from 0 up; with --json, also give --report")
    if goal and not math.isfinite(sum(goal)):
        raise InputError("--goal: give x and y in metres, as in `--goal 3 -1.5`")
    if report:
        check_output(report, file, policy, robot, *file.glob("*"))
    account, chosen = Account(start if report else None), policy or robot
    choices = Choices(scan_topic, odom_topic, command_topic, goal_topic, yaml_mount)
    if file.suffix == SUFFIX or zipfile.is_zipfile(file):
        if robot or goal or choices != Choices():
            raise InputError(f"{file}: holds its own robot, goals and inputs; give only --policy")
        replay_incident(file, account, MixturePolicy.load(policy) if policy else None)
    elif any(file.glob(f"*{SUFFIX}")):
        raise InputError(
            f"{file}: is a folder; give one file, such as {max(file.glob(f'*{SUFFIX}'))}"
        )
    elif is_carmen(file):
        raise InputError(f"{file}: a CARMEN log has no usable timing; give a bag")
    elif chosen is None:
        raise InputError(f"{file}: a bag names no robot; pass --policy FILE, or a shipped name")
    else:
        from cedrnav_core.incidents.bag_replay import replay_bag  # rosbags is slow to import

        if not policy and Path(chosen).is_file():
            raise InputError(f"{chosen}: has no policy; run `cedrnav train`, and pass --policy")
        loaded = MixturePolicy.load(chosen)
        navigator = Navigator(load_robot(robot) if robot else loaded.robot, loaded)
        replay_bag(file, navigator, choices, account, goal)
        digest = hashlib.sha256(loaded.to_bytes()).hexdigest()
        account.facts |= {"robot": navigator.robot.name, "policy": loaded.robot.name}
        account.facts["policy_sha256"] = digest
    if report:
        if account.decisions and not account.pictures:
            raise InputError(f"--start: it ends at {account.decisions[-1]['t']:g} s; give less")
        write_report(report, file.name, account)
    written = {"report": str(report)} if report else {}
    printing.show(account.summary() | written, json, describe)
