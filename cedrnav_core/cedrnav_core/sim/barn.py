"""The BARN benchmark, read from a checkout of the-barn-challenge."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from cedrnav_core.sim.tasks import Task, barn_task
from cedrnav_core.sim.world import build_world, discs
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError

MAX_WORLD_BYTES = 32 * 2**20
_START, _GOAL = (-2.25, 3.0, 1.57), (-2.25, 13.0)
_PATH_ORIGIN_M, _PATH_CELL_M = (-4.575, 5.075), 0.15
_FIX = "unpack or clone the-barn-challenge again"


def find_worlds(checkout: Path) -> list[Path]:
    """The static worlds in order, from the checkout's root or any folder on the way to them."""
    for inner in ("jackal_helper/worlds/BARN", "worlds/BARN", "BARN", "."):
        numbered = {
            int(match[1]): path
            for path in (checkout / inner).glob("world_*.world")
            if (match := re.fullmatch(r"world_(\d+)\.world", path.name))
        }
        if numbered:
            return [numbered[number] for number in sorted(numbered)]
    raise InputError(
        f"{checkout}: holds no jackal_helper/worlds/BARN/world_N.world; "
        "give a BARN checkout, a map's YAML file or a suite's name"
    )


def read_task(world_file: Path) -> Task:
    cylinders = _read_cylinders(world_file)
    number = world_file.stem.removeprefix("world_")
    path_m = _reference_length(world_file.parent / "path_files" / f"path_{number}.npy")
    return barn_task(build_world(discs(cylinders[:, :2], cylinders[:, 2])), _START, _GOAL, path_m)


def _read_cylinders(path: Path) -> Array:
    try:
        if path.stat().st_size > MAX_WORLD_BYTES:
            raise ValueError(f"larger than {MAX_WORLD_BYTES // 2**20} MiB")
        rows = []
        for model in ElementTree.parse(path).iterfind("world/model"):
            radius = model.findtext("link/collision/geometry/cylinder/radius")
            if radius is not None:
                x, y, *_ = model.findtext("pose", "").split()
                rows.append((float(x), float(y), float(radius)))
            elif model.find("link/collision/geometry/plane") is None:
                raise ValueError(f"model '{model.get('name')}' is not a cylinder")
        cylinders = np.array(rows).reshape(-1, 3)
        if not rows or not (np.abs(cylinders) < 1000).all() or cylinders[:, 2].min() <= 0:
            raise ValueError("its cylinders are missing or out of range")
    except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
        raise InputError(f"{path}: not a BARN world ({error}); {_FIX}") from error
    return cylinders


def _reference_length(path: Path) -> float:
    try:
        cells = np.lib.format.open_memmap(path, mode="r")
        corners_m = np.vstack([_START[:2], cells * _PATH_CELL_M + _PATH_ORIGIN_M, _GOAL])
        if not np.isfinite(corners_m).all():
            raise ValueError("it holds a non-finite number")
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path}: cannot read this reference path ({error}); {_FIX}") from error
    return float(np.linalg.norm(np.diff(corners_m, axis=0), axis=1).sum())
