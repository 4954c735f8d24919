"""Harwell-Boeing and Rutherford-Boeing files. SciPy reads only unsymmetric ones, and not all."""

import re
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from ..._types import Array
from ..matrix_file import MatrixFile, by, counted
from ..reading import Reading
from ..room import require_room
from ..text import decoded
from .entries import completed, opening

_SUFFIX = re.compile(r"\.([rcip][surhz][ae]|hb|rb)")
_HEADER = re.compile(
    r"^ *\d+(?: +\d+){3}(?: +(?P<sides>\d{1,14}))?[ \t]*\n"
    r" *(?P<type>[RCIPQ][SURHZ][AE])(?P<sizes>(?: +\d{1,14}){3})(?: +\d+)?[ \t]*\n"
    r" *(?P<formats>\(.*)\n",
    re.ASCII | re.IGNORECASE | re.MULTILINE,
)
_FORMAT = re.compile(
    r"(?:(?P<scale>-?\d)P,?)?(?P<count>[1-9]\d{0,5})?\(?(?:(?P<gap>\d)X,)?(?:(?P<inner>-?\d)P,?)?"
    r"(?P<letter>[IDFG]|E[SN]?)(?P<width>[1-9]\d?)(?:\.(?P<decimals>\d\d?)(?:E\d)?)?\)?",
    re.ASCII,
)
_SYMMETRIES = {"S": "symmetric", "H": "Hermitian", "Z": "skew-symmetric"}
_AGAIN = "Fetch or write the file again."
_BYTES_PER_NUMBER = 120
"""A Python string for each field, and the arrays that they become."""


def read_harwell_boeing(contents: bytes, suffix: str, reading: Reading) -> MatrixFile | None:
    """None if it is another kind of file."""
    if not (_HEADER.search(opening(contents)) or _SUFFIX.fullmatch(suffix)):
        return None
    require_room(4 * len(contents) + 60 * contents.count(b"\n"), "its text")
    text, notices = decoded(contents, reading.encoding)
    if not (header := _HEADER.search(text)):
        raise ValueError(
            "it lacks the header of a Harwell-Boeing matrix: a title, the counts of lines, a type "
            "such as RSA with the sizes, and the formats. Files of right-hand sides or orderings "
            "are not read. If it is a table, give it the extension .txt."
        )
    kind = header["type"].upper()
    height, width, entries = map(int, header["sizes"].split())
    _check_type(kind, height, width)
    parts = {"P": 0, "C": 2}.get(kind[0], 1)
    require_room(
        _BYTES_PER_NUMBER * (entries * (1 + parts)) + 256 * max(height, width),
        f"a {by((height, width))} matrix with {entries:,} entries",
        "Check its third line, or use a larger machine.",
    )
    formats = re.split(r"\),?\(", header["formats"].upper().replace(" ", "")[1:].rstrip()[:-1])
    formats += ["", ""]
    sides = int(header["sides"] or 0)
    cards = _Cards(text.split("\n"), text.count("\n", 0, header.end()) + bool(sides))
    offsets = cards.numbers(width + 1, formats[0], "column pointers") - 1
    rows = cards.numbers(entries, formats[1], "row indices") - 1
    values = cards.numbers(entries * parts, formats[2], "values") if parts else np.ones(entries)
    cards.finish(sides)
    if offsets[0] or offsets[-1] != entries or (np.diff(offsets) < 0).any() or (offsets % 1).any():
        raise ValueError(f"its column pointers do not rise from 1 to {entries + 1:,}. {_AGAIN}")
    if ((rows < 0) | (rows >= height) | (rows % 1 != 0)).any():
        raise ValueError(f"a row index is not one of 1 to {height:,}. {_AGAIN}")
    values = values.view(complex) if parts == 2 else values
    A = sp.csc_array((values, rows.astype(int), offsets.astype(int)), (height, width)).tocoo()
    if kind[1] == "Z" and A.diagonal().any():
        raise ValueError("it is declared skew-symmetric, but has a diagonal. Correct its type.")
    if kind[1] in _SYMMETRIES:
        images = -A.data if kind[1] == "Z" else A.data.conj() if kind[1] == "H" else A.data
        A = completed(A, images, f"Keep one triangle, or change its type to {kind[0]}UA.")
    A = sp.csr_array(A)
    about = ("Harwell-Boeing", by(A.shape), _SYMMETRIES.get(kind[1]), f"{A.nnz:,} entries")
    notices += ("left out its right-hand sides",) if sides else ()
    return MatrixFile(A, ", ".join(filter(None, about)), notices)


