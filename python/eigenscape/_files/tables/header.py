"""Where a table's body begins: each row above it must be unlike the columns below."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from itertools import compress, takewhile

from ..reading import Reading, Unclear
from . import titles as known
from .first_row import heads_numbers
from .spelling import is_integer, is_missing, is_number, is_word
from .table import Table

_HEAD = 100
"""Titles and headers are looked for in this many rows."""
_VALUE = re.compile(r"[<>(~$]*[-+.]?\d|#[A-Z]")
"""How a cell starts that is meant as a number, or is a spreadsheet's error."""
_FEW = 5
"""Fewer rows show no habit."""


def _shape(name: str) -> str:
    """What numbered names have in common, and single letters."""
    return "" if len(name) == 1 and name.isalpha() else re.sub(r"\d+", "0", name)


class _Head:
    def __init__(self, table: Table, reading: Reading) -> None:
        self.table, self.reading, self.row = table, reading, cache(table.row)
        self.numeric, self.width = table.numeric, len(table.numeric)
        self.indices = range(min(len(table), _HEAD))

    def cells(self, index: int) -> list[str]:
        """A row that lacks one cell may head all columns but the first."""
        row = self.row(index)
        return ["", *row] if len(row) == self.width - 1 else row

    def counts(self, row: Sequence[str]) -> tuple[int, int]:
        """Of numbers and of words, in the columns of numbers."""
        cells = [cell for cell in compress(row, self.numeric) if not is_missing(cell)]
        numbers = sum(map(is_number, cells))
        return numbers, len(cells) - numbers

    def is_set_apart(self, index: int, below: int | None = None) -> bool:
        """Whether an empty line parts a row from another, by default from the next full one."""
        if below is None:
            later = self.indices[index + 1 :]
            below = next((i for i in later if sum(map(bool, self.row(i))) >= self.width), index)
        at, last = self.table.line_numbers, min(below + 1, len(self.table) - 1)
        return bool(at[below] - at[index] > (below - index) * max(1, at[last] - at[below]))

    def recurs(self, index: int) -> bool:
        """Whether one of a row's first two names is among those below it."""
        row, table = self.row(index), self.table
        places = [j for j, is_numeric in enumerate(self.numeric) if not is_numeric][:2] or [0, 1]
        return any(
            other != row and any(other[j] == name for j in places if j < len(other))
            for name in {row[j] for j in places if j < len(row) and is_word(row[j])}
            for other in (
                table.row(i) for i, line in enumerate(table.lines) if name in line and i > index
            )
        )

    def unclear(self, index: int, other: str) -> Unclear:
        shown = " ".join(self.row(index)[:6])[:60]
        cause = f"line {self.table.line_numbers[index]} ({shown!r}) may be a header or {other}"
        return Unclear(cause, "--header", "--no-header")

    def is_title(self, index: int) -> bool:
        """A row that does not fill the table, and is no short row of it either."""
        row = self.row(index)
        numbers, words = self.counts(row)
        is_alone, is_pair = not any(row[1:]) and self.width > 1, not any(row[2:]) and self.width > 2
        if not any(map(is_word, row)) or (len(row) >= self.width and not (is_alone or is_pair)):
            return False
        is_apart = row[0].endswith(":") or self.is_set_apart(index)
        if len(row) >= self.width:
            return is_word(row[0]) and (is_apart or (words > 0 and (is_alone or self.width > 3)))
        if len(row) == self.width - 1 and self.reading.header and not is_apart:
            return False
        is_edge = (
            self.table.separator
            and len(row) == 2
            and " " not in "".join(row)
            and not any(self.numeric[:2])
        )
        return is_apart or words > 0 or not (numbers or is_edge or self.recurs(index))

    def heads_labels(self, index: int) -> bool:
        """R and pandas leave out the title of their row names."""
        names = [self.row(i)[0] for i in self.indices[index + 1 :]]
        if not names or len(set(names)) < len(names) or self.is_set_apart(index, index + 1):
            return False
        if self.table.is_quoted or self.reading.header or not self.numeric[0]:
            return self.table.is_quoted or self.width > 2
        is_running = any(names == [str(i + b) for i in range(len(names))] for b in (0, 1))
        if is_running and self.width == 3:
            raise self.lacks_titles(index)
        if self.width < 4 or is_running or set(names) <= set(self.row(index)):
            return self.width > 3
        are_ids = all(map(is_integer, names)) and not self.counts(self.cells(index))[0]
        if are_ids and not self.table.separator:
            raise self.unclear(index, "a title")
        return are_ids

    def lacks_titles(self, index: int) -> ValueError:
        return ValueError(
            f"line {self.table.line_numbers[index]} names {len(self.row(index))} of {self.width} "
            "columns. Name the others too, such as 'index' or 'weight', or start the line with #."
        )

    def familiar_header(self, expected: Sequence[str]) -> int | None:
        """The row of 'source,target' or of the titles that are expected, if no data precede it."""
        wanted = {known.subject(title) for title in expected if is_word(title)}
        for index in self.indices:
            row = self.cells(index)
            is_wanted = len(wanted) > 1 and wanted <= set(map(known.subject, row))
            is_stacked = row[-1] == "0" and known.sides(row[:-1])  # pandas' unnamed values.
            is_familiar = known.endpoints(row) and all(map(is_word, filter(None, row)))
            if is_wanted or is_familiar or is_stacked:
                if len(self.row(index)) < self.width and not self.heads_labels(index):
                    raise self.lacks_titles(index)
                # 'node1,node2' may also be an edge.
                is_edge = not is_wanted and re.search(r"\d", row[0]) and not self.counts(row)[1]
                return None if is_edge else index
            is_full = all(row[: self.width]) or self.counts(row)[0]
            is_note = is_word(row[0]) and (
                not is_full or self.is_set_apart(index, self.indices[-1])
            )
            if not self.is_title(index) and not (
                is_note and index < _FEW and not self.recurs(index)
            ):
                return None
        return None

    def names_columns(self, index: int) -> bool:
        """Whether a row has words above most columns of numbers, and no number."""
        row = self.cells(index)
        numbers, words = self.counts(row)
        if words:  # Beside other titles, 'Na' is sodium.
            words += sum(c.isalpha() and is_missing(c) for c in compress(row, self.numeric))
        if numbers or len(row) < self.width or 2 * words < max(1, sum(self.numeric) + bool(row[0])):
            return False
        return len(self.row(index)) >= self.width or self.heads_labels(index)

    def continues_header(self, index: int) -> bool:
        """Units, or another level of titles. A row that has values is data, however odd."""
        row, above = self.cells(index), self.cells(index - 1)
        cells = [cell for cell in compress(row, self.numeric) if cell]
        if not cells:  # Under several levels, pandas names its index in a row of its own.
            return index > 1 and above[0] == "" == self.cells(index - 2)[0]
        if any(map(_VALUE.match, cells)):
            titles, below = list(compress(above, self.numeric)), self.table.sample[-1]
            is_unlike = not any(map(is_integer, list(compress(below, self.numeric))[1:]))
            is_level = len(set(titles)) < len(titles) and (row[0] == above[0] == "" or is_unlike)
            return is_level and all(map(is_integer, cells[self.numeric[0] :]))
        is_nameless = row[0] == "" and not (self.numeric[0] and all(map(is_missing, cells)))
        if is_nameless or all(cell[0] + cell[-1] in ("()", "[]") for cell in cells):
            names = compress(row, [not is_numeric for is_numeric in self.numeric])
            return not any(names) or self.names_columns(index)
        are_many = len(set(filter(is_word, cells))) > (1 if all(self.numeric) else 2)
        return self.names_columns(index) and (are_many or not all(above[1 : self.width]))

    def rows_of_words(self) -> list[int]:
        """The rows of a header, if words stand above the numbers."""
        named: list[int] = []
        # Words above a first column of numbers are no data, whatever stands beside them.
        notes = list(takewhile(lambda i: self.numeric[0] and is_word(self.row(i)[0]), self.indices))
        paired = [i for i in notes[:-1] if self.counts(self.row(i))[0]]
        is_headed = paired and self.names_columns(notes[-1])
        for index in self.indices[paired[-1] + 1 if is_headed else 0 :]:
            if named and not self.is_set_apart(named[-1], index):
                if not self.continues_header(index):
                    break
                named.append(index)
            elif self.names_columns(index):
                named = [index]
            elif named or (self.counts(self.cells(index))[0] and not self.is_title(index)):
                break
        return named

    def doubt_words(self, index: int) -> None:
        row = self.cells(index)
        cells = list(compress(row, self.numeric))
        is_alike = row[0] and len(set(cells)) == 1 < len(cells)
        are_odd = row[0] and all(map(_VALUE.match, cells))
        # Several titles such as '24h' are usual.
        are_odd = are_odd and (len(cells) == 1 or not all(map(str.isalnum, "".join(cells).split())))
        is_narrow = self.width < 4 or (self.width == 4 and self.counts(row)[1] == 1)
        if is_alike or are_odd or (is_narrow and self.recurs(index)):
            raise self.unclear(index, "a row with words in place of numbers")

    def heads_names(self, index: int, ids: Collection[str]) -> bool:
        """Where no column holds numbers, a header's words are absent from the body."""
        row, is_last = self.row(index), index + 1 == len(self.table)
        if is_last or self.width == 1 or any(cell in ids for cell in row) or self.recurs(index):
            return is_last and self.width > 3
        if row[0] == "" or row == [str(j) for j in range(len(row))]:
            return True
        shapes = {_shape(cell) for below in self.table.sample for cell in below[:2]}
        is_alike = any(_shape(cell) in shapes for cell in row[:2])
        is_familiar = known.endpoints(row) or known.sides(row) or "".join(row[:2]) in ("uv", "ij")
        if is_alike and not (is_familiar and len(row[0]) == 1):
            return False
        is_paired = len(set(map(known.stem, row[:2]))) == 1
        if is_alike or not (is_familiar or (is_paired and len(self.table) > _FEW)):
            raise self.unclear(index, "the first pair of names")
        return True

    def heads_numbers(self, index: int) -> bool:
        row = self.cells(index)
        if len(self.row(index)) < self.width:
            return len(row) == self.width and self.heads_labels(index)
        is_header = heads_numbers(self.table, index, row, self.reading)
        if is_header is None or (is_header and self.width < 4 and self.recurs(index)):
            odd = [cell for cell in compress(row, self.numeric) if not is_number(cell)]
            entry = "an edge" if self.width < 4 and all(map(is_integer, row[:2])) else "data"
            raise self.unclear(index, f"a row with the odd cell {odd[0][:30]!r}" if odd else entry)
        return is_header


