"""Random streams that keep training worlds and evaluation worlds apart, whatever the seed."""

from enum import IntEnum

import numpy as np

from cedrnav_core.support.errors import InputError


class Purpose(IntEnum):
    TRAINING = 1
    EVALUATION = 2
    NOISE = 3


def generator(purpose: Purpose, seed: int, index: int = 0) -> np.random.Generator:
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed: is {seed}; give a whole number from 0 to {2**32 - 1}")
    return np.random.default_rng([int(purpose), seed, index])
