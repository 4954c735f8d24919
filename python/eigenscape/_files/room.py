"""Refuses what memory cannot hold, before it is read."""

import gzip
import io
import zlib
from pathlib import Path

from .. import _core

_BYTES_AT_ONCE = 1 << 24


class TooLarge(ValueError):
    """Unlike a decoder's own complaints, it is no sign of damage."""


def require_room(size: float, job: str, remedy: str = "Use a larger machine.") -> None:
    try:
        _core.require_memory(float(size), job, remedy)
    except ValueError as error:
        raise TooLarge(str(error)) from None


def contents_of(path: Path) -> bytes:
    """Unpacked, if it is gzipped."""
    require_room(path.stat().st_size, "its text")
    contents = path.read_bytes()
    if not contents.startswith(b"\x1f\x8b"):
        return contents
    # A small file may unpack to any size.
    unpacked, remedy = io.BytesIO(), "Check the file, or unpack it first."
    try:
        with gzip.open(io.BytesIO(contents)) as file:
            while unpacked.write(file.read(_BYTES_AT_ONCE)):
                require_room(3 * unpacked.tell(), "unpacking the start of its text", remedy)
    except MemoryError:
        raise TooLarge(f"it unpacks to more than memory holds. {remedy}") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise ValueError(
            "the compressed data is truncated or damaged. Fetch or write the file again."
        ) from None
    return unpacked.getvalue()