def _check_type(kind: str, height: int, width: int) -> None:
    if kind[2] == "E":
        raise ValueError(
            f"elemental Harwell-Boeing files (type {kind}) are not read. Export the assembled "
            "matrix, whose type ends in A."
        )
    if kind[0] == "Q":
        raise ValueError(f"its type {kind} keeps the values in another file. Export them together.")
    if 0 in (height, width) or (kind[1] in _SYMMETRIES and height != width):
        raise ValueError(f"no matrix of type {kind} is {by((height, width))}. Correct its header.")


@dataclass
class _Cards:
    lines: list[str]
    """The last one is what follows the last line end."""
    at: int

    def numbers(self, count: int, format: str, what: str) -> Array:
        if not count:
            return np.empty(0)
        if not (form := _FORMAT.fullmatch(format)):
            raise ValueError(
                f"the format of its {what}, {f'({format[:30]})'!r}, is not read. Write them in "
                "one such as (10I8) or (4E20.12)."
            )
        first, each = self.at, int(form["count"] or 1)
        width = int(form["width"]) + int(form["gap"] or 0)
        self.at += -(-count // each)
        last_count = (count - 1) % each + 1
        is_cut = self.at == len(self.lines) and len(self.lines[-1]) < last_count * width
        if is_cut or self.at > len(self.lines):
            raise ValueError(f"it ends within its {what}, so it is truncated. {_AGAIN}")
        numbers: list[float] = []
        for at in range(first, self.at):
            expected = each if at < self.at - 1 else last_count
            try:
                numbers += _numbers(_fields(self.lines[at], expected, width), form)
            except ValueError as error:
                raise ValueError(f"line {at + 1}, of its {what} in ({format}): {error}") from None
        values = np.array(numbers)
        if not np.isfinite(values).all():
            raise ValueError(f"one of its {what} is not finite in double precision. Correct it.")
        return values

    def finish(self, sides: int) -> None:
        left = sum(1 for line in self.lines[self.at :] if line.strip(" \t\x1a"))
        # The collections' own files overstate how many lines these take.
        if sides and not left:
            raise ValueError(f"it ends before its right-hand sides, so it is truncated. {_AGAIN}")
        if left > sides:
            raise ValueError(
                f"it has {counted(left - sides, 'line')} more than its header promises. Keep one "
                "matrix in each file."
            )


def _fields(line: str, count: int, width: int) -> list[str]:
    # Old compilers wrote a blank for the exponent's plus sign.
    line = line.rstrip().upper().replace("D", "E").replace("E ", "E+")
    if len(words := line.split()) == count:
        return words
    # Fortran reads no further, and old files have the remains of other lines there.
    if line.startswith(" ", count * width):
        line = line[: count * width]
    # They also have zeros that stand to the left in their fields.
    if line.endswith(" 0.0") and len(line) > (count - 1) * width:
        line = line.ljust(count * width)
    # SciPy's fields are one narrower than it declares.
    for step in (width, width - 1):
        if step and len(line) == count * step:
            return [line[start : start + step] for start in range(0, len(line), step)]
    raise ValueError(f"it does not hold {counted(count, 'number')}. {_AGAIN}")


def _numbers(fields: list[str], form: re.Match[str]) -> list[float]:
    letter, scale = form["letter"], int(form["scale"] or form["inner"] or 0)
    implies_point = letter != "I" and int(form["decimals"] or 0) > 0
    numbers = []
    for field in fields:
        try:
            value = float(field)
        except ValueError:
            # An exponent of three digits takes the letter's place.
            field = re.sub(r"(?<=[\d.])(?=[+-]\d{1,3}$)", "E", field)
            try:
                value = float(field)
            except ValueError:
                raise ValueError(f"{field.strip()[:30]!r} is no number. {_AGAIN}") from None
        is_scaled = scale and "E" not in field
        if value and ((implies_point and "." not in field) or (is_scaled and letter != "F")):
            raise ValueError(
                f"Fortran would shift the decimal point of {field.strip()[:30]!r}, but other "
                "programs would not. Write it with a point and an exponent."
            )
        numbers.append(value / 10.0**scale if is_scaled else value)
    return numbers
