"""For a policy that a file cannot hold: what it answered is recorded, and later given back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cedrnav_core.geometry.planar import Twist
from cedrnav_core.navigation.navigator import Navigator
from cedrnav_core.policy.mixture import MixturePolicy
from cedrnav_core.policy.protocol import Observation, Policy
from cedrnav_core.sensing.readings import Untrusted


def can_be_stored(policy: Policy) -> bool:
    return type(policy) is MixturePolicy


class Listener:
    def __init__(self, policy: Policy) -> None:
        self.heard_from = policy
        self.acted: Twist | str | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.heard_from, name)

    def act(self, observation: Observation) -> Twist:
        try:
            v, w = self.heard_from.act(observation)
        except Untrusted as error:
            self.acted = str(error)
            raise
        self.acted = float(v), float(w)
        return self.acted


class Echo:
    acted: Twist | str | None = None

    def act(self, observation: Observation) -> Twist:
        if isinstance(self.acted, str):
            raise Untrusted(self.acted)
        return self.acted or (0.0, 0.0)


@contextmanager
def overheard(navigator: Navigator) -> Iterator[Listener]:
    listener = Listener(navigator.policy)
    if not can_be_stored(navigator.policy):
        navigator.policy = listener
    try:
        yield listener
    finally:
        navigator.policy = listener.heard_from
