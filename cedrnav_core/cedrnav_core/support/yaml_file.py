"""YAML files that people type, read into validated models."""

import reprlib
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from cedrnav_core.support.errors import InputError, brief, suggest
from cedrnav_core.support.yaml_text import MAX_BYTES, parse_yaml

_POINT_NOT_COMMA = "write decimals with a point, not a comma"
_SPACE_AFTER_COLON = "put a space after the colon"


def to_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"is {str(value).lower()}; give a number")
    if not isinstance(value, str):
        return value
    try:
        text = value.replace("\N{MINUS SIGN}", "-")
        return int(text, 0) if text.startswith(("0x", "0o", "0b")) else float(text)
    except ValueError:
        fix = _POINT_NOT_COMMA if "," in value else "give a finite number, with no unit or formula"
        raise ValueError(f"is {reprlib.repr(value)}; {fix}") from None


def fold_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Number = Annotated[float, BeforeValidator(to_number)]
Count = Annotated[int, BeforeValidator(to_number)]


class Section(BaseModel):
    """A YAML mapping whose keys match in any letter case, and whose numbers are finite."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)
    allows_unknown_keys: ClassVar[bool] = False

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        given = cls._expand_shorthand(given)
        if not isinstance(given, dict):
            fix = f"; {_SPACE_AFTER_COLON}" if isinstance(given, str) and ":" in given else ""
            names = ", ".join(cls.model_fields)
            raise ValueError(f"expected `key: value` pairs among {names}{fix}")
        values: dict[str, Any] = {}
        for key, value in given.items():
            name = fold_case(str(key))
            if name in values:
                raise ValueError(f"{reprlib.repr(name)} is given twice; keep one")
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
            return _POINT_NOT_COMMA
        return _SPACE_AFTER_COLON if ":" in name else suggest(name, cls.model_fields)


Model = TypeVar("Model", bound=Section)


def read_yaml(path: Path, model: type[Model]) -> Model:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        return model.model_validate(parse_yaml(content))
    except OSError as error:
        raise InputError(f"{path}: cannot read: {brief(error)}; check the path") from error
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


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
        need = need.replace("tuple", "list").replace(" after validation", "")
        problem = f"is {reprlib.repr(first['input'])}; {need}"
    return f"{field[1:]}: {problem}" if field else problem
