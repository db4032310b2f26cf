"""Choosing among the candidates: as declared, unless the evidence is against that."""

import math
from typing import NamedTuple

import numpy as np

from cedrnav_core.geometry.motion import Drive
from cedrnav_core.geometry.planar import Pose, Twist, relative
from cedrnav_core.navigation.response.candidates import (
    LONGEST_SPAN_S,
    TICK_S,
    Candidates,
    candidates,
    ramp_speed,
    run,
    score,
    squared_errors,
    start,
)
from cedrnav_core.navigation.response.turn_gain import TurnGain
from cedrnav_core.support.compiled import Array, kernel

MOST_EXTRA_DELAY_S = 0.5
SHARES = np.array([1.0, 0.72, 0.5, 0.36, 0.22, 0.1])
_DELAY_STEP_S = 0.05
_SHORTEST_SPAN_S = 0.15
_FORGETTING = 0.04  # for each clear change of speed, so that a new load shows within seconds
_SURE_FOR_SAMPLES = 3  # choosing costs more than scoring
_LEAST_NOISE_M = 0.003
# In units of the noise: what a departure from the YAML must gain, and what is still plausible.
_DEPARTURE, _PLAUSIBLE = 3.0, 9.0


class Response(NamedTuple):
    delay_s: float
    lag_s: float
    accel: float
    decel: float
    angular_accel: float
    doubt_s: float  # how much later than `delay_s + lag_s` the base may yet turn out to answer
    turn_gain: float  # the most by which it has lately turned faster than commanded; 1 or more


