"""Where a table's body begins: each row above it must be unlike the columns below."""

import re
from collections.abc import Collection, Sequence
from itertools import compress

from ..reading import Reading, Unclear
from . import titles as known
from .first_row import heads_numbers
from .spelling import is_integer, is_missing, is_number, is_word
from .table import Table

_HEAD = 100
"""Titles and headers are looked for in this many rows."""
_FEW = 5
"""Fewer rows show no habit."""


def _shape(name: str) -> str:
    """What numbered names have in common, and single letters."""
    return "" if len(name) == 1 and name.isalpha() else re.sub(r"\d+", "0", name)


def _is_bracketed(cell: str) -> bool:
    return cell[:1] + cell[-1:] in ("()", "[]")


class _Head:
    def __init__(self, table: Table, reading: Reading) -> None:
        self.table, self.reading = table, reading
        self.numeric, self.width = table.numeric, len(table.numeric)
        self.length = min(len(table), _HEAD)

    def cells(self, index: int) -> list[str]:
        """A row that lacks one cell may head all columns but the first."""
        row = self.table.row(index)
        return ["", *row] if len(row) == self.width - 1 else row

    def counts(self, row: Sequence[str]) -> tuple[int, int]:
        """Of numbers and of words, in the columns of numbers."""
        cells = [cell for cell in compress(row, self.numeric) if not is_missing(cell)]
        numbers = sum(map(is_number, cells))
        return numbers, len(cells) - numbers

    def is_set_apart(self, index: int, below: int) -> bool:
        """Whether an empty line lies between two rows, unlike below them."""
        at, last = self.table.line_numbers, min(below + 1, len(self.table) - 1)
        return bool(at[below] - at[index] > (below - index) * max(1, at[last] - at[below]))

    def recurs(self, index: int) -> bool:
        """Whether one of a row's first two names is among those below it."""
        row, table = self.table.row(index), self.table
        places = [j for j, is_numeric in enumerate(self.numeric) if not is_numeric][:2]
        for name in {row[j] for j in places if j < len(row)} - {""}:
            for below in range(index + 1, len(table)):
                if name in table.lines[below] and (other := table.row(below)) != row:
                    if any(other[j] == name for j in places if j < len(other)):
                        return True
        return False

    def unclear(self, index: int, other: str = "data") -> Unclear:
        shown = " ".join(self.table.row(index)[:6])[:60]
        cause = f"line {self.table.line_numbers[index]} ({shown!r}) may be a header or {other}"
        return Unclear(cause, "--header", "--no-header")

    def is_title(self, index: int) -> bool:
        """A row that does not fill the table, and is no short row of it either."""
        row = self.table.row(index)
        numbers, words = self.counts(row)
        is_apart = self.is_set_apart(index, self.settled(index)) or row[0].endswith(":")
        if len(row) >= self.width:
            is_alone = self.width > 1 and not any(row[1:])
            is_sparse = not any(row[2:]) and self.width > 2 and is_apart
            return is_word(row[0]) and (is_sparse or (is_alone and (words > 0 or is_apart)))
        if not any(map(is_word, row)):
            return False
        return is_apart or words > 0 or not (numbers or self.recurs(index))

    def settled(self, index: int) -> int:
        """The next row that is full."""
        full = (i for i in range(index + 1, self.length) if all(self.table.row(i)[: self.width]))
        return next((i for i in full if len(self.table.row(i)) >= self.width), index)

    def names_columns(self, index: int) -> bool:
        """Whether a row has words above most columns of numbers, and no number."""
        row = self.cells(index)
        numbers, words = self.counts(row)
        fills = len(row) >= self.width and 2 * words >= sum(self.numeric) + (row[0] != "")
        if len(self.table.row(index)) < self.width:
            return fills and not numbers and words > 0 and self.heads_labels(index)
        return fills and not numbers and words > 0

    def heads_labels(self, index: int) -> bool:
        """R and pandas leave out the title of their row names."""
        below = range(index + 1, min(index + 1 + _HEAD, len(self.table)))
        names = [self.table.row(i)[0] for i in below]
        if not names or len(set(names)) < len(names) or self.is_set_apart(index, index + 1):
            return False
        if self.table.is_quoted or not self.numeric[0]:
            return self.table.is_quoted or self.width > 2
        is_running = any(names == [str(i + b) for i in range(len(names))] for b in (0, 1))
        is_running |= set(names) <= set(self.table.row(index)) and len(names) > 2
        if is_running and self.width == 3:
            raise ValueError(
                f"line {self.table.line_numbers[index]} names 2 of 3 columns. Name the other too "
                "('index' for row numbers, or 'weight'), or start the line with #."
            )
        return is_running and self.width > 2

    def words_header(self) -> tuple[int, int] | None:
        """The row of titles and the first row of data, if words stand above the numbers."""
        named: list[int] = []
        for index in range(self.length):
            row = self.cells(index)
            if self.names_columns(index):
                is_continued = named and not self.is_set_apart(named[-1], index)
                if is_continued and not self.may_continue_header(row):
                    break
                named = [*named, index] if is_continued else [index]
            elif self.counts(row)[0] and not (self.is_title(index) and not named):
                break
            elif named and not self.is_set_apart(named[-1], self.settled(index)):
                break
        if not named:
            return None
        best = max(named, key=lambda index: len(set(self.cells(index)) - {""}))
        row = self.cells(best)
        is_alike = len(set(compress(row, self.numeric))) == 1 < sum(self.numeric) and row[0]
        may_be_entry = self.width < 5 and self.counts(row)[1] == 1 and self.recurs(best)
        if self.reading.header is None and (is_alike or may_be_entry):
            raise self.unclear(best, "a row whose value is not a number")
        return best, named[-1] + 1

    def may_continue_header(self, row: Sequence[str]) -> bool:
        """Units, or the next level of titles. A named row with odd cells is data."""
        cells = [cell for cell in compress(row, self.numeric) if cell]
        is_nameless = row[0] == "" or (all(self.numeric) and len(set(cells)) == len(cells) > 1)
        return all(map(_is_bracketed, cells)) or is_nameless

    def heads_names(self, index: int, ids: Collection[str]) -> bool:
        """Where no column holds numbers, a header's words are absent from the body."""
        row, sample = self.table.row(index), self.table.sample
        if index + 1 == len(self.table) or any(cell in ids for cell in row) or self.recurs(index):
            return False
        if row[0] == "" or row == [str(j) for j in range(len(row))]:
            return True
        shapes = {_shape(cell) for below in sample for cell in below[:2]}
        is_alike = any(_shape(cell) in shapes for cell in row[:2])
        is_familiar = (
            known.endpoints(row) or known.sides(row) or row[:2] in (["u", "v"], ["i", "j"])
        )
        if is_alike and not is_familiar:
            return False
        is_paired = self.width > 1 and known.stem(row[0]) == known.stem(row[1])
        are_numbered = all("0" in shape for shape in shapes)
        if is_alike or not (
            is_familiar or ((is_paired or are_numbered) and len(self.table) > _FEW)
        ):
            raise self.unclear(index, "the first pair of names")
        return True

    def heads_numbers(self, index: int) -> bool:
        row = self.cells(index)
        if len(self.table.row(index)) < self.width:
            return len(row) == self.width and self.heads_labels(index)
        is_header = heads_numbers(self.table, index, row, self.reading)
        if is_header is None:
            odd = [cell for cell in compress(row, self.numeric) if not is_number(cell)]
            entry = "an edge" if self.width < 4 and all(map(is_integer, row[:2])) else "data"
            raise self.unclear(index, f"a row with the odd cell {odd[0][:30]!r}" if odd else entry)
        return is_header


