"""A recording at the control rate: a pose, a scan and an action every 0.2 s."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.demos.store import NO_RETURN_MM
from cedrnav_core.geometry.motion import CONTROL_PERIOD_S, Drive
from cedrnav_core.geometry.planar import Pose, length, relative
from cedrnav_core.geometry.polar import BEARINGS_RAD, BINS, bin_of
from cedrnav_core.recordings.recording import COMMAND_LASTS_S, Recording
from cedrnav_core.recordings.scan_log import ScanLog
from cedrnav_core.support.compiled import Array, floats, kernel

_CLOCK_RESET_S = 2.0
_LONGEST_GAP_S = 1.0
_OLDEST_SCAN_S = 0.6
_COS, _SIN = np.cos(BEARINGS_RAD), np.sin(BEARINGS_RAD)


class Ticks(NamedTuple):
    poses: Array  # (T, 3)
    ranges_mm: Array  # (T, BINS)
    motion: Array  # (T, 2): what the robot did until the next tick
    action: Array  # (T, 2): its command if it followed that, and else `motion`
    goals: Array  # (T, 2): the last recorded goal, or NaN
    is_whole: Array  # (T,): it has a scan, and no gap, jump or clock reset before the next tick


def resample(recording: Recording, drive: Drive) -> Ticks:
    clock = _Clock(recording.odometry)
    order = np.argsort(clock.odometry_s, kind="stable")
    times_s, track = clock.odometry_s[order], recording.odometry[order, 2:]
    track[:, 2] = np.unwrap(track[:, 2])
    spans_s, strides = np.diff(times_s), np.abs(np.diff(track, axis=0))
    breaks = (spans_s > _LONGEST_GAP_S) | (
        np.hypot(*strides[:, :2].T) > 2 * drive.v_max * spans_s + 0.3
    )
    breaks |= strides[:, 2] > 2 * drive.w_max * spans_s + 0.6
    # Ticks start anew after each break, so a gap of days costs nothing.
    firsts, lasts = np.flatnonzero(np.append(True, breaks)), np.flatnonzero(np.append(breaks, True))
    scan_times_s = [clock.of_scans(log) for log in recording.scans]
    starts_s = np.minimum(_in_step_with(scan_times_s[0], times_s[firsts]), times_s[lasts])
    pieces = [
        np.arange(start_s, end_s + 1e-4, CONTROL_PERIOD_S)
        for start_s, end_s in zip(starts_s, times_s[lasts], strict=True)
    ]
    ticks_s, is_whole = (
        np.concatenate(pieces),
        np.concatenate([np.arange(len(p)) < len(p) - 1 for p in pieces]),
    )

    def poses_at(at_s: Array) -> Array:
        return floats(np.column_stack([np.interp(at_s, times_s, column) for column in track.T]))

    poses, ranges_mm = poses_at(ticks_s), np.full((len(ticks_s), BINS), NO_RETURN_MM, np.uint16)
    for log, scans_s in zip(recording.scans, scan_times_s, strict=True):
        nearest = _nearest(scans_s, ticks_s)
        is_whole &= np.abs(scans_s[nearest] - ticks_s) <= _OLDEST_SCAN_S
        scan_poses = floats(log.poses) if log.poses else poses_at(scans_s)
        _add_moved(ranges_mm, poses, log.ranges_mm, scan_poses, nearest)

    steps = np.diff(poses, axis=0, append=poses[-1:])
    heading = poses[:, 2] + steps[:, 2] / 2
    motion = (
        np.column_stack(
            [steps[:, 0] * np.cos(heading) + steps[:, 1] * np.sin(heading), steps[:, 2]]
        )
        / CONTROL_PERIOD_S
    )
    motion[np.cumsum([len(piece) for piece in pieces]) - 1] = 0
    commands = _latest(
        clock.of_logged(recording.commands[:, 0]),
        recording.commands[:, 1:],
        ticks_s + 0.02,
        COMMAND_LASTS_S,
    )
    goals = _latest(
        clock.of_logged(recording.goals[:, 0]), recording.goals[:, 1:], ticks_s, math.inf
    )
    return Ticks(poses, ranges_mm, motion, _actions(commands, motion, drive), goals, is_whole)


class _Clock:
    """The odometry's stamps, with each reset turned into a gap."""

    def __init__(self, odometry: Array) -> None:
        self._logged_s, steps_s = np.maximum.accumulate(odometry[:, 0]), np.diff(odometry[:, 1])
        self._shifts_s = np.append(
            0, np.cumsum(np.where(steps_s < -_CLOCK_RESET_S, 10 - steps_s, 0))
        )
        self.odometry_s = odometry[:, 1] + self._shifts_s

    def of_logged(self, logged_s: Array) -> Array:
        return logged_s + np.interp(logged_s, self._logged_s, self.odometry_s - self._logged_s)

    def of_scans(self, log: ScanLog) -> Array:
        """Their own stamps, unless those are on another clock."""
        logged_s, stamps_s = log.times.T
        own_s, expected_s = (
            stamps_s + np.interp(logged_s, self._logged_s, self._shifts_s),
            self.of_logged(logged_s),
        )
        return np.where(np.abs(own_s - expected_s) < _LONGEST_GAP_S, own_s, expected_s)


