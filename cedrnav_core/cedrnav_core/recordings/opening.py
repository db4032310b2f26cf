"""Opening ROS 1 and ROS 2 bags without ROS, and reading as much of a damaged one as there is."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from cedrnav_core.support.errors import InputError

Record = tuple[Any, int, bytes]  # the connection, when it was logged (ns), and the message
_FIRST_SKIP_NS = 200_000_000
_ADVICE = {
    ".bag": "repair it with `rosbag reindex`",
    ".mcap": "repair it with `mcap recover`; "
    "if it holds ROS 1 messages, give the .bag that it came from",
}


class OpenBag:
    def __init__(self, reader: AnyReader, warnings: list[str]) -> None:
        self._reader, self.warnings = reader, warnings
        self.is_ros2 = reader.is2
        # The short type of every topic that has messages.
        self.types = {
            c.topic: c.msgtype.rpartition("/")[2] for c in reader.connections if c.msgcount
        }

    def count(self, topics: Collection[str]) -> int:
        return sum(c.msgcount for c in self._reader.connections if c.topic in topics)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """In the order logged. Past a damaged stretch, it looks for where it can go on."""
        connections = [c for c in self._reader.connections if c.topic in topics]
        start_ns, skip_ns = self._reader.start_time, _FIRST_SKIP_NS
        from_ns: int | None = None
        while connections and start_ns < self._reader.end_time:
            record = None
            try:
                for record in self._reader.messages(connections, from_ns):
                    yield record
                return
            except Exception as error:  # damage surfaces from inside rosbags as almost anything
                self.warn(f"a damaged stretch was left out ({brief(error)})")
            if record and record[1] > start_ns:
                start_ns, skip_ns = record[1], _FIRST_SKIP_NS
            from_ns = start_ns = start_ns + skip_ns
            skip_ns += skip_ns // 2

    def decode(self, record: Record) -> Any:
        return self._reader.deserialize(record[2], record[0].msgtype)

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, float, Any]]:
        """The topic, the time logged and the message, of each one that can be decoded."""
        for record in self.records(topics):
            try:
                message = self.decode(record)
            except Exception:
                self.warn_of_damage(record[0].topic)
                continue
            yield record[0].topic, record[1] * 1e-9, message

    def first(self, topic: str) -> Any:
        for _, _, message in self.messages([topic]):
            return message
        raise InputError(f"no message on {topic} can be read; copy the bag again")

    def warn(self, text: str) -> None:
        if text not in self.warnings and len(self.warnings) < 50:
            self.warnings.append(text)

    def warn_of_damage(self, topic: str) -> None:
        self.warn(f"damaged messages on {topic} were left out")


@contextmanager
def open_bag(path: Path) -> Iterator[OpenBag]:
    """An `InputError` in the block gains the bag's name."""
    folder = path.parent if path.name == "metadata.yaml" else path
    if not path.exists():
        raise InputError(f"{path}: no such file or folder; give a bag")
    with ExitStack() as stack:
        try:
            yield _open(folder, stack)
        except InputError as error:
            raise InputError(f"{folder}: {error}") from error


def brief(error: Exception) -> str:
    return (str(error).splitlines() or [type(error).__name__])[0][:120]


def _open(path: Path, stack: ExitStack) -> OpenBag:
    """A recorder that loses power leaves the last file of a split bag unfinished."""
    parts = sorted([*path.glob("*.db3"), *path.glob("*.mcap")]) if path.is_dir() else [path]
    files = [path] if (path / "metadata.yaml").exists() else parts
    if not files:
        raise InputError(
            "holds no .db3 or .mcap file; give a bag, and decompress any .zstd file first"
        )
    try:
        return OpenBag(stack.enter_context(_reader(files)), [])
    except Exception as error:
        whole = [part for part in parts if parts != [path] and _opens([part])]
        if not _opens(whole):
            suffix = parts[0].suffix if parts else ""
            advice = _ADVICE.get(suffix, "copy it again, or repair it with `ros2 bag reindex`")
            raise InputError(f"cannot be opened ({brief(error)}); {advice}") from error
        lost = [f"{part} is damaged, and was left out" for part in parts if part not in whole]
        unlisted = f"{path} does not match its metadata.yaml ({brief(error)})"
        return OpenBag(stack.enter_context(_reader(whole)), lost or [unlisted])


def _reader(files: list[Path]) -> AnyReader:
    return AnyReader(files, default_typestore=get_typestore(Stores.ROS2_HUMBLE))


def _opens(files: list[Path]) -> bool:
    try:
        with _reader(files):
            return True
    except Exception:
        return False
