"""How much faster than asked the base may turn.

A skid-steer ignores gentle turns and overshoots firm ones, so its mean gain hides what matters.
"""

from collections import deque

_FIRM_RAD_PER_S = 0.5
_SAMPLES = 20
_MOST = 1.6


class TurnGain:
    def __init__(self, answers_within_s: float) -> None:
        self.peak, self._within_s = 1.0, answers_within_s
        self._asked: deque[tuple[float, float]] = deque()  # until when, and how fast
        self._ratios: deque[float] = deque(maxlen=_SAMPLES)
        self._rate = 0.0

    def replaced(self, now_s: float, asked_rate: float) -> None:
        """A command has stopped being the latest."""
        self._asked.append((now_s, abs(asked_rate)))
        while self._asked[0][0] < now_s - self._within_s:
            self._asked.popleft()

    def measured(self, rate: float, latest_asked_rate: float) -> None:
        """A rate that is falling may be left from an older command, and so tells nothing."""
        is_rising, self._rate = abs(rate) >= self._rate, abs(rate)
        asked = max([abs(latest_asked_rate), *(each for _, each in self._asked)])
        if is_rising and asked > _FIRM_RAD_PER_S:
            self._ratios.append(abs(rate) / asked)
            self.peak = min(max(1.0, *self._ratios), _MOST)
