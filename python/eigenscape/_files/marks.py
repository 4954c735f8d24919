"""Tells the output of a run that was not ok from a good one."""

import hashlib
import os
from pathlib import Path

from .archive import open_archive
from .binary import decoding
from .replacing import replacing

MARK = ".not-ok"
_BYTES_AT_ONCE = 1 << 20


def _note_of(path: Path) -> Path:
    return Path(f"{path.resolve()}{MARK}")


def _note_on(path: Path) -> bytes:
    """With a digest, so that it does not apply to a file that later takes the name."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while part := file.read(_BYTES_AT_ONCE):
            digest.update(part)
    return f"The run that wrote this output was not ok.\nSHA-256 {digest.hexdigest()}\n".encode()


def _says_not_ok(path: Path) -> bool:
    """Only our archives have room for a status."""
    if path.suffix.lower() != ".npz":
        return False
    try:
        with decoding("an .npz file"), open_archive(path) as archive:
            names = ("format_version", "region", "status", "verdict")
            said = {name: str(archive[name]) for name in names if name in archive}
    except ValueError:
        return False
    if "format_version" not in said:
        return False
    if "region" in said:
        return said["region"] == "undecided"
    is_certified = said.get("verdict", "optimal") in ("optimal", "tie")
    return said.get("status", "converged") != "converged" or not is_certified


def may_be_good(path: Path) -> bool:
    """In doubt it is, since a file that is replaced cannot be had back."""
    if not path.exists() or path.stat().st_size == 0:
        return False
    note = _note_of(path)
    try:
        is_noted = note.is_file() and note.read_bytes() == _note_on(path)
        return not (is_noted or _says_not_ok(path))
    except OSError:
        return True


def mark(path: Path, is_ok: bool) -> None:
    """Puts a note beside an output that is not ok and does not say so; removes any other."""
    note = _note_of(path)
    if not (is_ok or _says_not_ok(path)):
        with replacing(note) as file:
            file.write(_note_on(path))
    elif os.path.isfile(note):
        note.unlink()
