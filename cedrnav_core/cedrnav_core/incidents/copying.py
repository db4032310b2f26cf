"""Copies of plain objects, safe from later edits."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import Any

import numpy as np
from pydantic import BaseModel

from cedrnav_core.incidents.codec import PLAIN, fields_of, is_ours

_BYTES_PER_OBJECT = 200


class Copier:
    """It shares what cannot change, and the caller's own objects, which `deepcopy` may fail on."""

    def __init__(self, unchanging: Iterable[object] = ()) -> None:
        self.size = 0  # about how many bytes the copies take
        self._made = {id(each): (each, each) for each in unchanging}

    def copy(self, value: Any) -> Any:
        if type(value) in PLAIN:
            return value
        if id(value) not in self._made:
            self._made[id(value)] = (value, self._new(value))
            self.size += _BYTES_PER_OBJECT
        return self._made[id(value)][1]

    def _new(self, value: Any) -> Any:
        if isinstance(value, tuple):
            self.size += 32 * len(value)
            return getattr(value, "_make", tuple)(map(self.copy, value))
        if isinstance(value, np.generic | Enum | BaseModel | str | bytes):
            return value
        if isinstance(value, list | set | deque):
            self.size += 32 * len(value)
            if isinstance(value, deque):
                return deque(map(self.copy, value), value.maxlen)
            return (set if isinstance(value, set) else list)(map(self.copy, value))
        if isinstance(value, Mapping):
            return {key: self.copy(part) for key, part in value.items()}
        if hasattr(value, "__array__") or isinstance(value, Sequence):
            return self._array(value)
        if not is_ours(type(value)):
            return value
        made = object.__new__(type(value))
        self._made[id(value)] = (value, made)  # its parts may refer back to it
        for field, part in fields_of(value).items():
            object.__setattr__(made, field, self.copy(part))
        return made

    def _array(self, value: Any) -> Any:
        try:
            values = np.asarray(value).copy("K")
        except (TypeError, ValueError, RuntimeError):  # a tensor on a GPU, say
            return value
        self.size += values.nbytes
        return values
