"""The folder of incidents. A cause that keeps coming back pushes out only its own files."""

import re
from collections import defaultdict
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from cedrnav_core.incidents.log import WINDOW_S

SUFFIX = ".incident"
_NAME = re.compile(r"\d{8}-\d{6}\.\d{3}Z-([a-z-]+)\.incident")
_LONGEST_WAIT_S = 3600.0
_FORGOTTEN_AFTER_S = 600.0
_MOST_FILES = 1000


class _Cause(NamedTuple):
    met_s: float
    saved_s: float
    wait_s: float


class Shelf:
    def __init__(self, folder: Path, max_bytes: float) -> None:
        self._folder, self._max_bytes = folder.absolute(), max_bytes
        self._causes: dict[str, _Cause] = {}

    def is_due(self, now_s: float, kind: str, reason: str) -> bool:
        """The wait before the same cause is saved again doubles each time, to spare the disk."""
        cause, causes = _cause(kind, reason), self._causes.items()
        self._causes = {name: c for name, c in causes if now_s - c.met_s < _FORGOTTEN_AFTER_S}
        last = self._causes.get(cause)
        if last and now_s - last.saved_s < last.wait_s:
            self._causes[cause] = last._replace(met_s=now_s)
            return False
        wait_s = min(2 * last.wait_s, _LONGEST_WAIT_S) if last else WINDOW_S
        self._causes[cause] = _Cause(now_s, now_s, wait_s)
        return True

    def new_path(self, kind: str, reason: str) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        when = datetime.now(timezone.utc).strftime("%Y%m%d-%H%M%S.%f")[:-3]
        return self._folder / f"{when}Z-{_cause(kind, reason)}{SUFFIX}"

    def make_room(self, newest: Path) -> None:
        """The cause with the most files loses one, but its first only at the last."""
        by_cause, sizes = defaultdict(list), {}
        for path in sorted(self._folder.iterdir()):
            if named := _NAME.fullmatch(path.name):
                by_cause[named[1]].append(path)
                sizes[path] = path.stat().st_size
        while len(sizes) > 1 and (
            sum(sizes.values()) > self._max_bytes or len(sizes) > _MOST_FILES
        ):
            files = max((files for files in by_cause.values() if files != [newest]), key=len)
            older = [path for path in files if path != newest]
            files.remove(dropped := older[min(1, len(older) - 1) if len(files) > 2 else 0])
            del sizes[dropped]
            dropped.unlink(missing_ok=True)


def _cause(kind: str, reason: str) -> str:
    """Without the figures, which differ each time."""
    return "-".join([kind, *re.findall("[a-z]+", reason.lower())])[:70].rstrip("-")
