"""Bytes as text."""

from unicodedata import normalize


def decoded(contents: bytes, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """The text with plain line ends, and a notice unless it was UTF-8."""
    from bs4.dammit import UnicodeDammit

    try:
        if encoding:
            text, used = contents.decode(encoding), encoding
        else:
            found = UnicodeDammit(contents, user_encodings=["utf-8", "cp1252"])
            text, used = found.unicode_markup or "", found.original_encoding or "utf-8"
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"{error}. Check --encoding, which takes names such as cp1251.") from None
    if "\0" in text:
        raise ValueError(
            "it is not text, as it holds NUL bytes. Give it its format's extension, or pass "
            "--encoding."
        )
    text = normalize("NFC", text.lstrip("\ufeff")).replace("\r\n", "\n").replace("\r", "\n")
    hint = "; pass --encoding if names look wrong" if used == "cp1252" and not encoding else ""
    return text, () if used == "utf-8" else (f"decoded as {used}{hint}",)
