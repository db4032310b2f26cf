"""The most frequent messages as arrays, straight from their bytes.

Building an object for each message takes several times as long as reading the bag. Both ROS
versions start a header with four bytes (a sequence number, or the encoding) and then the stamp.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

import numpy as np

from cedrnav_core.recordings.opening import OpenBag, Record
from cedrnav_core.sensing.readings import Scan
from cedrnav_core.support.compiled import Array

DAMAGE = (ValueError, LookupError, struct.error)  # what reading a damaged message raises
Parsed = TypeVar("Parsed")
_ODOMETRY_NUMBERS = 7 + 36 + 6 + 36  # the pose and the twist, each with its covariance
_FRAME_AT = 16


class Alike:
    """Messages of one topic whose fields lie at the same places. A damaged one raises."""

    def __init__(self, raws: Sequence[bytes], is_ros2: bool) -> None:
        self._first, self._is_ros2 = bytes(raws[0]), is_ros2
        if is_ros2 and self._first[:2] not in (b"\0\0", b"\0\1"):
            raise ValueError("it is not CDR")
        self._order = ">" if is_ros2 and self._first[1] == 0 else "<"
        self._bytes = np.frombuffer(b"".join(raws), np.uint8).reshape(len(raws), -1)

    def stamps_s(self) -> Array:
        return self._numbers(4, "i4", 2) @ (1.0, 1e-9)

    def times(self, logged_s: Array) -> Array:
        return times_of(logged_s, self.stamps_s())

    def frame(self) -> str:
        return self._first[_FRAME_AT : self._past_string(12)].rstrip(b"\0").decode().lstrip("/")

    def twists(self, is_stamped: bool) -> Array:
        """Rows of v and w."""
        at = self._past_string(12) if is_stamped else 4 * self._is_ros2
        return self._numbers(self._aligned(at, 8), "f8", 6)[:, [0, 5]]

    def odometry(self) -> tuple[Array, Array]:
        """Rows of position and quaternion; and of forward, sideways and turning speed."""
        at = self._aligned(self._past_string(self._past_string(12)), 8)
        numbers = self._numbers(at, "f8", _ODOMETRY_NUMBERS)
        return numbers[:, :7], numbers[:, [43, 44, 48]]

    def scans(self) -> Iterator[tuple[slice, Scan, Array]]:
        """Runs with the same angles and limits: their rows, the first scan, and all the ranges."""
        at = self._aligned(self._past_string(12), 4)
        settings = self._numbers(at, "f4", 7)[:, [0, 2, 5, 6]]
        counts = self._numbers(at + 28, "u4", 1)[:, 0]
        changes = (settings[1:] != settings[:-1]).any(axis=1) | (counts[1:] != counts[:-1])
        firsts = [0, *(np.flatnonzero(changes) + 1).tolist()]
        for first, end in zip(firsts, [*firsts[1:], len(counts)], strict=True):
            ranges_m = self._numbers(at + 32, "f4", int(counts[first]))[first:end]
            yield slice(first, end), Scan(ranges_m[0], *settings[first].tolist()), ranges_m

    def _numbers(self, at: int, kind: str, count: int) -> Array:
        dtype, (rows, size) = np.dtype(self._order + kind), self._bytes.shape
        if at + count * dtype.itemsize > size:
            raise ValueError("it is cut short")
        return np.ndarray((rows, count), dtype, self._bytes, at, (size, dtype.itemsize))

    def _past_string(self, at: int) -> int:
        at = self._aligned(at, 4)
        return int(at + 4 + struct.unpack_from(self._order + "I", self._first, at)[0])

    def _aligned(self, at: int, size: int) -> int:
        return at + (4 - at) % size if self._is_ros2 else at


def parsed_runs(
    bag: OpenBag,
    records: Sequence[Record],
    parse: Callable[[Alike, Array], Parsed],
    has_header: bool = True,
) -> Iterator[Parsed]:
    """`parse` gets neighbours of one length, encoding and frame, and the times they were logged."""
    logged_s, raws = np.array([r[1] for r in records]) * 1e-9, [r[2] for r in records]

    def whole_parts(first: int, end: int) -> Iterator[Parsed]:
        try:
            yield parse(Alike(raws[first:end], bag.is_ros2), logged_s[first:end])
        except DAMAGE:
            bag.warn_of_damage(records[0][0].topic)
            if end - first > 1:  # one damaged message must not cost its neighbours
                yield from whole_parts(first, (first + end) // 2)
                yield from whole_parts((first + end) // 2, end)

    first, frame_length = 0, slice(12, _FRAME_AT * has_header)
    for _, run in groupby([(len(raw), raw[:2] == b"\0\0", raw[frame_length]) for raw in raws]):
        end = first + len(list(run))
        yield from whole_parts(first, end)
        first = end


def times_of(logged_s: Array, stamps_s: Array) -> Array:
    """Rows of both. Some drivers leave the stamp at zero."""
    return np.column_stack([logged_s, np.where(stamps_s == 0, logged_s, stamps_s)])
