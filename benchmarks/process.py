"""What a whole process costs."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

CEDRNAV = str(Path(sys.executable).with_name("cedrnav"))
# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys, time

start = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
wall_s, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(wall_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(done.stderr if done.returncode else 0)
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float  # of the process and its workers
    peak_mb: float  # of the largest of them


def measure(folder: str, *command: str) -> Cost:
    """It runs in `folder`, with every cache there."""
    environment = os.environ | {"XDG_CACHE_HOME": folder, "NUMBA_CACHE_DIR": folder}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # pip would have compiled it
    output = subprocess.check_output(
        [sys.executable, "-c", MEASURE, *command], cwd=folder, env=environment
    )
    return Cost(*map(float, output.split()))


def timed(folder: str, *arguments: str) -> tuple[float, float]:
    """Seconds and peak megabytes of one `cedrnav` command."""
    cost = measure(folder, CEDRNAV, *arguments)
    return cost.wall_s, cost.peak_mb
