"""A checksum of our own source, to tell whether two results came from the same code."""

import zlib
from functools import cache
from pathlib import Path


@cache
def code_digest(*patterns: str) -> int:
    package = Path(__file__).parents[1]
    files = sorted(file for pattern in patterns for file in package.glob(pattern))
    return zlib.crc32(b"".join(file.read_bytes() for file in files))
