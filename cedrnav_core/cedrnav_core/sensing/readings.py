"""What sensors deliver, each in its own frame.

`stamp` is on the clock of `t`, and now by default. `mount` replaces the one in the robot's YAML.
"""

import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.sensing.sweep import Sweep


class Untrusted(Exception):
    """Input that the robot must not drive on. The message becomes the reason for a `fault`."""


@dataclass(frozen=True, eq=False)
class Scan:
    """A laser scan, as in `sensor_msgs/LaserScan` and REP 117.

    `stamp` is the time of the first beam. Without one, the last beam is taken to be from now.
    """

    ranges: ArrayLike
    angle_min: float
    angle_increment: float
    range_min: float = 0.0
    range_max: float = float("inf")
    stamp: float | None = None
    mount: Mount | None = None
    time_increment: float = 0.0  # seconds between beams


class Digest(NamedTuple):
    """All that driving takes from a cloud or an image. The flight recorder keeps only this."""

    sweep: Sweep | str  # or what is wrong with the reading
    fingerprint: int


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points (N, 3) in metres: x forward, y left, z up. All-zero and NaN points are misses."""

    points: ArrayLike
    stamp: float | None = None
    mount: Mount | None = None
    digest: Digest | None = None

    @classmethod
    def from_buffer(
        cls,
        data: bytes | memoryview,
        point_step: int,
        offsets: tuple[int, int, int] = (0, 4, 8),
        dtype: str = "<f4",
        stamp: float | None = None,
        mount: Mount | None = None,
    ) -> "Cloud":
        """From packed points, as in `sensor_msgs/PointCloud2`. Livox's `point_step` is 26."""
        layout = {"names": ["x", "y", "z"], "formats": [dtype] * 3, "offsets": list(offsets)}
        records = np.frombuffer(data, np.dtype({**layout, "itemsize": point_step}))  # type: ignore[call-overload]
        return cls(np.stack([records[axis] for axis in "xyz"], axis=1), stamp, mount)


@dataclass(frozen=True, eq=False)
class Depth:
    """A depth image (rows, columns) as in REP 118: 16-bit millimetres, or float metres.

    Its mount is that of the camera's body (x forward), not of its optical frame.
    """

    image: ArrayLike
    fx: float
    fy: float
    cx: float
    cy: float
    encoding: str | None = None  # as in `sensor_msgs/Image`; by default, from the array's type
    stamp: float | None = None
    mount: Mount | None = None
    colour: ArrayLike | None = None  # 8-bit RGB (rows, columns, 3), for a visual policy
    digest: Digest | None = None


Reading = Scan | Cloud | Depth


def fingerprint(reading: Reading) -> int:
    """A checksum of a few thousand of the values, spread over the whole reading."""
    if isinstance(reading, Scan):
        values = np.asarray(reading.ranges)
    elif reading.digest:
        return reading.digest.fingerprint
    else:
        values = np.asarray(reading.points if isinstance(reading, Cloud) else reading.image)
    flat = values.ravel() if values.flags.c_contiguous else values.flat
    return zlib.crc32(flat[:: values.size // 2048 | 1].tobytes())