def _refuse_repeats(table: Table, index: int) -> None:
    """Files that were joined repeat their header, which no column of numbers would show."""
    if not any(table.numeric) and table.lines[index] in table.lines[index + 1 :]:
        line = table.line_numbers[table.lines.index(table.lines[index], index + 1)]
        raise ValueError(f"line {line} repeats the header. Delete it.")


def find_header(
    table: Table, reading: Reading, expected: Sequence[str] = (), ids: Collection[str] = ()
) -> tuple[int, int | None, list[str]]:
    """The first row of data, the row of titles, and those. A further table is `expected` to have
    the titles and the `ids` of the first."""
    head = _Head(table, reading)
    wanted = {title.casefold() for title in expected if is_word(title)}
    for index in range(head.length if reading.header is not False else 0):
        row = head.cells(index)
        is_wanted = len(wanted) > 1 and wanted <= {cell.casefold() for cell in row}
        if is_wanted or (known.endpoints(row) and all(map(is_word, filter(None, row)))):
            if len(table.row(index)) < head.width and not head.heads_labels(index):
                raise ValueError(
                    f"the header on line {table.line_numbers[index]} names {len(table.row(index))} "
                    f"of {head.width} columns. Name the others too, such as 'index' or 'weight'."
                )
            if is_wanted or any(head.numeric) or not re.search(r"\d", row[0]):
                _refuse_repeats(table, index)
                return index + 1, index, row
        if not (
            head.is_title(index)
            or any(head.is_set_apart(index, i) for i in range(index, head.length))
        ):
            break
    if reading.header is not False and (found := head.words_header()):
        return found[1], found[0], head.cells(found[0])
    top = next((index for index in range(head.length) if not head.is_title(index)), 0)
    if reading.header is not None:
        is_header = reading.header
    elif any(head.numeric):
        is_header = head.heads_numbers(top)
    else:
        is_header = reading.format != "samples" and head.heads_names(top, ids)
    if is_header:
        _refuse_repeats(table, top)
        return top + 1, top, head.cells(top)
    remark = table.remark
    is_familiar = known.endpoints(remark) or known.places_of(known.CORNER, remark[:1])
    if reading.header is None and len(remark) == head.width and all(map(is_word, remark)):
        return top, None, remark if is_familiar or (table.separator and any(head.numeric)) else []
    return top, None, []
