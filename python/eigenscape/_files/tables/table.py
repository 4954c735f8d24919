"""Text as rows of cells: the separator, quotes, comments and empty rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, repeat
from typing import Any

import numpy as np

from ..._types import Array
from ..matrix_file import counted
from ..reading import Reading, Unclear
from ..room import TooLarge, require_room
from .spelling import is_missing, is_number, is_word

_SMALLER = "Save it as .npy, .npz or Matrix Market, which need less."
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", None: "spaces"}
_SAMPLED_ROWS, _SAMPLED_CELLS = 200, 100_000
"""Enough to tell a column's habits. Whole columns then confirm them."""
_SHORT = 20
_ODD_LINE = re.compile(
    r'\n(?![\w-])(?:(?:[^\S\n]|[,;|"])*(?=\n)|\|[-:| ]+(?=\n)'
    r'|([^\S\n]*[#%]|(?:[ ,;|]|"")+ # [^,;|\t\n]*(?=\n)))'
)
_BARRED_NAMES = re.compile(r"(?:\d+[,\t])?(\w+)\|\S*[^\s|][ ,\t]\1\|")
"""Such as two proteins 'sp|P1|A' and 'sp|P2|B'."""
_REMARK = re.compile(r"\s#(?:\s|$)")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])")


def _quoted(lines: Sequence[str], separator: str | None, strict: bool = False) -> Any:
    spaced = (f"{line if separator else line.replace(chr(9), ' ').strip()}\n" for line in lines)
    return csv.reader(spaced, delimiter=separator or " ", skipinitialspace=True, strict=strict)


def split(line: str, separator: str | None) -> list[str]:
    """A line whose quotes do not suit the separator stays whole."""
    tight = line.replace(f'" {separator}', f'"{separator}').rstrip(" ")
    try:
        cells = next(_quoted([tight], separator, True)) if '"' in line else line.split(separator)
    except csv.Error:
        cells = line.split(separator) if separator == "\t" else [line]
    return [cell.strip() for cell in cells]


def _before_remark(line: str) -> str:
    """A remark follows the last quote, and something more than empty quotes."""
    found = _REMARK.search(line, line.rfind('"') + 1)
    before = line[: found.start()] if found else line
    return before if before.replace('"', "").strip() else line


