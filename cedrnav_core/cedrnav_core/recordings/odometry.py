"""A bag's odometry, from its own topic or from TF."""

import math
from collections.abc import Iterator

import numpy as np

from cedrnav_core.embodiment.sensor import Mount
from cedrnav_core.navigation.odometry import planar_pose
from cedrnav_core.recordings.columns import Alike, alike_runs, times_of
from cedrnav_core.recordings.opening import OpenBag, Record
from cedrnav_core.recordings.sources import DAMAGE, OdometrySource
from cedrnav_core.sensing.messages import seconds
from cedrnav_core.support.compiled import Array

SIDEWAYS_M_PER_S = 0.1  # more shows that a base gives its twist in the wrong frame


def odometry_rows(bag: OpenBag, records: list[Record], source: OdometrySource) -> Iterator[Array]:
    """Rows of the time logged, the stamp, x, y, yaw, v and w. The twist is NaN if unusable."""
    if source.is_tf:
        rows = np.array(list(_links(bag, records, source))).reshape(-1, 9)
        times, twists = times_of(rows[:, 0], rows[:, 1]), np.full((len(rows), 2), math.nan)
        yield _level(times, rows[:, 2:], twists, source.tracked)
        return
    for logged_s, raws in alike_runs(records):
        try:
            alike = Alike(raws, bag.is_ros2)
            (poses, twists), times = alike.odometry(), times_of(logged_s, alike.stamps_s())
        except DAMAGE:
            bag.warn_of_damage(source.topic)
            continue
        is_usable = (np.abs(twists[:, 1:2]) < SIDEWAYS_M_PER_S) & (source.tracked is None)
        yield _level(times, poses, np.where(is_usable, twists[:, ::2], math.nan), source.tracked)


def _links(
    bag: OpenBag, records: list[Record], source: OdometrySource
) -> Iterator[tuple[float, ...]]:
    frame = source.frame.encode()
    for record in records:
        try:
            links = bag.decode(record).transforms if frame in record[2] else []
        except DAMAGE:
            bag.warn_of_damage(source.topic)
            continue
        for link in links:
            parent, child = link.header.frame_id.lstrip("/"), link.child_frame_id.lstrip("/")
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
