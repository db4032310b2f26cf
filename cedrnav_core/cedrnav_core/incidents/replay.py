"""An incident, decided again."""

import math
from pathlib import Path

from cedrnav_core.incidents.account import Account
from cedrnav_core.incidents.incident_file import Incident, damage_named, read_incident
from cedrnav_core.incidents.log import Call
from cedrnav_core.incidents.stand_ins import Echo
from cedrnav_core.navigation.command import Command, Status
from cedrnav_core.navigation.navigator import Navigator
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.support.errors import InputError

_OTHER_CODE = (
    "another release of cedrnav made this file, so the replay starts with an empty memory and may "
    "decide otherwise; install the robot's release for an exact one"
)


def replay_incident(path: Path, account: Account, other: MixturePolicy | None = None) -> None:
    """With `other`, that policy is asked in place of the recorded ones."""
    with damage_named(path):
        _replay(read_incident(path), account, other)


def _replay(incident: Incident, account: Account, other: MixturePolicy | None) -> None:
    header, echo = incident.header, Echo()
    policies = [other or policy or echo for policy in incident.policies]
    navigator, in_use = _navigator(incident), 0
    navigator.policy, start_s = policies[0], incident.calls[0].at_s if incident.calls else 0.0
    checked, differences = 0, []
    for call in incident.calls:
        if call.method == "policy":
            navigator.policy = policies[in_use := call.arguments[0]]
        elif call.method == "note" and call.result:
            account.add(call.at_s - start_s, navigator, "note", call.result)
        elif call.method not in ("step", "check"):
            _apply(navigator, call)
        else:
            echo.acted = call.acted
            command = _decide(navigator, call)
            checked, is_same = checked + 1, command == call.result
            if not is_same:
                differences.append(
                    math.dist(*(c[:2] if c else (0, 0) for c in (command, call.result)))
                )
            if shown := command or call.result:
                goal = call.arguments[4] if call.method == "step" else None
                recorded = None if is_same else call.result
                account.add(call.at_s - start_s, navigator, call.method, shown, goal, recorded)
    account.warnings += [_OTHER_CODE] if incident.state is None else []
    account.facts |= {key: str(header[key]) for key in ("kind", "reason", "saved")} | {
        "robot": incident.robot.name,
        "policy": header["policies"][in_use]["name"],
        "policy_sha256": header["policies"][in_use]["sha256"],
        "decisions_checked": checked,
        "decisions_differing": len(differences),
        "largest_difference": max(differences, default=0.0),
        "exact": not differences,
    }


def _navigator(incident: Incident) -> Navigator:
    if incident.state is not None:
        navigator = object.__new__(Navigator)
        vars(navigator).update(incident.state)
        return navigator
    navigator = Navigator(incident.robot, Echo(), *incident.options)
    for call in incident.orders:
        _apply(navigator, call)
    return navigator


def _apply(navigator: Navigator, call: Call) -> None:
    if call.method.startswith("_") or not hasattr(Navigator, call.method):
        raise InputError(f"this release has no Navigator.{call.method[:40]}; upgrade cedrnav")
    getattr(navigator, call.method)(*call.arguments)


def _decide(navigator: Navigator, call: Call) -> Command | None:
    try:
        return getattr(navigator, call.method)(*call.arguments)
    except Exception as error:  # it may be the very crash that was recorded
        return Command(0.0, 0.0, Status.FAULT, f"internal error: {error!r}")
