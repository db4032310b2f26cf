"""Decompression that stops at a limit, since a few kilobytes can inflate to gigabytes."""

from collections.abc import Callable, Iterator
from io import BytesIO
from typing import IO, Any

from cedrnav_core.support.errors import InputError

MAX_CHUNK_BYTES = 256_000_000  # recorders write chunks of about 1 MB
_BLOCK_BYTES = 2**20
Opener = Callable[..., Any]  # such as `gzip.open`


def inflated(opener: Opener, source: IO[bytes], free_bytes: int, ratio: int) -> Iterator[bytes]:
    """Blocks. Past `free_bytes`, there may be `ratio` bytes for each one read so far."""
    size = 0
    with opener(source, "rb") as file:
        while block := file.read1(_BLOCK_BYTES):
            size += len(block)
            if size > free_bytes + ratio * source.tell():
                limit = (
                    f"{ratio:,} times its size" if ratio else f"{free_bytes // 10**6} MB a chunk"
                )
                raise InputError(
                    f"inflates to over {limit}; check that it is the right file, "
                    "and if so, give it uncompressed"
                )
            yield block


def inflated_chunk(opener: Opener, chunk: bytes, *_: object) -> bytes:
    return b"".join(inflated(opener, BytesIO(chunk), MAX_CHUNK_BYTES, 0))
