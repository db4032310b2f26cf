"""Opening ROS 1 and ROS 2 bags without ROS, and reading as much of a damaged one as there is.

rosbags' own AnyReader refuses a whole bag for one bad definition on a topic that we never read, and
drops a topic whose entry in metadata.yaml has been edited. So each file is opened by itself.
"""

import heapq
import os
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from cedrnav_core.recordings.storage import Record, Storage, Unreadable
from cedrnav_core.support.errors import InputError, brief, printable
from cedrnav_core.support.yaml_text import MAX_BYTES, parse_yaml

_PACKAGES = ("geometry_msgs/", "livox_", "nav_msgs/", "sensor_msgs/", "tf/", "tf2_msgs/")
_MOST_WARNINGS = 50


class OpenBag:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.warnings: list[str] = []
        self._parts, problems = [], []
        for file in self._files_in(path) if path.is_dir() else [path]:
            try:
                self._parts.append(Storage(file, stack, self.warn))
            except Unreadable as error:  # a recorder that loses power leaves its last unfinished
                problems.append(error)
                self.warn(f"{file} is damaged, and was left out")
        if not self._parts:
            raise problems[0]
        self.is_ros2, counts = self._parts[0].is_ros2, Counter[tuple[str, str]]()
        for connection in (c for part in self._parts for c in part.connections):
            if all(isinstance(name, str) for name in (connection.topic, connection.msgtype)):
                counts[connection.topic, connection.msgtype] += connection.msgcount
        # A topic may carry two types, as cmd_vel does between Twist and TwistStamped.
        self._used = {key[0]: (key[1], n) for key, n in counts.most_common()[::-1] if n}
        self.types = {topic: _short(kind) for topic, (kind, _) in sorted(self._used.items())}

    def count(self, topics: Collection[str]) -> int:
        return sum(count for topic, (_, count) in self._used.items() if topic in topics)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """In the order logged."""
        wanted = {(topic, self._used[topic][0]) for topic in topics if topic in self._used}
        streams = (
            part.records([c for c in part.connections if (c.topic, c.msgtype) in wanted])
            for part in self._parts
        )
        return iter(heapq.merge(*streams, key=lambda record: record[1]))

    def decode(self, record: Record) -> Any:
        """Raises ValueError if it cannot."""
        (connection, _, raw), kind = record, record[0].msgtype
        try:
            if self.is_ros2:  # those that we read are the same in every release
                return _types(Stores.ROS2_HUMBLE).deserialize_cdr(raw, kind)
            return _types(Stores.ROS1_NOETIC, kind, connection.msgdef.data).deserialize_ros1(
                raw, kind
            )
        except Exception as error:
            raise ValueError(brief(error)) from error

    def messages(
        self, topics: Collection[str], naming: Collection[str] = ("",)
    ) -> Iterator[tuple[str, float, Any]]:
        """The topic, the time logged and the message, of those that hold one of the names."""
        names = [name.encode() for name in naming]
        for record in self.records(topics):
            if any(name in record[2] for name in names) and (message := self.if_whole(record)):
                yield record[0].topic, record[1] * 1e-9, message

    def if_whole(self, record: Record) -> Any:
        with suppress(ValueError):
            return self.decode(record)
        self.warn_of_damage(record[0].topic)

    def first(self, topic: str) -> Any:
        for _, _, message in self.messages([topic]):
            return message
        raise InputError(f"no message on {topic} can be read; copy the bag again")

    def warn(self, text: str) -> None:
        if (text := printable(text)) not in self.warnings and len(self.warnings) < _MOST_WARNINGS:
            self.warnings.append(text)

    def warn_of_damage(self, topic: str) -> None:
        self.warn(f"damaged messages on {topic} were left out")

    def _files_in(self, folder: Path) -> list[Path]:
        listed = _listed_in(folder / "metadata.yaml")
        if listed and all(map(os.path.exists, listed)):
            return listed
        if listed:
            self.warn(f"{folder} lacks a file that its metadata.yaml lists")
        plain = [*folder.glob("*.db3"), *folder.glob("*.mcap")]
        packed = [file for file in folder.glob("*.zstd") if file.with_suffix("") not in plain]
        if not plain + packed:
            raise InputError("holds no .db3 or .mcap file; give a ROS 2 bag, or each .bag by name")
        return sorted(plain + packed)


@contextmanager
def open_bag(path: Path) -> Iterator[OpenBag]:
    """An `InputError` in the block gains the bag's name."""
    if not os.path.exists(path):
        raise InputError(f"{path}: no such file or folder; give a bag")
    path = path.parent if path.name == "metadata.yaml" else path
    with ExitStack() as stack:
        try:
            yield OpenBag(path, stack)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error


def _listed_in(metadata: Path) -> list[Path]:
    with suppress(OSError, ValueError, LookupError, TypeError), metadata.open("rb") as file:
        facts = parse_yaml(file.read(MAX_BYTES + 1))["rosbag2_bagfile_information"]
        return sorted(
            {metadata.with_name(Path(name).name) for name in facts["relative_file_paths"]}
        )
    return []


def _short(kind: str) -> str:
    """Another package's `Odometry` is not the one that we know."""
    return kind.rpartition("/")[2] if kind.startswith(_PACKAGES) else kind


@lru_cache(maxsize=64)
def _types(standard: Stores, name: str = "", definition: str = "") -> Any:
    """A ROS 1 bag's own definition comes first, since vendors have added fields."""
    if definition.strip():
        with suppress(Exception):
            (store := get_typestore(Stores.EMPTY)).register(get_types_from_msg(definition, name))
            return store
    return get_typestore(standard)
