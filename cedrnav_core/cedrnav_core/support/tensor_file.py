"""Versioned safetensors files: the container of policies and demonstrations."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from cedrnav_core.support.compiled import Array
from cedrnav_core.support.errors import InputError
from cedrnav_core.support.files import written_whole

# One key, because safetensors writes several in random order and files should be repeatable.
_METADATA_KEY = "cedrnav"


@dataclass(frozen=True)
class TensorFormat:
    kind: str
    version: int
    made_by: str

    def write(self, path: Path, tensors: dict[str, Array], header: dict[str, Any]) -> None:
        text = json.dumps({"format": self.kind, "version": self.version, **header})
        with written_whole(path) as scratch:
            try:
                save_file(tensors, scratch, {_METADATA_KEY: text})
            except SafetensorError as error:
                raise OSError(str(error)) from error

    @contextmanager
    def open(self, path: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
        """Yield the open file and its header. What fails in the block counts as damage."""
        fix = f"make one with `{self.made_by}`"
        if not path.is_file():
            raise InputError(f"{path}: no such {self.kind} file; {fix}")
        try:
            with safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {}).get(_METADATA_KEY, "{}"))
                if header.get("format") != self.kind:
                    raise InputError(f"{path}: not a cedrnav {self.kind} file; {fix}")
                if header["version"] != self.version:
                    raise InputError(
                        f"{path}: format version {header['version']}, but this release reads "
                        f"version {self.version}; upgrade cedrnav"
                    )
                yield file, header
        except InputError:
            raise
        except (SafetensorError, OSError, *_MALFORMED) as error:
            detail = str(error).splitlines()[0][:120]
            raise InputError(
                f"{path}: cut short, damaged or not a {self.kind} file ({detail}); "
                f"copy it again, or {fix}"
            ) from error


_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
