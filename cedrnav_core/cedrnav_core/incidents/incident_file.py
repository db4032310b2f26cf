"""The incident file: a zip of a header, the objects and arrays of `codec`, and the policies."""

import hashlib
import json
import tempfile
import time
import zipfile
import zlib
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.incidents.codec import Decoder, Encoder
from cedrnav_core.incidents.log import Call, Stretch
from cedrnav_core.incidents.stand_ins import can_be_stored
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.support.digest import code_digest
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.files import written_whole

VERSION = 1
MAX_BYTES = 2_000_000_000
_FORMAT = "cedrnav incident"
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RuntimeError, ImportError)
_DRIVING_LAYERS = ("geometry", "embodiment", "sensing", "policy", "navigation")
# Taken now, since an upgrade may replace the files under a running robot.
CODE = format(code_digest(*(f"{layer}/**/*.py" for layer in _DRIVING_LAYERS)), "016x")


class Incident(NamedTuple):
    header: dict[str, Any]
    robot: Robot
    options: tuple[Any, ...]
    policies: list[MixturePolicy | None]  # the first is in use at the start
    state: dict[str, Any] | None  # None if other code made it, as it would not fit this code
    orders: list[Call]
    calls: list[Call]


def write_incident(
    path: Path, stretch: Stretch, options: Sequence[Any], kind: str, reason: str
) -> None:
    policies, calls = [stretch.policy], []
    header = {"format": _FORMAT, "version": VERSION, "code": CODE, "kind": kind, "reason": reason}
    header["saved"] = datetime.now(timezone.utc).isoformat(timespec="seconds")
    with (
        written_whole(path) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with archive.open("arrays", "w") as arrays:
            encoder = Encoder(arrays)
            for call in stretch.calls:
                if call.method == "policy":
                    known = [policy is call.arguments[0] for policy in policies]
                    policies += [] if any(known) else call.arguments
                    call = call._replace(arguments=([*known, True].index(True),))
                calls.append(encoder.encode(call))
                time.sleep(1e-4)  # lets the control thread have the interpreter
            parts = (stretch.state["robot"], options, stretch.orders, stretch.state)
            header["start"], header["calls"] = [encoder.encode(part) for part in parts], calls
        archive.writestr("objects.jsonl", "\n".join(encoder.lines))
        header["policies"] = [_add(archive, *each) for each in enumerate(policies)]
        archive.writestr("header.json", json.dumps(header))


def read_incident(path: Path) -> Incident:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: unpacks to over {MAX_BYTES / 1e9:g} GB; give another")
            header = json.loads(archive.read("header.json"))
            if (header["format"], header["version"]) != (_FORMAT, VERSION):
                raise InputError(
                    f"{path}: format version {header['version']}, but this release reads "
                    f"version {VERSION}; upgrade cedrnav"
                )
            lines, arrays = archive.read("objects.jsonl").splitlines(), archive.read("arrays")
            decode, (*start, state) = Decoder(lines, arrays).decode, header["start"]
            robot, options, orders = map(decode, start)
            policies = [_policy(archive, each["file"]) for each in header["policies"]]
            state = decode(state) if header["code"] == CODE else None
            calls = list(map(decode, header["calls"]))
            return Incident(header, robot, options, policies, state, orders, calls)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, *_MALFORMED) as error:
        raise InputError(
            f"{path}: cut short, damaged or not an incident file ({str(error)[:120]}); "
            "copy it again"
        ) from error


def policy_bytes(policy: MixturePolicy) -> bytes:
    """Those of the file that it came from, since policy files are repeatable."""
    with tempfile.TemporaryDirectory() as folder:
        policy.save(Path(folder) / "policy")
        return (Path(folder) / "policy").read_bytes()


def _add(archive: zipfile.ZipFile, index: int, policy: Any) -> dict[str, str | None]:
    if not can_be_stored(policy):
        return {"name": type(policy).__name__, "sha256": None, "file": None}
    file, content = f"policy-{index}.safetensors", policy_bytes(policy)
    archive.writestr(file, content)
    return {"name": policy.robot.name, "sha256": hashlib.sha256(content).hexdigest(), "file": file}


def _policy(archive: zipfile.ZipFile, file: str | None) -> MixturePolicy | None:
    if file is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "policy").write_bytes(archive.read(file))
        return MixturePolicy.load(Path(folder) / "policy")
