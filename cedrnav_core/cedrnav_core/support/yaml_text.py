"""YAML as people save it, within limits. Numbers and dates stay text, so a name like 007 does."""

import json
import re
import warnings
from typing import Any

from ruamel.yaml import YAML, YAMLError, events
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLWarning

MAX_BYTES = 256 * 1024
MAX_DEPTH = 16
MAX_VALUES = 5000
# Tabs that indent stay, and are refused: their depth is anyone's guess.
_STRAY_TABS = re.compile(r"(?m)(?P<indent>^[ \t]+(?=[^\s#]))|[ \t]+")


class _Constructor(SafeConstructor):
    pass


for _kind in ("int", "float", "timestamp", "value"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_kind}", _Constructor.construct_yaml_str)


def parse_yaml(content: bytes) -> Any:
    """Raises ValueError, with the cause and the fix."""
    if len(content) > MAX_BYTES:
        raise ValueError(f"larger than {MAX_BYTES // 1024} KiB; check that it is the right file")
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _Constructor
    try:
        text = content.decode(json.detect_encoding(content))  # YAML's rule is the same as JSON's
        text = text.replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
        text = _STRAY_TABS.sub(lambda run: run["indent"] or run[0].replace("\t", " "), text)
        _check_size(text)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", YAMLWarning)
            first, *others = [each for each in reader.load_all(text) if each is not None] or [None]
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line}: not YAML text in UTF-8; save it as UTF-8") from error
    except MarkedYAMLError as error:
        line_at = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ValueError(line_at + _explain(error)) from error
    except (YAMLError, TypeError, LookupError, AssertionError, OverflowError) as error:
        raise ValueError("not YAML text; save it as UTF-8, with `key: value` lines") from error
    if others:
        raise ValueError("holds several documents; keep one, and remove the `---` between them")
    return first


def _explain(error: MarkedYAMLError) -> str:
    problem = str(error.problem)[:160]
    if isinstance(error, DuplicateKeyError):
        return f"{problem.partition(' with value')[0]}; keep one"
    if "'\\t'" in problem:
        return "is indented with a tab; indent with spaces"
    return f"not valid YAML: {problem}; check brackets, quotes and indentation"


def _check_size(text: str) -> None:
    """Before anything is built. An alias counts as all that it stands for."""
    values, sizes, unclosed = 0, dict[str, int](), list[tuple[str, int]]()
    for event in YAML(typ="safe", pure=True).parse(text):
        if isinstance(event, events.AliasEvent):
            values += sizes.get(event.anchor, 1)
        elif isinstance(event, events.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 100
            values += sizes[event.anchor]
        elif isinstance(event, events.CollectionStartEvent):
            unclosed.append((event.anchor, values))
            sizes[event.anchor], values = MAX_VALUES, values + 1  # inside itself, it has no end
        elif isinstance(event, events.CollectionEndEvent):
            anchor, before = unclosed.pop()
            sizes[anchor] = values - before
        if len(unclosed) > MAX_DEPTH:
            raise ValueError(f"nested more than {MAX_DEPTH} deep; check the brackets")
        if values > MAX_VALUES:
            raise ValueError(
                f"holds over {MAX_VALUES:,} values, with its aliases written out; shorten it"
            )
