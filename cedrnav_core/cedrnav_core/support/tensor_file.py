"""Versioned safetensors files: the container of policies and demonstrations."""

import json
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save, save_file

from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError, brief
from cedrnav_core.support.files import written_whole
from cedrnav_core.support.yaml_file import describe

# One key, because safetensors writes several in random order and files should be repeatable.
_METADATA_KEY = "cedrnav"
MAX_HEADER_BYTES = 2**20
# What using a parsed file raises, when its parts are not of the kinds and sizes that we write.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError)


@dataclass(frozen=True)
class TensorFormat:
    kind: str
    version: int
    made_by: str

    def write(self, path: Path, tensors: dict[str, Array], header: dict[str, Any]) -> None:
        with written_whole(path) as scratch:
            try:
                save_file(tensors, scratch, self._metadata(header))
            except SafetensorError as error:
                raise OSError(str(error).rpartition("I/O error: ")[2]) from error

    def to_bytes(self, tensors: dict[str, Array], header: dict[str, Any]) -> bytes:
        return save(tensors, self._metadata(header))

    @contextmanager
    def open(self, path: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
        """Yield the open file and its header. What fails in the block counts as damage."""
        fix = f"make one with `{self.made_by}`"
        try:
            if not path.is_file():
                raise InputError(f"{path}: no such {self.kind} file; {fix}")
            with path.open("rb") as start:
                if int.from_bytes(start.read(8), "little") > MAX_HEADER_BYTES:
                    raise ValueError("its header is too large")
            with safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {}).get(_METADATA_KEY, "{}"))
                if header.get("format") != self.kind:
                    raise InputError(f"{path}: not a cedrnav {self.kind} file; {fix}")
                check_version(path, header["version"], self.version)
                yield file, header
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"{path}: cannot read: {brief(error)}; check the path") from error
        except (SafetensorError, *MALFORMED) as error:
            detail = describe(error) if isinstance(error, ValidationError) else brief(error)
            raise InputError(
                f"{path}: cut short, damaged or not a {self.kind} file ({detail}); "
                f"copy it again, or {fix}"
            ) from error

    def _metadata(self, header: dict[str, Any]) -> dict[str, str]:
        return {_METADATA_KEY: json.dumps({"format": self.kind, "version": self.version, **header})}


def check_version(path: Path, found: object, known: int) -> None:
    if found != known:
        raise InputError(
            f"{path}: format version {reprlib.repr(found)}, but this release reads "
            f"version {known}; upgrade cedrnav"
        )
