"""The last half minute of calls to a navigator, and its state before them."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cedrnav_core.geometry.planar import Twist
from cedrnav_core.incidents.copying import Copier
from cedrnav_core.navigation.command import Command
from cedrnav_core.navigation.navigator import Navigator

WINDOW_S = 30.0
_STRETCH_S = 5.0


class Call(NamedTuple):
    at_s: float  # on the recorder's clock, which never jumps or runs back
    method: str  # of `Navigator`; or "policy" for a swap, or "note" for what the caller did
    arguments: tuple[Any, ...]
    result: Command | None = None
    wish: Twist | None = None
    acted: Twist | str | None = None  # what a policy gave or raised, if files cannot hold it


@dataclass
class Stretch:
    """Calls, and all that is needed to start from the first of them."""

    at_s: float
    state: dict[str, Any]
    policy: Any
    orders: list[Call]  # zones and limits in force, for a release that cannot use `state`
    size: int
    calls: list[Call] = field(default_factory=list)


class Log:
    """Within `max_bytes`, it holds between 30 and 35 s."""

    def __init__(self, max_bytes: float) -> None:
        self._max_bytes, self._stretches = max_bytes, deque[Stretch]()
        self._orders: dict[str, Call] = {}

    @property
    def size(self) -> int:
        return sum(stretch.size for stretch in self._stretches)

    def add(self, call: Call, size: int) -> None:
        self._stretches[-1].calls.append(call)
        self._stretches[-1].size += size
        if call.method in ("set_keep_out", "set_speed_limit"):
            self._orders[call.method] = call

    def turn_over(self, at_s: float, navigator: Navigator, unchanging: Iterable[object]) -> None:
        """Start a new stretch if one is due, and drop those that are no longer needed."""
        stretches = self._stretches
        if (
            not stretches
            or at_s - stretches[-1].at_s >= _STRETCH_S
            or (stretches[-1].size > self._max_bytes / 4 and len(stretches[-1].calls) > 20)
        ):
            parts = {name: part for name, part in vars(navigator).items() if name != "policy"}
            copier, orders = Copier(unchanging), [*self._orders.values()]
            state = copier.copy(parts)
            stretches.append(Stretch(at_s, state, navigator.policy, orders, copier.size))
        while len(stretches) > 1 and (
            at_s - stretches[1].at_s >= WINDOW_S or self.size > self._max_bytes
        ):
            stretches.popleft()

    def whole(self) -> Stretch:
        calls = [call for stretch in self._stretches for call in stretch.calls]
        first = self._stretches[0]
        return Stretch(first.at_s, first.state, first.policy, first.orders, self.size, calls)
