"""Plain objects as lines of JSON and raw arrays. Unlike pickle, reading them runs no code.

Each line is one object: its number, its kind and its contents. It refers to another as [number],
so what was one object stays one.
"""

import dataclasses
import json
import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from importlib import import_module
from typing import IO, Any

import numpy as np
from pydantic import BaseModel

_OUR_MODULES = re.compile(
    r"cedrnav_core\.((geometry|embodiment|sensing|policy|navigation)(\.[a-z_]+)+|incidents\.log)"
)
PLAIN = frozenset({type(None), bool, int, float, str})
_NUMBER_KINDS = "biufc"
_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}


@dataclasses.dataclass(frozen=True)
class Foreign:
    """Stands for an object of the caller's, such as a goal's id, and is equal when that was."""

    text: str


class Encoder:
    def __init__(self, arrays: IO[bytes]) -> None:
        self.lines: list[str] = []
        self._arrays, self._offset = arrays, 0
        self._seen: dict[int, tuple[int, object]] = {}  # it holds them, so that no id is reused

    def encode(self, value: Any) -> Any:
        if type(value) in PLAIN:
            return value
        if id(value) not in self._seen:
            self._seen[id(value)] = (number := len(self._seen), value)
            self.lines.append(json.dumps([number, *self._contents(value)]))
        return [self._seen[id(value)][0]]

    def _contents(self, value: Any) -> Iterable[Any]:
        kind, name = type(value), f"{type(value).__module__}:{type(value).__name__}"
        if is_ours(kind):
            if isinstance(value, Enum):
                return name, value.name
            if isinstance(value, BaseModel):
                return name, value.model_dump(mode="json", exclude_none=True)
            return name, {field: self.encode(part) for field, part in fields_of(value).items()}
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in _NUMBER_KINDS:
            order = "F" if np.isfortran(np.asarray(value)) else "C"
            at, self._offset = self._offset, self._offset + value.nbytes
            self._arrays.write(value.tobytes(order))  # type: ignore[arg-type]
            layout = value.dtype.str, value.shape, order, at
            return "array" if isinstance(value, np.ndarray) else "scalar", layout
        if isinstance(value, Mapping):
            return "dict", [[self.encode(key), self.encode(part)] for key, part in value.items()]
        if isinstance(value, deque):
            return "deque", [value.maxlen, *map(self.encode, value)]
        if isinstance(value, Sequence | set | frozenset) and not isinstance(value, str | bytes):
            like = (word for word, like in _COLLECTIONS.items() if isinstance(value, like))
            return next(like, "list"), list(map(self.encode, value))
        return "foreign", value.text if isinstance(value, Foreign) else repr(value)


class Decoder:
    """It builds only what is asked for, as the rest may be of classes that no longer exist."""

    def __init__(self, lines: Iterable[bytes], arrays: bytes) -> None:
        self._lines = {number: rest for number, *rest in map(json.loads, lines)}
        self._arrays, self._built, self._unused_bytes = arrays, dict[int, Any](), len(arrays)

    def decode(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        if (number := value[0]) not in self._built:
            self._built[number] = self._build(number, *self._lines[number])
        return self._built[number]

    def _build(self, number: int, kind: str, contents: Any) -> Any:
        if kind in ("array", "scalar"):
            dtype, shape, order, at = contents
            values = np.frombuffer(self._arrays, dtype, int(np.prod(shape)), at)
            self._unused_bytes -= values.nbytes
            if self._unused_bytes < 0 or values.dtype.kind not in _NUMBER_KINDS:
                raise ValueError("its arrays overlap, or are not of numbers")
            values = values.reshape(shape, order=order).copy(order)
            return values if kind == "array" else values[()]
        if kind == "dict":
            return {self.decode(key): self.decode(part) for key, part in contents}
        if kind == "deque":
            return deque(map(self.decode, contents[1:]), contents[0])
        if kind == "list" or kind in _COLLECTIONS:
            return _COLLECTIONS.get(kind, list)(map(self.decode, contents))
        if kind == "foreign":
            return Foreign(contents)
        return self._instance(number, _class_named(kind), contents)

    def _instance(self, number: int, kind: Any, contents: Any) -> Any:
        if issubclass(kind, Enum):
            return kind[contents]
        if issubclass(kind, BaseModel):
            return kind.model_validate(contents)
        if issubclass(kind, tuple):
            return kind(**{field: self.decode(part) for field, part in contents.items()})
        self._built[number] = made = object.__new__(kind)  # its parts may refer back to it
        for field, part in contents.items():
            object.__setattr__(made, field, self.decode(part))
        return made


def is_ours(kind: type) -> bool:
    return bool(_OUR_MODULES.fullmatch(kind.__module__))


def fields_of(value: Any) -> dict[str, Any]:
    if isinstance(value, tuple):
        return value._asdict()  # type: ignore[attr-defined]
    if hasattr(value, "__dict__"):
        return vars(value)
    return {field: getattr(value, field) for field in value.__slots__}


def _class_named(name: str) -> type:
    module, _, short = name.partition(":")
    kind = getattr(import_module(module), short, None) if _OUR_MODULES.fullmatch(module) else None
    if not isinstance(kind, type) or kind.__module__ != module:
        raise ValueError(f"{name} is not one of cedrnav's classes")
    return kind
