"""Files that are written whole or not at all, and scratch space that outlives no crash for long."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from cedrnav_core.support.errors import InputError, brief

_PREFIX, _SUFFIX = ".cedrnav-", ".partial"
_LOCKED_WITHIN_S = 1.0  # of a scratch folder's making


def check_writable(path: Path) -> None:
    """Refuse an output path before the work that would fill it is done."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot write: {brief(error)}; choose another path") from error
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give a file name")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is not a plain file; choose another path")
    folder = path.resolve().parent if path.is_symlink() else path.parent
    if not folder.is_dir():
        raise InputError(f"{path}: the folder {folder} does not exist; create it first")
    if not os.access(folder, os.W_OK):
        raise InputError(f"{path}: the folder {folder} is read-only; choose another")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes."""
    check_writable(path)
    target = path.resolve()
    try:
        with scratch_folder(target.parent) as folder:
            (scratch := folder / "new").touch()
            mode = (target if target.exists() else scratch).stat().st_mode
            yield scratch
            _sync(scratch)
            with suppress(OSError):  # a USB stick has no modes
                scratch.chmod(mode)  # safetensors makes its files private
            scratch.replace(target)
    except OSError as error:
        raise InputError(
            f"{path}: cannot write: {brief(error)}; free space or write elsewhere"
        ) from error
    with suppress(OSError):  # not every file system can, and the file is whole either way
        _sync(target.parent)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """If the process is killed, the next one to ask for scratch space there removes it."""
    _sweep(parent)
    with (
        tempfile.TemporaryDirectory(_SUFFIX, _PREFIX, parent) as folder,
        open(Path(folder, "lock"), "w") as lock,
    ):
        with suppress(OSError):  # where there are no locks, nothing is swept either
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield Path(folder)


@cache  # or else filling a folder would take the square of its size
def _sweep(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*{_SUFFIX}"):
        with suppress(OSError):
            made = folder.lstat()
            is_new = abs(time.time() - made.st_mtime) < _LOCKED_WITHIN_S
            if made.st_uid != os.getuid() or (is_new and len(os.listdir(folder)) < 2):
                continue
            with open(folder / "lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
