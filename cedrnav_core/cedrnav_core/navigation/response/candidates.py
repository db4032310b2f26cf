"""Many candidate bases, driven with the real commands and scored against the real motion.

A candidate delays each command, ramps to it within some accelerations, and then lags behind the
ramp. Delay only shifts a candidate's travel in time, so all delays share one history.
"""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.motion import Drive, approach, obeyed
from cedrnav_core.geometry.planar import Twist, clamp
from cedrnav_core.support.compiled import Array, floats, kernel

TICK_S = 0.025
LONGEST_SPAN_S = 0.6
_LAGS_S = (0.0, 0.08, 0.15, 0.22, 0.3, 0.42, 0.6)
_TURN_LEVER_M = 0.3  # a turn counts as the travel of a point this far out
# Slip and calibration scale a base's speed, which must not pass for lag.
_GAINS, _GAIN_PRIOR_M2 = (0.6, 1.6), 0.05


class Candidates(NamedTuple):
    """With S shares of the stated accelerations, there are R = S² + S ramps: each pair of
    speeding up and braking, and then each share for turning."""

    shares: Array  # (S,), falling
    delays_s: Array  # (D,)
    lags_s: Array  # (L,)
    ramps: Array  # (R,): the speed that each ramp has reached
    speeds: Array  # (L, R)
    travel: Array  # (ticks, L * R): a ring of the distance covered up to each tick
    products: Array  # (2, D, L * R): sums of predicted², and of predicted × measured
    squares: Array  # (2,): sums of measured², for driving and for turning


def candidates(shares: Array, delays_s: Array) -> Candidates:
    ramps, lags = len(shares) * (len(shares) + 1), len(_LAGS_S)
    ticks = math.ceil((delays_s[-1] + 2 * LONGEST_SPAN_S) / TICK_S) + 2
    return Candidates(
        floats(shares),
        floats(delays_s),
        floats(_LAGS_S),
        np.zeros(ramps),
        np.zeros((lags, ramps)),
        np.zeros((ticks, lags * ramps)),
        np.zeros((2, len(delays_s), lags * ramps)),
        np.zeros(2),
    )


@kernel
def start(bank: Candidates, tick: int, velocity: Twist) -> None:
    """As if every candidate had always had this velocity."""
    count, ticks = len(bank.ramps), len(bank.travel)
    for ramp in range(count):
        speed = velocity[0] if ramp < len(bank.shares) ** 2 else velocity[1]
        bank.ramps[ramp] = speed
        for lag in range(len(bank.lags_s)):
            bank.speeds[lag, ramp] = speed
            for ago in range(ticks):
                bank.travel[(tick - ago) % ticks, lag * count + ramp] = -ago * TICK_S * speed


@kernel
def run(bank: Candidates, drive: Drive, command: Twist, from_tick: int, to_tick: int) -> None:
    shares, count, target = bank.shares, len(bank.ramps), obeyed(drive, command)
    driving, means = len(shares) ** 2, np.empty(count)
    for tick in range(from_tick, to_tick):
        for ramp in range(count):
            first, second = (
                shares[min(ramp, driving - 1) // len(shares)],
                shares[ramp % len(shares)],
            )
            weaker = Drive(
                drive.v_max, drive.v_reverse, drive.w_max, first * drive.accel,
                second * drive.decel, second * drive.angular_accel, 0.0, 0.0,
            )  # fmt: skip
            before = bank.ramps[ramp]
            v, w = approach(weaker, (before, before), target, TICK_S)
            bank.ramps[ramp] = v if ramp < driving else w
            means[ramp] = (before + bank.ramps[ramp]) / 2
        old, new = bank.travel[tick % len(bank.travel)], bank.travel[(tick + 1) % len(bank.travel)]
        for lag, lag_s in enumerate(bank.lags_s):
            taken_up, speeds = 1 - math.exp(-TICK_S / (lag_s + 1e-9)), bank.speeds[lag]
            for ramp in range(count):
                gain = taken_up * (means[ramp] - speeds[ramp])
                speeds[ramp] += gain
                k = lag * count + ramp
                new[k] = old[k] + means[ramp] * TICK_S - lag_s * gain


@kernel
def score(bank: Candidates, from_s: float, to_s: float, moved: Twist, kept: float) -> bool:
    """Add a measured travel and turn, keeping a share of the old evidence.

    False, with nothing added, if no candidate comes near: something else is moving the base.
    """
    count, driving = len(bank.ramps), len(bank.shares) ** 2
    predicted = np.empty_like(bank.products[0])
    for delay, delay_s in enumerate(bank.delays_s):
        a0, a1, a = _rows_at(bank.travel, from_s - delay_s)
        b0, b1, b = _rows_at(bank.travel, to_s - delay_s)
        row = predicted[delay]
        for k in range(len(row)):
            row[k] = b0[k] + b * (b1[k] - b0[k]) - a0[k] - a * (a1[k] - a0[k])
    measured, weights = np.empty(len(predicted[0])), np.empty(len(predicted[0]))
    is_near = np.zeros(len(measured), np.bool_)
    for first in range(0, len(measured), count):
        measured[first : first + driving], weights[first : first + driving] = moved[0], 1.0
        measured[first + driving : first + count] = moved[1]
        weights[first + driving : first + count] = _TURN_LEVER_M**2
    for row in predicted:
        for k in range(len(row)):
            miss = abs(row[k] - measured[k]) - 0.5 * abs(row[k])
            is_near[k] |= weights[k] * miss * abs(miss) < 0.02**2
    by_ramp = is_near.reshape(-1, count)
    if not (by_ramp[:, :driving].any() and by_ramp[:, driving:].any()):
        return False
    for delay, row in enumerate(predicted):
        own, mixed = bank.products[0, delay], bank.products[1, delay]
        for k in range(len(row)):
            own[k] = kept * own[k] + weights[k] * row[k] * row[k]
            mixed[k] = kept * mixed[k] + weights[k] * row[k] * measured[k]
    bank.squares[0] = kept * bank.squares[0] + moved[0] ** 2
    bank.squares[1] = kept * bank.squares[1] + (_TURN_LEVER_M * moved[1]) ** 2
    return True


@kernel
def squared_errors(bank: Candidates) -> Array:
    """(D, L, R), in square metres, each at the gain that suits the candidate best."""
    errors, driving = np.empty_like(bank.products[0]), len(bank.shares) ** 2
    squares = np.empty(errors.shape[1])
    for k in range(len(squares)):
        squares[k] = bank.squares[int(k % len(bank.ramps) >= driving)] + _GAIN_PRIOR_M2
    for delay, row in enumerate(errors):
        owns, mixeds = bank.products[0, delay], bank.products[1, delay]
        for k in range(len(row)):
            own, mixed = owns[k] + _GAIN_PRIOR_M2, mixeds[k] + _GAIN_PRIOR_M2
            gain = clamp(mixed / own, _GAINS[0], _GAINS[1])
            row[k] = squares[k] - 2 * gain * mixed + gain * gain * own
    return errors.reshape(len(errors), len(bank.lags_s), len(bank.ramps))


@kernel
def ramp_speed(bank: Candidates, ramp: int, at_s: float) -> float:
    before, after, _ = _rows_at(bank.travel, at_s)
    return (after[ramp] - before[ramp]) / TICK_S


@kernel
def _rows_at(travel: Array, at_s: float) -> tuple[Array, Array, float]:
    """The rows before and after a time, and how far it is between them."""
    tick = math.ceil(at_s / TICK_S - 1e-6) - 1
    return travel[tick % len(travel)], travel[(tick + 1) % len(travel)], at_s / TICK_S - tick
