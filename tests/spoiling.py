"""Ways to spoil a file that keep most of its structure, so that they get past the first check."""

import copy
import math
import resource
from contextlib import contextmanager
from pathlib import Path

import numpy as np

NUMBERS = [0, -1, 1, 2, 3, 7, 255, 2**16, 2**31, 2**32 - 1, 2**63, 10**400, 0.5, 1e-320, 1e308]
NUMBERS += [-1e308, math.inf, math.nan]
VALUES = [*NUMBERS, None, True, "", "x", "1", "a\nb", "\0", "\ud800", "~x", "y" * 5000]
VALUES += [[], {}, [[]], [0], [1, 2, 3], {"x": 1}]
WORDS = [str(number).encode() for number in NUMBERS] + [b"", b"x", b"\n", b"\t", b"\xff", b"\0"]
WORDS += b"&a *a <<: ? - [ ] { } : , ' \" # | > --- %YAML !!set !!omap !!binary !!bool < &".split()


def spoilt_tree(rng, tree):
    """One part of nested lists and dicts is replaced, removed or repeated."""
    tree = holder = copy.deepcopy([tree])
    key = 0
    while isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.9:
        holder = holder[key]
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    if (chance := rng.random()) < 0.15 and holder is not tree:
        del holder[key]
    elif chance < 0.25 and isinstance(holder, list):
        holder.append(holder[key])
    else:
        holder[key] = rng.choice(VALUES)
    return tree[0]


def spoilt_words(rng, text):
    words = text.split(b" ")
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(words))
        words[at : at + rng.randint(0, 1)] = [rng.choice([*WORDS, rng.choice(words)])]
    return b" ".join(words)


def spoilt_bytes(rng, content, within=None):
    at, size = rng.randrange(min(within or len(content), len(content))), rng.choice((1, 4, 8))
    new = rng.choice([rng.randbytes(size), b"\xff" * size, bytes(size), b"9" * size])
    return content[:at] + new + content[at + size :] if rng.random() < 0.85 else content[:at]


def spoilt_array(rng, values):
    changed = values.copy()
    with np.errstate(all="ignore"):
        odd = np.array(rng.choice([0, -1, 1e18, 3e38, math.nan])).astype(values.dtype)
        changed.flat[rng.randrange(values.size)] = odd
        retyped = values.astype(rng.choice(["f8", "f2", "i8", "u1", "?"]))
    shapes = [values[:0], values[..., :0], values[:1], values[..., :1], values[None], values.T]
    return np.array(rng.choice([changed] * 4 + [retyped, values.flat[0], *shapes]), order="C")


@contextmanager
def limited(kind, most):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (most, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


def memory_cap(spare_mb=800):
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    return limited(resource.RLIMIT_AS, pages * resource.getpagesize() + spare_mb * 10**6)
