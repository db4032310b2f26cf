"""YAML files that people type, read into validated models."""

import reprlib
import warnings
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError, events
from ruamel.yaml.error import MarkedYAMLError, YAMLWarning

from cedrnav_core.support.errors import InputError, suggest

MAX_BYTES = 256 * 1024
MAX_DEPTH = 16
MAX_ALIASES = 24


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"is {str(value).lower()}; give a number")
    return value


def fold_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Number = Annotated[float, BeforeValidator(_refuse_boolean)]
Count = Annotated[int, BeforeValidator(_refuse_boolean)]


class Section(BaseModel):
    """A YAML mapping whose keys match in any letter case, and whose numbers are finite."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)
    allows_unknown_keys: ClassVar[bool] = False

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        given = cls._expand_shorthand(given)
        if not isinstance(given, dict):
            raise ValueError(f"expected `key: value` pairs among {', '.join(cls.model_fields)}")
        values: dict[str, Any] = {}
        for key, value in given.items():
            name = fold_case(str(key))
            if name in values:
                raise ValueError(f"'{name}' is given twice; keep one")
            if name not in cls.model_fields and not cls.allows_unknown_keys:
                raise ValueError(f"unknown key {reprlib.repr(key)}; {cls._key_advice(name)}")
            values[name] = value
        return values

    @classmethod
    def _expand_shorthand(cls, given: Any) -> Any:
        return given

    @classmethod
    def _key_advice(cls, name: str) -> str:
        if name.isdigit():
            return "write decimals with a point, not a comma"
        if ":" in name:
            return "put a space after the colon"
        return suggest(name, cls.model_fields)


Model = TypeVar("Model", bound=Section)


def read_yaml(path: Path, model: type[Model]) -> Model:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        return model.model_validate(parse_yaml(content))
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}; check the path") from error
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def parse_yaml(content: bytes) -> Any:
    if len(content) > MAX_BYTES:
        raise ValueError(f"larger than {MAX_BYTES // 1024} KiB; check that it is the right file")
    content = content.replace("\N{NO-BREAK SPACE}".encode(), b" ")  # as pasted from a web page
    try:
        _check_structure(content)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", YAMLWarning)
            return YAML(typ="safe", pure=True).load(content)
    except MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ValueError(
            f"{line}not valid YAML: {str(error.problem)[:160]}; "
            "check brackets and repeated keys, and indent with spaces"
        ) from error
    except (YAMLError, TypeError, KeyError, AssertionError) as error:
        raise ValueError("not YAML text; save it as UTF-8, with `key: value` lines") from error


def describe(error: ValidationError) -> str:
    """The first problem, as `field: cause and fix`."""
    first = error.errors()[0]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
    if first["type"] == "missing":
        problem = "is missing; add it"
    elif first["input"] is None and field:
        problem = "is empty; give it a value"
    elif first["type"] == "value_error":
        problem = str(first["ctx"]["error"])
    else:
        need = first["msg"].replace("Input should", "it must").replace("Tuple", "the list")
        problem = f"is {reprlib.repr(first['input'])}; {need.replace('tuple', 'list')}"
    return f"{field[1:]}: {problem}" if field else problem


def _check_structure(content: bytes) -> None:
    depth = aliases = 0
    for event in YAML(typ="safe", pure=True).parse(content):
        depth += isinstance(event, events.CollectionStartEvent)
        depth -= isinstance(event, events.CollectionEndEvent)
        aliases += isinstance(event, events.AliasEvent)
        if depth > MAX_DEPTH:
            raise ValueError(f"nested more than {MAX_DEPTH} deep; check the brackets")
        if aliases > MAX_ALIASES:
            raise ValueError(f"more than {MAX_ALIASES} aliases; write the values out")