def _in_step_with(scans_s: Array, starts_s: Array) -> Array:
    """Ticks that fall on the scans spare them from being moved, which blurs them."""
    soon_s = scans_s[_nearest(scans_s, starts_s + 2 * CONTROL_PERIOD_S)]
    return starts_s + (soon_s - starts_s + 1e-5) % CONTROL_PERIOD_S - 1e-5


def _nearest(times_s: Array, at_s: Array) -> Array:
    order = np.argsort(times_s, kind="stable")
    return order[np.searchsorted((times_s[order][1:] + times_s[order][:-1]) / 2, at_s)]


def _latest(times_s: Array, values: Array, at_s: Array, lasts_s: float) -> Array:
    order = np.argsort(times_s, kind="stable")
    times_s, values = (
        np.append(-math.inf, times_s[order]),
        np.vstack([[math.nan] * 2, values[order]]),
    )
    index = np.searchsorted(times_s, at_s, "right") - 1
    return np.where((at_s - times_s[index] <= lasts_s)[:, None], values[index], math.nan)


def _actions(commands: Array, motion: Array, drive: Drive) -> Array:
    """A command was followed if the motion came near it, or gained on it as fast as it could."""
    before, limits = np.roll(motion, 1, axis=0), np.array([drive.v_max, drive.w_max])
    is_near = np.abs(commands - motion) < 0.15 * limits
    gained = (motion - before) * np.sign(commands - before)
    is_gaining = gained > 0.4 * np.minimum(
        np.abs(commands - before), CONTROL_PERIOD_S * np.array([drive.accel, drive.angular_accel])
    )
    followed = ((is_near | is_gaining) & (np.abs(commands) <= 1.01 * limits)).all(axis=1)
    return np.where(followed[:, None], commands, motion)


@kernel
def move_scan(out_mm: Array, scan_mm: Array, shift: Pose) -> None:
    """Add a polar scan, taken from `shift` as seen from here, to `out_mm`."""
    if abs(shift[0]) + abs(shift[1]) + abs(shift[2]) < 1e-4:
        np.minimum(out_mm, scan_mm, out_mm)
        return
    cos, sin = math.cos(shift[2]), math.sin(shift[2])
    for index in range(BINS):
        if scan_mm[index] != NO_RETURN_MM:
            along_x, along_y = scan_mm[index] * _COS[index], scan_mm[index] * _SIN[index]
            x, y = (
                1000 * shift[0] + cos * along_x - sin * along_y,
                1000 * shift[1] + sin * along_x + cos * along_y,
            )
            to = bin_of(x, y)
            out_mm[to] = min(out_mm[to], max(round(length(x, y)), 1))


@kernel
def pose_in(poses: Array, row: int) -> Pose:
    return poses[row, 0], poses[row, 1], poses[row, 2]


@kernel
def _add_moved(
    out_mm: Array, poses: Array, scans_mm: Array, scan_poses: Array, chosen: Array
) -> None:
    for tick in range(len(poses)):
        shift = relative(pose_in(poses, tick), pose_in(scan_poses, chosen[tick]))
        move_scan(out_mm[tick], scans_mm[chosen[tick]], shift)
