"""One file of a bag: ROS 1, MCAP or sqlite3, told apart by its first bytes."""

import bz2
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import lz4.frame  # type: ignore[import-untyped]
from rosbags import rosbag1
from rosbags.rosbag2.storage_mcap import DECOMPRESSORS, McapReader

from cedrnav_core.recordings.database import Database
from cedrnav_core.recordings.inflating import MAX_CHUNK_BYTES, inflated, inflated_chunk
from cedrnav_core.support.errors import InputError, brief
from cedrnav_core.support.files import scratch_folder

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Record = tuple[Any, int, bytes]  # the connection, when it was logged (ns), and the message
MAX_RATIO = 1000  # of a file that is compressed whole
_FIRST_SKIP_NS = 200_000_000
_ZSTD = b"\x28\xb5\x2f\xfd"
_FORMATS: dict[bytes, tuple[Any, str]] = {
    b"#ROS": (rosbag1.Reader, "repair it with `rosbag reindex`"),
    b"\x89MCA": (
        McapReader,
        "repair it with `mcap recover`; if it holds ROS 1 messages, give the original .bag",
    ),
    b"SQLi": (Database, "copy it again, or repair it with sqlite3's `.recover`"),
}

# rosbags inflates a chunk to any size, and has no option against that.
_zstd, _lz4, _bz2 = (partial(inflated_chunk, each.open) for each in (zstd, lz4.frame, bz2))
DECOMPRESSORS.update(zstd=_zstd, lz4=_lz4)
rosbag1.reader.decompressors.update(bz2=_bz2, lz4=_lz4)


class Unreadable(InputError):
    """A file that is damaged, or no bag. The other parts of its bag may still be of use."""


class Storage:
    def __init__(self, path: Path, stack: ExitStack, warn: Callable[[str], None]) -> None:
        advice = "give a ROS 1 or ROS 2 bag, or copy it again"
        try:
            plain = _unpacked(path, stack) if _magic(path) == _ZSTD else path
            if (magic := _magic(plain)) not in _FORMATS:
                raise ValueError("it does not begin as a bag does")
            kind, advice = _FORMATS[magic]
            self._reader, self._warn = kind(plain), warn
            self._reader.open()
        except InputError:
            raise
        except Exception as error:  # damage surfaces from inside rosbags as almost anything
            advice = "check its permissions" if isinstance(error, PermissionError) else advice
            raise Unreadable(f"cannot be opened ({brief(error)}); {advice}") from error
        stack.callback(self._reader.close)
        self.is_ros2, self.connections = kind is not rosbag1.Reader, self._reader.connections
        if (journal := Path(f"{path}-wal")).is_file() and journal.stat().st_size:
            warn(f"{journal} was not read; merge it with sqlite3's `PRAGMA wal_checkpoint`")

    def records(self, connections: Collection[Any]) -> Iterator[Record]:
        """In the order logged. Past a damaged stretch, it looks for where it can go on."""
        times = self._reader.metadata if isinstance(self._reader, McapReader) else self._reader
        start_ns, skip_ns, from_ns = times.start_time, _FIRST_SKIP_NS, None
        while connections and start_ns < times.end_time:
            record = None
            try:
                for record in self._messages(connections, from_ns):
                    is_packed = self.is_ros2 and record[2][:4] == _ZSTD
                    yield _unpacked_message(record) if is_packed else record
                return
            except InputError:
                raise
            except Exception as error:
                self._warn(f"a damaged stretch was left out ({brief(error)})")
            if record and record[1] > start_ns:
                start_ns, skip_ns = record[1], _FIRST_SKIP_NS
            from_ns = start_ns = start_ns + skip_ns
            skip_ns += skip_ns // 2

    def _messages(self, connections: Collection[Any], from_ns: int | None) -> Iterator[Record]:
        """With no index of its messages, rosbags would skip an MCAP file or demand strict order."""
        reader = self._reader
        if isinstance(reader, McapReader) and not any(c.channel_count for c in reader.chunks):
            return reader.messages_scan(connections, from_ns)
        return reader.messages(connections, from_ns)


def _magic(path: Path) -> bytes:
    if not path.is_file():
        raise ValueError("it is not a plain file")
    with path.open("rb") as file:
        return file.read(4)


def _unpacked_message(record: Record) -> Record:
    with suppress(zstd.ZstdError, EOFError):  # then it stays as it is, and counts as damaged
        return *record[:2], _zstd(record[2])
    return record


def _unpacked(path: Path, stack: ExitStack) -> Path:
    with path.open("rb") as source:
        try:
            plain = stack.enter_context(scratch_folder(Path(tempfile.gettempdir()))) / "part"
            with plain.open("wb") as file:
                file.writelines(inflated(zstd.open, source, MAX_CHUNK_BYTES, MAX_RATIO))
        except OSError as error:
            raise InputError(
                f"cannot be unpacked: {brief(error)}; set TMPDIR to a folder with room for it"
            ) from error
    return plain
