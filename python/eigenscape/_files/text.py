"""Bytes as text."""

import math
from typing import Any
from unicodedata import normalize

from .room import require_room

_FIRST_THAT_FITS: dict[str, Any] = {"steps": 1, "chunk_size": 1, "threshold": math.inf}
"""Names and numbers are no prose: judged as such, 3% of UTF-8 tables came out as Windows-1252."""
_REMEDY = "Give it its format's extension, or pass --encoding with a name such as cp1251."


def decoded(contents: bytes, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """The text with plain line ends, and a notice unless it was UTF-8."""
    from charset_normalizer import from_bytes

    require_room(3 * len(contents), "its text")
    try:
        if encoding:
            text, used = contents.decode(encoding), encoding
        else:
            usual = ["utf_8", "utf_16", "cp1252"]
            best = from_bytes(contents, cp_isolation=usual, **_FIRST_THAT_FITS).best()
            if best is None:
                raise ValueError(f"it is not text in UTF-8, UTF-16 or Windows-1252. {_REMEDY}")
            text, used = str(best), best.encoding.replace("_", "-")
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"it cannot be decoded ({error}). {_REMEDY}") from None
    if "\0" in text:
        raise ValueError(f"it is not text, as it holds NUL bytes. {_REMEDY}")
    text = normalize("NFC", text.lstrip("\ufeff")).replace("\r\n", "\n").replace("\r", "\n")
    hint = "; pass --encoding if names look wrong" if used == "cp1252" and not encoding else ""
    return text, () if used == "utf-8" else (f"decoded as {used}{hint}",)