def find_header(
    table: Table, reading: Reading, expected: Sequence[str] = (), ids: Collection[str] = ()
) -> tuple[int, int | None, list[str]]:
    """The first row of data, the row of titles, and those. A further table is `expected` to have
    the titles and the `ids` of the first."""
    head, may_have = _Head(table, reading), reading.header is not False
    titled = head.familiar_header(expected) if may_have else None
    if titled is None and may_have and (named := head.rows_of_words()):
        titled = max(named, key=lambda index: len(set(filter(is_word, head.cells(index)))))
        if reading.header is None:
            head.doubt_words(titled)
        return named[-1] + 1, titled, head.cells(titled)
    if titled is None:
        top = next((index for index in head.indices if not head.is_title(index)), 0)
        if reading.header is None and any(head.numeric):
            is_header = head.heads_numbers(top)
        elif reading.header is None:
            is_header = reading.format != "samples" and head.heads_names(top, ids)
        else:
            is_header = reading.header
        if not is_header:
            return top, None, _titles_in_comment(table) if reading.header is None else []
        titled = top
    # Files that were joined repeat their header, which no column of numbers would show.
    if not any(head.numeric) and table.lines[titled] in table.lines[titled + 1 :]:
        line = table.line_numbers[table.lines.index(table.lines[titled], titled + 1)]
        raise ValueError(f"line {line} repeats the header. Delete it.")
    further = takewhile(head.continues_header, head.indices[titled + 1 : -1])
    return titled + 1 + len(list(further)), titled, head.cells(titled)


def _titles_in_comment(table: Table) -> list[str]:
    """NumPy and SNAP write their header as a comment. Between spaces, prose would fit too."""
    remark = table.remark
    if len(remark) != len(table.numeric) or not all(map(is_word, remark)):
        return []
    is_keyed = any(known.places_of(first, remark[:1]) for first in (known.CORNER, known.CHROMOSOME))
    is_familiar = is_keyed or known.endpoints(remark) or known.sides(remark)
    return remark if is_familiar or (table.separator and any(table.numeric)) else []
