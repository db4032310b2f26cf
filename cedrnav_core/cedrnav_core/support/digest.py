"""A checksum of our own source, to tell whether two results came from the same code."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def code_digest(*patterns: str) -> int:
    package = Path(__file__).parents[1]
    files = sorted(file for pattern in patterns for file in package.glob(pattern))
    source = b"".join(file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    return int(hashlib.sha256(source).hexdigest()[:16], 16)
