"""A page that shows what was imported: the path over the scans, where a wrong mount stands out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cedrnav_core.geometry.polar import BEARINGS_RAD
from cedrnav_core.recordings.importing import Drive
from cedrnav_core.support.compiled import Array
from cedrnav_core.support.pages import write_page

_MOST_SCANS_DRAWN = 400
_MOST_PATH_POINTS = 30_000
_RANGE_DRAWN_MM = 6000


def write_report(path: Path, lines: Sequence[str], drives: Sequence[Drive]) -> None:
    write_page(
        path, Path(__file__).with_name("report.html"), lines=lines, pictures=map(_picture, drives)
    )


def _picture(drive: Drive) -> dict[str, Any]:
    poses, every = drive.ticks.poses, len(drive.ticks.poses) // _MOST_SCANS_DRAWN + 1
    ranges_mm, at = drive.ticks.ranges_mm[::every], poses[::every, None]
    bearings = at[..., 2] + BEARINGS_RAD
    points_m = at[..., :2] + ranges_mm[..., None] / 1000 * np.stack(
        [np.cos(bearings), np.sin(bearings)], axis=-1
    )
    distinct = np.unique(points_m[ranges_mm < _RANGE_DRAWN_MM].round(2).view(complex))
    points_m = distinct.view(float).reshape(-1, 2)
    everything_m: Array = np.vstack([points_m, poses[:, :2]])
    low, size = everything_m.min(axis=0) - 0.3, np.ptp(everything_m, axis=0) + 0.6
    stride = len(poses) // _MOST_PATH_POINTS + 1
    return {
        "name": drive.recording.name,
        "view": f"{low[0]:.2f} {-low[1] - size[1]:.2f} {size[0]:.2f} {size[1]:.2f}",
        "width_m": size[0],
        "points": "".join(f"M{x:.2f},{y:.2f}h0" for x, y in points_m.tolist()),
        "paths": [(cut.dropped_for, poses[cut.first : cut.end + 1 : stride]) for cut in drive.cuts],
    }
