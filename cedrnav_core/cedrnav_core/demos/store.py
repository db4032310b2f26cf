"""The demonstration file. It is read a piece at a time, never whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cedrnav_core.embodiment.robot import Robot
from cedrnav_core.geometry.polar import BINS
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.tensor_file import TensorFormat

_FORMAT = TensorFormat("demonstrations", version=1, made_by="cedrnav collect -o FILE")
NO_RETURN_MM = 65535
_STEPS_PER_PIECE = 24_000
_LARGEST_VALUE = 1e6


class Steps(NamedTuple):
    """State-action pairs in the drive-centre frame, one a control period."""

    ranges_mm: Array  # (T, BINS), uint16: a polar scan
    goal_m: Array  # (T, 2), float32 like the rest
    velocity: Array  # (T, 2): m/s, rad/s
    action: Array  # (T, 2): m/s, rad/s


def to_millimetres(ranges_m: Array) -> Array:
    """Rounded down, so that no obstacle is stored farther away than it was."""
    return np.clip(ranges_m * 1000, 1, NO_RETURN_MM).astype(np.uint16)


def write_demonstrations(path: Path, robot: Robot, episodes: Sequence[Steps]) -> None:
    columns = zip(Steps._fields, zip(*episodes, strict=True), strict=True)
    tensors = {name: np.concatenate(parts) for name, parts in columns}
    tensors["episode_starts"] = np.cumsum([0, *(len(episode.action) for episode in episodes)])
    _FORMAT.write(path, tensors, {"robot": robot.model_dump(mode="json", exclude_none=True)})


@dataclass(frozen=True)
class Demonstrations:
    path: Path
    robot: Robot
    episode_starts: Array  # (episodes + 1,)

    @classmethod
    def open(cls, path: Path) -> "Demonstrations":
        with _FORMAT.open(path) as (file, header):
            starts = file.get_tensor("episode_starts")
            if starts.dtype != np.int64 or starts.ndim != 1 or len(starts) < 2:
                raise ValueError("it lists no episodes")
            if starts[0] != 0 or (starts[1:] <= starts[:-1]).any():
                raise ValueError("its episodes are out of order")
            for name in Steps._fields:
                dtype, width = ("U16", BINS) if name == "ranges_mm" else ("F32", 2)
                tensor = file.get_slice(name)
                if (tensor.get_dtype(), tensor.get_shape()) != (dtype, [starts[-1], width]):
                    raise ValueError(f"'{name}' has the wrong shape")
            return cls(path, Robot.model_validate(header["robot"]), starts)

    @property
    def episodes(self) -> int:
        return len(self.episode_starts) - 1

    @property
    def pairs(self) -> int:
        return int(self.episode_starts[-1])

    def pieces(self) -> Iterator[tuple[Steps, Array]]:
        """Runs of whole episodes, each with the offsets at which its episodes start and end."""
        starts, first = self.episode_starts, 0
        while first < self.episodes:
            last = min(
                int(np.searchsorted(starts, starts[first] + _STEPS_PER_PIECE)), self.episodes
            )
            rows = slice(int(starts[first]), int(starts[last]))
            # Opened anew for each piece, so that the pages already read leave memory.
            with _FORMAT.open(self.path) as (file, _):
                steps = Steps(*(file.get_slice(name)[rows] for name in Steps._fields))
                if not all(np.abs(column).max() < _LARGEST_VALUE for column in steps[1:]):
                    raise ValueError("it holds a non-finite or huge number")
                if not steps.ranges_mm.min():
                    raise ValueError("it holds a range of zero")
            yield steps, starts[first : last + 1] - starts[first]
            first = last
