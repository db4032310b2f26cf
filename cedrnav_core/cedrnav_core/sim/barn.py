"""The BARN benchmark, read from a checkout of the-barn-challenge."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from cedrnav_core.sim.tasks import Task, barn_task
from cedrnav_core.sim.world import build_world, discs
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError, brief

MAX_WORLD_BYTES = 8 * 2**20
MAX_PATH_CORNERS = 100_000
_START, _GOAL = (-2.25, 3.0, 1.57), (-2.25, 13.0)
_PATH_ORIGIN_M, _PATH_CELL_M = (-4.575, 5.075), 0.15
_FARTHEST_M = 1000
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


class _NoEntities(ElementTree.TreeBuilder):
    def doctype(self, *_: object) -> None:
        raise ValueError("it has a DOCTYPE, whose entities may expand without end")


def _read_cylinders(path: Path) -> Array:
    try:
        if path.stat().st_size > MAX_WORLD_BYTES:
            raise ValueError(f"larger than {MAX_WORLD_BYTES // 2**20} MiB")
        rows, parser = [], ElementTree.XMLParser(target=_NoEntities())
        for model in ElementTree.parse(path, parser).iterfind("world/model"):
            radius = model.findtext("link/collision/geometry/cylinder/radius")
            if radius is not None:
                x, y, *_ = model.findtext("pose", "").split()
                rows.append((float(x), float(y), float(radius)))
            elif model.find("link/collision/geometry/plane") is None:
                raise ValueError(f"model '{model.get('name')}' is not a cylinder")
        cylinders = np.array(rows).reshape(-1, 3)
        if not rows or not (np.abs(cylinders) < _FARTHEST_M).all() or cylinders[:, 2].min() <= 0:
            raise ValueError("its cylinders are missing or out of range")
    except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
        raise InputError(f"{path}: not a BARN world ({brief(error)}); {_FIX}") from error
    return cylinders


def _reference_length(path: Path) -> float:
    try:
        cells = np.lib.format.open_memmap(path, mode="r")
        if (
            cells.shape[1:] != (2,)
            or len(cells) > MAX_PATH_CORNERS
            or cells.dtype.kind not in "iuf"
        ):
            raise ValueError(f"it is not a list of up to {MAX_PATH_CORNERS:,} cells")
        corners_m = np.vstack([_START[:2], cells * _PATH_CELL_M + _PATH_ORIGIN_M, _GOAL])
        if not (np.abs(corners_m) < _FARTHEST_M).all():
            raise ValueError("its cells are out of range")
    except Exception as error:  # numpy parses the header as Python, which fails in many ways
        raise InputError(
            f"{path}: cannot read this reference path ({brief(error)}); {_FIX}"
        ) from error
    return float(np.linalg.norm(np.diff(corners_m, axis=0), axis=1).sum())
