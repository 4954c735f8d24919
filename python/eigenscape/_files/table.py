"""A text table: its rows, its separator, and its cells as numbers or words."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any
from unicodedata import normalize

import numpy as np

from .._types import Array
from .matrix_file import counted
from .room import require_room

ASK_HEADER = "Say which, with --header or --no-header (in Python, header=)."

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", None: "spaces"}
_NO_DATA = ',;|"' + "".join(filter(str.isspace, map(chr, range(0x3001))))
"""All that an empty row may hold."""
_HEAD = 20
"""Titles and headers are looked for in this many rows."""
_WORDS_THEN_DECIMAL_COMMA = re.compile(
    r"(?:[^\s,]+ +){2}[-+]?\d+(?:,\d+)?|(?:[-+]?\d+(?:,[-+\deE]+)?(?: +|$)){2,}"
)
_TRAILING_COMMENT = re.compile(r"(?<!\s)\s+#(?: .*)?$")
_NETWORKX_DATA = re.compile(r"\{(?:'weight': ([^,{}\n]+))?\}$", re.MULTILINE)
_OPEN_CELL = re.compile(r'^(?![#%])(?:.*[,;|\t] *)?"[^"]*$')
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_MISSING = {"", "na", "n/a", "#n/a", "n.a.", "nan", "<na>", "null", "none", "?", "-", "–", "."}


def _number(cell: str) -> complex:
    plain = cell.replace(",", ".").replace("−", "-")
    return complex(
        re.sub(r"(?<=\d)i$", "j", plain) if re.search(r"\d|nan|inf", plain, re.I) else ""
    )


def is_number(cell: str) -> bool:
    try:
        _number(cell)
    except ValueError:
        return False
    return True


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def is_fraction(cell: str) -> bool:
    return is_number(cell) and not _number(cell).real.is_integer()


def counts_columns(row: list[str]) -> bool:
    """pandas numbers the columns when they have no names."""
    return row == [str(j) for j in range(len(row))]


def _split(line: str, separator: str | None) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    spaced = line if separator else line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([spaced], delimiter=separator or " ", skipinitialspace=True))
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]


def _without_comment(line: str) -> str:
    before, quote, rest = line.rpartition('"')
    return before + quote + _TRAILING_COMMENT.sub("", rest)


def _with_cells_joined(lines: list[str]) -> list[str]:
    """A quoted cell may hold line breaks. They become spaces, and the lines keep their numbers."""
    is_odd = [line.count('"') % 2 == 1 for line in lines]
    for first in range(len(lines)):
        if (
            is_odd[first]
            and _OPEN_CELL.search(lines[first])
            and True in is_odd[first + 1 : first + _HEAD]
        ):
            last = is_odd.index(True, first + 1)
            lines[first : last + 1] = [" ".join(lines[first : last + 1])] + [""] * (last - first)
            is_odd[last] = False
    return lines


def _separator_of(lines: Sequence[str]) -> str | None:
    """The separator that gives the most lines the same number of cells."""
    # The end of a file shows its body, even under a long title.
    sample = lines[-_HEAD:]
    decimal_commas = sum(bool(_WORDS_THEN_DECIMAL_COMMA.fullmatch(line.strip())) for line in sample)

    def agreement(separator: str | None) -> int:
        if separator == "," and 2 * decimal_commas > len(sample):
            return 0
        widths = Counter(len(_split(line.rstrip(separator), separator)) for line in sample)
        agreeing = max((count for width, count in widths.items() if width > 1), default=0)
        # Spaces are also found in names and titles, so other separators get the benefit of doubt.
        is_usual = separator in (",", ";", "|") and 2 * agreeing >= len(sample)
        return len(sample) if is_usual else agreeing

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) > 0 else None


@dataclass(frozen=True)
class Table:
    lines: list[str]
    line_numbers: list[int]
    separator: str | None
    width: int
    notices: tuple[str, ...]
    untrimmed: list[str]
    """The lines with the empty cells that they end in."""

    @staticmethod
    def parse(contents: bytes) -> "Table":
        """Leaves out comments, empty rows, and empty columns at either side."""
        from charset_normalizer import from_bytes

        count = max(contents.count(b"\n"), contents.count(b"\r"))
        remedy = "Save it as .npy, .npz or Matrix Market, which need less."
        require_room(
            3 * len(contents) + 120 * count, f"a table of {counted(count, 'line')}", remedy
        )
        readings = from_bytes(contents, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
        decoded = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
        text = normalize("NFC", str(decoded).lstrip("\ufeff"))
        if decoded is None or "\0" in text:
            raise ValueError("it is not text. Save it as UTF-8, or give it its format's extension.")
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
        if "}" in text:
            text = _NETWORKX_DATA.sub(r"\1", text)
        every = _with_cells_joined(text.split("\n")) if '"' in text else text.split("\n")
        starts = [line.lstrip(_NO_DATA)[:1] and line.lstrip()[0] for line in every]
        numbers = [n for n, start in enumerate(starts, 1) if start not in "#%"]
        if "#" in text:
            every = [_without_comment(line) if "#" in line else line for line in every]
            numbers = [n for n in numbers if every[n - 1].lstrip(_NO_DATA)]
        lines = [every[n - 1] for n in numbers]
        if not lines:
            raise ValueError("it has no data. Check that it is the right file.")

        separator = _separator_of(lines)
        untrimmed = lines
        lines = [line.rstrip(f" \t{separator or ',;|'}") for line in lines]
        if separator and all(line.startswith(separator) for line in lines):
            margin = min(len(line) - len(line.lstrip(separator)) for line in lines)
            lines = [line[margin:] for line in lines]
        widths = Counter(len(_split(line, separator)) for line in reversed(lines[-_HEAD:]))
        comments = starts.count("#") + starts.count("%")
        notices = (f"skipped {counted(comments, 'comment line')}",) if comments else ()
        return Table(lines, numbers, separator, widths.most_common(1)[0][0], notices, untrimmed)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def dialect(self) -> str:
        return f"separated by {_SEPARATORS[self.separator]}"

    def row(self, index: int) -> list[str]:
        return _split(self.lines[index], self.separator)

    def count_cells(self, index: int, trimmed: bool = True) -> int:
        line = (self.lines if trimmed else self.untrimmed)[index]
        return len(_split(line, self.separator) if '"' in line else line.split(self.separator))

    def padded(self) -> "Table":
        """With the empty cells that short rows end in."""
        missing = [self.width - self.count_cells(index) for index in range(len(self))]
        require_room(24 * sum(missing), "filling in its missing cells", "Check its widest line.")
        filler = self.separator or ' ""'
        lines = [a + filler * n for a, n in zip(self.lines, missing, strict=True)]
        padded = replace(self, lines=lines)
        for index, count in enumerate(missing):
            if count and padded.count_cells(index) != self.width:
                raise ValueError(
                    f"line {self.line_numbers[index]} does not split into {self.width} cells "
                    f"({self.dialect}): {self.lines[index][:60]!r}. Check its quotes."
                )
        return padded

    def head(self) -> list[list[str]]:
        return [self.row(index) for index in range(min(_HEAD, len(self)))]

    def title_rows(self) -> int:
        """How many leading rows are text that does not fit the table."""
        for index, row in enumerate(self.head()):
            if len(row) == self.width or all(map(is_number, row)):
                return index
        return 0

    def below(self, count: int, has_header: bool, filled: int | None = None) -> "Table":
        """The rows after the first `count`, of which the last may be a header.

        Past the first `filled` cells, a row may end in empty ones.
        """
        titles = count - has_header
        notices: tuple[str, ...] = (f"skipped {counted(titles, 'title line')}",) if titles else ()
        if has_header:
            notices += (f"line {self.line_numbers[titles]} is the header",)
        if count >= len(self):
            raise ValueError("it has a header but no data. Check that it is the right file.")
        body = replace(
            self,
            lines=self.lines[count:],
            line_numbers=self.line_numbers[count:],
            notices=self.notices + notices,
            untrimmed=self.untrimmed[count:],
        )
        body._require_equal_rows(filled)
        return body

    def words(self, columns: Sequence[int]) -> list[str]:
        """The cells of these columns, row after row."""
        if self._has_quotes:
            return [row[c] for row in map(self.row, range(len(self))) for c in columns]
        return [cell.strip() for cell in self._load(object, columns).flat]

    def words_by_column(self, columns: Sequence[int]) -> dict[int, tuple[str, ...]]:
        cells = self.words(columns) if columns else []
        return {j: tuple(cells[at :: len(columns)]) for at, j in enumerate(columns)}

    def integers(self, columns: Sequence[int]) -> Array | None:
        try:
            return self._load(np.int64, columns)
        except ValueError:
            return None

    def numbers(self, columns: Sequence[int], may_lack: bool = False) -> Array:
        """With `may_lack`, a missing cell becomes NaN."""
        try:
            values = self._load(np.float64, columns)
        except ValueError:
            values = self._spelled_numbers(columns, may_lack)
        for row, column in np.argwhere(np.isinf(values) if may_lack else ~np.isfinite(values))[:1]:
            raise self.fault(row, columns[column], "is NaN or infinite. Replace it with a number.")
        return values

    def fault(self, row: int, column: int, complaint: str) -> ValueError:
        cell = self.row(row)[column][:40]
        return ValueError(
            f"line {self.line_numbers[row]}, column {column + 1}: {cell!r} {complaint}"
        )

    @cached_property
    def _has_quotes(self) -> bool:
        return any('"' in line for line in self.lines)

    def _load(self, dtype: Any, columns: Sequence[int] | None) -> Array:
        if self._has_quotes:
            raise ValueError("a separator between quotes would shift the columns")
        return np.loadtxt(
            self.lines, dtype, comments=None, delimiter=self.separator, usecols=columns, ndmin=2
        )

    def _require_equal_rows(self, filled: int | None) -> None:
        written = partial(self.count_cells, trimmed=False)

        usual = Counter(map(written, range(len(self))[-_HEAD:])).most_common(1)[0][0]
        for index, line in enumerate(self.lines):
            cells = self.count_cells(index)
            is_sparse = filled is not None and cells != self.width and written(index) == usual
            if cells < (filled or 0) or (cells != self.width and not is_sparse):
                raise ValueError(
                    f"line {self.line_numbers[index]} has {counted(cells, 'cell')} where the "
                    f"others have {max(self.width, filled or 0)} ({self.dialect}): "
                    f"{line[:60]!r}. Complete it or start it with #; if it is the last, the file "
                    "may be truncated."
                )

    def _spelled_numbers(self, columns: Sequence[int], may_lack: bool) -> Array:
        """The slow path: quotes, decimal commas, complex numbers, and faults."""
        cells = self.words(columns)
        if may_lack:
            cells = ["nan" if is_missing(cell) else cell for cell in cells]
        with suppress(ValueError):
            if not any("_" in cell for cell in cells):
                return np.array(list(map(float, cells))).reshape(-1, len(columns))

        def fault(at: int, complaint: str) -> ValueError:
            return self.fault(at // len(columns), columns[at % len(columns)], complaint)

        values = np.empty(len(cells), complex)
        for at, cell in enumerate(cells):
            if re.fullmatch(r"\([^ij]*\)", cell):
                raise fault(at, "is in brackets. If it is negative, write it with a minus sign.")
            try:
                values[at] = _number(cell)
            except ValueError:
                raise fault(at, "is not a number. Write a plain number there.") from None
        with_comma = [at for at, cell in enumerate(cells) if "," in cell]
        if with_comma and (
            any("." in cell for cell in cells)
            or all(_MAYBE_THOUSANDS.fullmatch(cells[at]) for at in with_comma)
        ):
            raise fault(
                with_comma[0],
                "may have a decimal comma or a thousands separator. Write it with a decimal point.",
            )
        return (values if values.imag.any() else values.real.copy()).reshape(-1, len(columns))