class Estimator:
    """Accelerations above the stated ones count as stated, unless `shares` goes above 1."""

    def __init__(
        self,
        drive: Drive,
        latency_s: float,
        shares: Array = SHARES,
        forgetting: float = _FORGETTING,
    ) -> None:
        delays_s = np.arange(
            (latency_s + 1e-9) % _DELAY_STEP_S, latency_s + MOST_EXTRA_DELAY_S + 0.01, _DELAY_STEP_S
        )
        self._drive, self._latency_s, self._forgetting = drive, latency_s, forgetting
        self._bank = candidates(shares, delays_s.round(6))
        self._tick, self._command = -math.inf, (0.0, 0.0)
        self._anchor: tuple[float, Pose] | None = None
        self._last_velocity, self.samples, self.misfits = (0.0, 0.0), 0.0, 0
        self._is_held, self._unweighed = False, 0
        self._turn_gain = TurnGain(latency_s + MOST_EXTRA_DELAY_S)
        self.choose()

    def sent(self, now_s: float, command: Twist) -> None:
        if self._run_to(now_s):
            self._turn_gain.replaced(now_s, self._command[1])
            self._command = command

    def measured(self, now_s: float, age_s: float, pose: Pose, velocity: Twist) -> None:
        if not self._run_to(now_s):
            self.restart(now_s, velocity)
        at_s = now_s - age_s
        then_s, then = self._anchor or (-math.inf, pose)
        if 0 <= (span_s := at_s - then_s) < _SHORTEST_SPAN_S:
            return
        self._anchor = (at_s, pose)
        if not 0 < span_s <= LONGEST_SPAN_S:
            return
        travel_m, turn_rad = _arc_between(then, pose)
        if abs(travel_m) + abs(turn_rad) < 1e-3:
            # Standing for longer than any delay, it is held, as by an emergency stop.
            asked = self.ramp_velocity(now_s - self._latency_s - MOST_EXTRA_DELAY_S)
            self._is_held = any(asked) and not any(self._last_velocity) and any(self._command)
            self._last_velocity = (0.0, 0.0)
        elif self._is_held:
            self._is_held = False
            self.restart(now_s, velocity)
        else:
            self._learn(then_s, at_s, travel_m, turn_rad)

    def _learn(self, then_s: float, at_s: float, travel_m: float, turn_rad: float) -> None:
        span_s = at_s - then_s
        mean = (travel_m / span_s, turn_rad / span_s)
        self._turn_gain.measured(mean[1], self._command[1])
        change = abs(mean[0] - self._last_velocity[0]) + 0.3 * abs(mean[1] - self._last_velocity[1])
        kept, self._last_velocity = 1 - self._forgetting * min(change / 0.15, 1.0), mean
        if change < 0.01 and self.samples > 5:  # cruising tells the candidates no further apart
            return
        if score(self._bank, then_s, at_s, (travel_m, turn_rad), kept):
            self.samples = kept * self.samples + 1
            self._unweighed += 1
            if self.response.doubt_s > _DELAY_STEP_S * 1.1 or self._unweighed >= _SURE_FOR_SAMPLES:
                self.choose()
        else:
            self.misfits += 1

    def restart(self, now_s: float, velocity: Twist) -> None:
        """After a break in the commands or the odometry. The evidence so far still counts."""
        self._tick, self._anchor = round(now_s / TICK_S), None
        start(self._bank, self._tick, velocity)

    def ramp_velocity(self, at_s: float) -> Twist:
        """The velocity that commands up to a recent time ask for, before delay and lag."""
        at_s = min(at_s, self._tick * TICK_S)
        v, w = (ramp_speed(self._bank, ramp, at_s) for ramp in self._ramps)
        return round(v, 9), round(w, 9)

    def _run_to(self, now_s: float) -> bool:
        tick = round(now_s / TICK_S)
        if tick - self._tick > 2 * LONGEST_SPAN_S / TICK_S:
            return False
        if tick > self._tick:
            run(self._bank, self._drive, self._command, int(self._tick), tick)
            self._tick = tick
        return True

    def choose(self) -> None:
        """Bring `response` up to date with all the evidence."""
        self._unweighed = 0
        bank, drive, count = self._bank, self._drive, len(self._bank.shares)
        delay_s, lag_s, driving, turning, doubt_s = _likeliest(bank, self._latency_s, self.samples)
        accel, decel, angular = bank.shares[[driving // count, driving % count, turning % count]]
        self._ramps = (driving, turning)
        self.response = Response(
            delay_s,
            lag_s,
            float(accel * drive.accel),
            float(decel * drive.decel),
            float(angular * drive.angular_accel),
            doubt_s,
            round(self._turn_gain.peak, 2),
        )


def _arc_between(start: Pose, end: Pose) -> tuple[float, float]:
    """Travel and turn."""
    dx, dy, turn_rad = relative(start, end)
    half_rad = turn_rad / 2 or 1e-9
    chord_m = dx * math.cos(half_rad) + dy * math.sin(half_rad)
    return chord_m * half_rad / math.sin(half_rad), turn_rad


@kernel
def _likeliest(
    bank: Candidates, latency_s: float, samples: float
) -> tuple[float, float, int, int, float]:
    """Delay, lag, the ramps for driving and for turning, and the doubt."""
    errors, shares = squared_errors(bank), bank.shares
    count, (delays, lags, ramps) = len(shares), errors.shape
    least = math.inf
    for delay in range(delays):
        for lag in range(lags):
            least = min(
                least, errors[delay, lag, : count**2].min() + errors[delay, lag, count**2 :].min()
            )
    # What no candidate explains comes in runs, so it counts for more than its variance.
    noise = _LEAST_NOISE_M**2 + 3 * max(least, 0.0) / max(samples, 1.0)

    priors = np.empty(ramps)
    for ramp in range(ramps):
        second = shares[ramp % count]
        first = shares[ramp // count] if ramp < count**2 else second
        # A load weakens braking as it does speeding up, so one stands for the other until seen.
        priors[ramp] = _DEPARTURE * ((first != 1) + (first != second)) + 0.01 * abs(second - 1)
        # Of accelerations that fit alike, the lowest is the safe one to state.
        priors[ramp] += _DEPARTURE * math.log(max(first, 1.0) * max(second, 1.0))
    costs, best, chosen = np.empty((delays, lags)), math.inf, (0, 0, 0, 0)
    for delay in range(delays):
        for lag in range(lags):
            row = errors[delay, lag]
            for ramp in range(ramps):
                row[ramp] = row[ramp] / noise + priors[ramp]
            driving, turning = row[: count**2].argmin(), count**2 + row[count**2 :].argmin()
            later_s = bank.delays_s[delay] - latency_s
            cost = row[driving] + row[turning] + _DEPARTURE * ((later_s > 0.01) + (lag > 0))
            costs[delay, lag] = cost = cost + 0.01 * abs(later_s)
            if cost < best:
                best, chosen = cost, (delay, lag, driving, turning)
    delay_s, lag_s, latest_s = bank.delays_s[chosen[0]], bank.lags_s[chosen[1]], 0.0
    for delay in range(delays):
        for lag in range(lags):
            if costs[delay, lag] < best + _PLAUSIBLE:
                latest_s = max(latest_s, bank.delays_s[delay] + bank.lags_s[lag])
    return delay_s, lag_s, chosen[2], chosen[3], latest_s - delay_s - lag_s