def _spread(lines: Sequence[str]) -> Sequence[str]:
    """Lines of the later half, which is free of titles."""
    later = lines[len(lines) // 2 :]
    count = min(_SAMPLED_ROWS, max(8, 10 * _SAMPLED_CELLS // (1 + len(later[-1]))))
    return later[:: -(-len(later) // count)]


def _usual_width(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """The commonest count of cells, the larger in a tie, and how many rows have it."""
    return max(Counter(map(len, rows)).items(), key=lambda pair: pair[::-1])


def _has_commas_in_numbers(lines: Sequence[str]) -> bool:
    """Whether every comma lies inside a number, between spaces that may part the cells."""
    words = (word for line in lines for word in line.split(maxsplit=20)[:20] if "," in word)
    last = lines[-1].split(maxsplit=2)
    is_spaced = len(last) > 2 or (len(last) == 2 and is_number(last[0]))
    return is_spaced and all(is_number(word) and word[-1] != "," for word in words)


def _separator_of(lines: Sequence[str], reading: Reading) -> str | None:
    """The one that gives most lines the same count of cells, and then the most numbers."""
    sample = lines if len(lines) <= _SHORT else _spread(lines)
    has_decimal_commas = _has_commas_in_numbers(sample) or (
        reading.decimal == "comma" and not any('"' in line for line in sample)
    )
    ruled_out = {"," * has_decimal_commas, "|" * bool(_BARRED_NAMES.match(sample[-1][:300]))}
    is_mixed = any(is_number(w) for line in sample if "\t" not in line for w in line.split()[:1])

    def merit(separator: str | None) -> tuple[int, ...]:
        rows = [split(line if separator else _before_remark(line), separator) for line in sample]
        if separator:  # Some lines may end in empty cells.
            width = _usual_width(rows)[0]
            rows = [row if any(row[width:]) else row[:width] for row in rows]
        width, agreeing = _usual_width([row for row in rows if len(row) > 1] or [[]])
        if width == 0 or separator in ruled_out:
            return 0, separator is None
        # Spaces are also found in names and titles, so the others get the benefit of doubt.
        is_usual = (
            separator and 2 * agreeing >= len(sample) and not (is_mixed and separator == "\t")
        )
        splits_top = separator and any(separator in line for line in lines[:1])
        numbers = sum(len(cell) for cell in rows[-1][:50] if is_number(cell) and separator)
        return len(sample) if is_usual else agreeing, separator == "\t", numbers, bool(splits_top)

    return max(_SEPARATORS, key=merit)


def _numeric_columns(rows: Sequence[Sequence[str]], width: int) -> list[bool]:
    columns = zip(*([row[:width] for row in rows if len(row) >= width]), strict=True)
    filled = ([cell for cell in cells if not is_missing(cell)] for cells in columns)
    return [2 * sum(map(is_number, cells)) >= len(cells) for cells in filled] or [False] * width


def _marked_data(
    lines: list[str], marked: list[int], others: list[str], separator: str | None, reading: Reading
) -> list[int]:
    """Those of the lines that start with # or % which are rows of the table."""
    rows = [split(line, separator) for line in _spread(others)]
    width = _usual_width(rows)[0]
    numeric, top = _numeric_columns(rows, width), lines.index(others[0])
    sure, fitting = [], []
    inner = (line for line in lines if "#" in line.lstrip()[1:])
    has_hashtags = any(re.match(r"#\w", c) for line in inner for c in split(line, separator)[1:2])
    for at in marked:
        row = split(lines[at], separator)
        if len(row) < width or any(row[width:]):
            continue
        if (
            _SPREADSHEET_ERROR.fullmatch(row[0])
            or (separator and row[0] == "#" and width > 1)
            or (has_hashtags and re.match(r"#\w", row[0]))
        ):
            sure.append(at)
        elif (len(others) == 1 or not numeric[0]) and row[0].strip("#%"):
            is_prose = at < top and row[0][1:2] in " #%" and not any(numeric)
            if not is_prose and not any(map(is_word, np.array(row[:width])[numeric])):
                fitting.append(at)
    if not fitting:
        return sure
    if not (reading.comments is False or len(fitting) > len(others)):
        raise Unclear(
            f"line {fitting[0] + 1} starts with {lines[fitting[0]].strip()[:30]!r}, which may be "
            "a comment or a name",
            "--comments",
            "--no-comments",
        )
    return sure + fitting


def _odd_lines(text: str) -> tuple[list[int], list[int]]:
    """The places of the empty lines, and of those that start with # or %."""
    text, at, seen = f"\n{text}\n", 0, 0
    places: tuple[list[int], list[int]] = [], []
    for found in _ODD_LINE.finditer(text):
        at, seen = at + text.count("\n", seen, found.start()), found.start()
        places[bool(found[1])].append(at)
    return places


def _without_remark(line: str, separator: str | None) -> str:
    """Between other separators than spaces, ' # ' may be part of a name."""
    before = _before_remark(line)
    if separator is None or before == line:
        return before
    cells = split(before, separator)
    return (
        before
        if len(cells) > 1 and is_number(cells[-1]) and separator not in line[len(before) :]
        else line
    )


def _unquoted(lines: list[str], numbers: Array, separator: str | None) -> tuple[list[str], Array]:
    """With tabs between the cells. Tabs and line breaks inside a cell become spaces."""
    reader, rows, firsts, first = _quoted(lines, separator), [], [], 0
    try:
        for cells in reader:
            row = "\0".join(cells)
            if "\n" in row:  # A quote that is never closed would swallow the rows below it.
                next(_quoted(lines[first : reader.line_num], separator, strict=True))
            rows.append(row.replace("\t", " ").replace("\n", " ").replace("\0", "\t"))
            firsts.append(first)
            first = reader.line_num
    except csv.Error:
        raise ValueError(
            f"line {numbers[first]} opens a quote that does not close at the end of a cell: "
            f"{lines[first][:60]!r}. Check its quotes."
        ) from None
    return rows, numbers[firsts]


@dataclass(frozen=True)
class Table:
    lines: list[str]
    """Without quotes."""
    line_numbers: Array
    separator: str | None
    dialect: str
    notices: tuple[str, ...]
    remark: list[str]
    """The cells of a comment just above the table, which may be its header."""
    is_quoted: bool
    bare: list[int]
    """The numbers of the lines that hold only separators."""

    @staticmethod
    def parse(text: str, reading: Reading) -> "Table":
        """Leaves out comments, empty rows, and empty columns at the left."""
        count = text.count("\n")
        require_room(3 * len(text) + 120 * count, f"a table of {counted(count, 'line')}", _SMALLER)
        text = text.replace("\xa0", " ").replace("\u202f", " ")
        every, (empty, marked) = text.split("\n"), _odd_lines(text)
        is_kept = np.ones(len(every), bool)
        is_kept[empty + marked] = False
        others = list(compress(every, is_kept.tolist()))
        others = others or [every[at] for at in marked if every[at].lstrip()[1:2].isalnum()]
        if not others:
            raise ValueError("it has no data. Check that it is the right file.")
        separator = _separator_of(others, reading)
        if marked and not reading.comments:
            is_kept[_marked_data(every, marked, others, separator, reading)] = True
        kept = np.flatnonzero(is_kept)
        if len(kept) == 0:
            raise ValueError("it has only comments. If names start with #, pass --no-comments.")
        lines = list(compress(every, is_kept.tolist())) if is_kept[marked].any() else others
        if "#" in text and reading.comments is not False:
            lines = [_without_remark(line, separator) if "#" in line else line for line in lines]

        comments = [at for at in marked if not is_kept[at]]
        notices = (f"skipped {counted(len(comments), 'comment line')}",) if comments else ()
        remark = every[kept[0] - 1].lstrip(" #%") if kept[0] - 1 in comments else ""
        titles = [cell.strip("'") for cell in split(remark, separator)]
        about = f"separated by {_SEPARATORS[separator]}", notices, titles
        bare = [at + 1 for at in empty if separator and separator in every[at]]
        numbers, is_quoted = kept + 1, '"' in text and any('"' in line for line in lines)
        if is_quoted:
            (lines, numbers), separator = _unquoted(lines, numbers, separator), "\t"
        has_margin = separator and all(line.startswith(separator) for line in lines)
        if separator and has_margin and reading.purpose != "ratings":
            margin = min(len(line) - len(line.lstrip(separator)) for line in lines)
            lines = [line[margin:] for line in lines]
        return Table(lines, numbers, separator, *about, is_quoted, bare)

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, index: int) -> list[str]:
        return [cell.strip() for cell in self.lines[index].split(self.separator)]

    @cached_property
    def sample(self) -> list[list[str]]:
        """Rows of the later half that have the usual width, without empty columns at the right."""
        rows = [[c.strip() for c in line.split(self.separator)] for line in _spread(self.lines)]
        usual = _usual_width(rows)[0]
        tops = [self.row(index) for index in range(min(len(self), 20))]
        ends = (len("\0".join(row).rstrip("\0").split("\0")) for row in rows + tops)
        width = min(usual, max(ends))
        return [row[:width] for row in rows if len(row) >= width]

    @cached_property
    def numeric(self) -> list[bool]:
        """Whether each column of the sample is mostly numbers."""
        return _numeric_columns(self.sample, len(self.sample[0]))

    def bare_rows(self, first: int) -> list[int]:
        """Those between this row and the last."""
        return [
            line for line in self.bare if self.line_numbers[first] < line < self.line_numbers[-1]
        ]

    def below(self, count: int) -> "Table":
        if count >= len(self):
            raise ValueError("it has a header but no data. Check that it is the right file.")
        return replace(self, lines=self.lines[count:], line_numbers=self.line_numbers[count:])

    def _count_cells(self, lines: list[str]) -> Array:
        if self.separator is None:
            return np.fromiter(map(len, map(str.split, lines)), int, len(lines))
        counts: Array = np.fromiter(map(str.count, lines, repeat(self.separator)), int, len(lines))
        return counts + 1

    def width(self, least: int) -> int:
        """The count of cells in every row, but for empty ones at the end."""
        written = filled = self._count_cells(self.lines)
        counts = np.bincount(written)
        usual = len(counts) - 1 - int(counts[::-1].argmax())
        if self.separator and (written.max() > usual or len(self.sample[0]) < usual):
            filled = self._count_cells([line.rstrip(f"{self.separator} ") for line in self.lines])
        width = max(least, min(usual, int(filled.max())))
        for index in np.flatnonzero((written < width) | (filled > width))[:1]:
            raise ValueError(
                f"line {self.line_numbers[index]} has {counted(written[index], 'cell')} where the "
                f"table has {width} ({self.dialect}): {self.lines[index][:60]!r}. Complete or "
                "delete it; if it is the last, the file may be truncated."
            )
        return width

    @cached_property
    def has_leading_zeros(self) -> bool:
        return bool(re.search(r"0(?<![\d.+-]0)\d", "\n".join(self.lines)))

    def words(self, columns: Sequence[int]) -> Array:
        return self._load(object, 64, columns, None)

    def numbers(
        self, columns: Sequence[int], converter: Callable[[str], float] | None
    ) -> Array | None:
        try:
            return self._load(float, 16, columns, converter)
        except TooLarge:
            raise
        except ValueError:
            return None

    def _load(self, dtype: type, size: int, columns: Sequence[int], converter: Any) -> Array:
        cells = len(self) * len(columns)
        require_room(size * cells, f"a table of {counted(cells, 'cell')}", _SMALLER)
        cells_read: Array = np.loadtxt(
            self.lines, dtype, None, self.separator, converter, usecols=columns, ndmin=2
        )
        return cells_read
