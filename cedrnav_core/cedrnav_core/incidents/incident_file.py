"""The incident file: a zip of a header, the objects and arrays of `codec`, and the policies."""

import hashlib
import json
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.incidents.codec import Decoder, Encoder
from cedrnav_core.incidents.log import Call, Stretch
from cedrnav_core.incidents.stand_ins import can_be_stored
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.support.digest import code_digest
from cedrnav_core.support.errors import InputError, brief
from cedrnav_core.support.files import scratch_folder, written_whole
from cedrnav_core.support.tensor_file import MALFORMED, check_version

VERSION = 1
MAX_BYTES = 2_000_000_000
MAX_RATIO = 300  # at the level that we write, nothing shrinks more than 230-fold
_FORMAT = "cedrnav incident"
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
    with damage_named(path), zipfile.ZipFile(path) as archive:
        most_bytes = min(MAX_BYTES, MAX_RATIO * path.stat().st_size)
        if sum(member.file_size for member in archive.infolist()) > most_bytes:
            raise InputError(
                f"{path}: unpacks to over {MAX_BYTES / 1e9:g} GB or {MAX_RATIO} times its size; "
                "give the file as the flight recorder wrote it"
            )
        header = json.loads(_member(archive, "header.json"))
        if header["format"] != _FORMAT:
            raise ValueError("it is of another format")
        check_version(path, header["version"], VERSION)
        lines, arrays = _member(archive, "objects.jsonl").splitlines(), _member(archive, "arrays")
        decode, (*start, state) = Decoder(lines, arrays).decode, header["start"]
        robot, options, orders = map(decode, start)
        files = [each["file"] for each in header["policies"]]
        by_file = {file: _policy(_member(archive, file)) for file in set(files) if file}
        state = decode(state) if header["code"] == CODE else None
        calls = list(map(decode, header["calls"]))
        return Incident(header, robot, options, list(map(by_file.get, files)), state, orders, calls)


@contextmanager
def damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, ImportError, *MALFORMED) as error:
        raise InputError(
            f"{path}: cut short, damaged or not an incident file ({brief(error)}); copy it again"
        ) from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than its stated size is inflated, which only holds for these methods."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it was packed by another method")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _add(archive: zipfile.ZipFile, index: int, policy: Any) -> dict[str, str | None]:
    if not can_be_stored(policy):
        return {"name": type(policy).__name__, "sha256": None, "file": None}
    file, content = f"policy-{index}.safetensors", policy.to_bytes()
    archive.writestr(file, content)
    return {"name": policy.robot.name, "sha256": hashlib.sha256(content).hexdigest(), "file": file}


def _policy(content: bytes) -> MixturePolicy:
    """safetensors reads a header only from a file."""
    try:
        with scratch_folder(Path(tempfile.gettempdir())) as folder:
            (folder / "policy").write_bytes(content)
            return MixturePolicy.load(folder / "policy")
    except InputError as error:
        raise ValueError("a policy in it cannot be read") from error
    except OSError as error:
        raise InputError(
            f"cannot unpack a policy: {brief(error)}; set TMPDIR to a folder with room for it"
        ) from error
