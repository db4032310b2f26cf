"""A bag's odometry, from its own topic or from TF."""

import math
from collections.abc import Iterator

import numpy as np

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.navigation.odometry import planar_pose
from cedrnav_core.recordings.columns import parsed_runs, times_of
from cedrnav_core.recordings.opening import OpenBag, Record
from cedrnav_core.recordings.sources import OdometrySource
from cedrnav_core.recordings.transforms import valid_links
from cedrnav_core.sensing.messages import seconds
from cedrnav_core.support.compiled import Array

_SIDEWAYS_M_PER_S = 0.1  # more shows that a base gives its twist in the wrong frame


def odometry_rows(bag: OpenBag, records: list[Record], source: OdometrySource) -> Iterator[Array]:
    """Rows of the time logged, the stamp, x, y, yaw, v and w. The twist is NaN if unusable."""
    if source.is_tf:
        rows = np.array(list(_links(bag, records, source))).reshape(-1, 9)
        times, twists = times_of(rows[:, 0], rows[:, 1]), np.full((len(rows), 2), math.nan)
        yield _level(times, rows[:, 2:], twists, source.tracked)
        return
    runs = parsed_runs(bag, records, lambda run, logged_s: (run.times(logged_s), *run.odometry()))
    for times, poses, twists in runs:
        is_usable = (np.abs(twists[:, 1:2]) < _SIDEWAYS_M_PER_S) & (source.tracked is None)
        yield _level(times, poses, np.where(is_usable, twists[:, ::2], math.nan), source.tracked)


def _links(
    bag: OpenBag, records: list[Record], source: OdometrySource
) -> Iterator[tuple[float, ...]]:
    frame = source.frame.encode()
    for record in records:
        message = bag.if_whole(record) if frame in record[2] else None
        for parent, child, link in valid_links(message) if message else ():
            if (parent, child) == (source.frame, source.base):
                p, q = link.transform.translation, link.transform.rotation
                times = record[1] * 1e-9, seconds(link.header.stamp)
                yield *times, p.x, p.y, p.z, q.x, q.y, q.z, q.w


def _level(times: Array, poses: Array, twists: Array, tracked: Mount | None) -> Array:
    """`planar_pose` for many, less those that it would refuse."""
    with np.errstate(all="ignore"):
        is_good = np.abs(np.linalg.norm(poses[:, 3:], axis=1) - 1) < 0.05
        is_good &= np.abs(poses).sum(axis=1) < 1e8
    x, y, _, qx, qy, qz, qw = poses[is_good].T
    yaw = np.arctan2(2 * (qw * qz + qx * qy), qw * qw + qx * qx - qy * qy - qz * qz)
    planar = np.column_stack([x, y, yaw])
    if tracked:
        planar[:] = np.reshape([planar_pose(pose, tracked) for pose in poses[is_good]], (-1, 3))
    return np.hstack([times[is_good], planar, twists[is_good]])
