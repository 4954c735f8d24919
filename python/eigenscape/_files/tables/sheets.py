"""Titled columns whose roles their reader decides: of a text table, or of a pandas frame."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from ..._ids import Pairs, as_floats, as_pairs, distinct, is_absent, objects
from ..._types import Array
from ..foreign import refuse_foreign
from ..matrix_file import counted
from ..reading import Reading
from ..text import decoded
from .columns import columns_of
from .dialects import plain_table
from .header import find_header
from .lists import named
from .table import Table
from .titles import ROW_NUMBER
from .values import values_in

_HEAD = 20
"""A familiar header is looked for in so many rows."""


class Sheet(Protocol):
    titles: list[str]
    notices: list[str]

    def pairs(self, one: int, other: int) -> Pairs: ...

    def numbers(self, places: Sequence[int], may_lack: bool = False) -> Array:
        """With `may_lack`, a missing cell is NaN."""

    def words(self, place: int) -> tuple[list[str], Array]:
        """The distinct cells, and each row's place among them."""

    def where(self, place: int, row: int) -> str: ...


class TextSheet:
    def __init__(
        self,
        contents: bytes,
        suffix: str,
        reading: Reading,
        is_header: Callable[[list[str]], object],
    ) -> None:
        refuse_foreign(contents, suffix)
        text, notices = decoded(contents, reading.encoding)
        text, self.reading = plain_table(text, suffix, reading)
        table = Table.parse(text, self.reading)
        first, titles = self._header_of(table, is_header)
        self.columns = columns_of(table.below(first), titles, self.reading)
        self.titles = [column.title for column in self.columns]
        self.dialect, self.notices = table.dialect, [*notices, *table.notices]
        if (skipped := first - bool(titles)) > 0:
            self.notices.append(f"skipped {counted(skipped, 'title line')}")

    def _header_of(
        self, table: Table, is_header: Callable[[list[str]], object]
    ) -> tuple[int, list[str]]:
        """The first row of data, and the titles."""
        wanted = {title.casefold() for title in self.reading.columns or ()}
        for index in range(min(len(table), _HEAD) if self.reading.header is not False else 0):
            row = table.row(index)
            is_wanted = wanted <= set(map(str.casefold, row)) and any(
                map(str.isalpha, "".join(wanted))
            )
            if is_wanted or is_header(row):
                if (line := table.lines[index]) in table.lines[index + 1 :]:
                    again = table.line_numbers[table.lines.index(line, index + 1)]
                    raise ValueError(f"line {again} repeats the header. Delete it.")
                # R and pandas leave out the title of their row names.
                return index + 1, [""] * (len(row) + 1 == len(table.numeric)) + row
        if self.reading.header is not False and is_header(table.remark):
            return 0, table.remark
        # Wider rows of words need their columns chosen, header or not.
        is_wide = len(table.numeric) > 2 and not any(table.numeric) and not wanted
        reading = replace(self.reading, header=True) if is_wide else self.reading
        first, _, titles = find_header(table, reading)
        return first, titles

    def used_places(self) -> list[int]:
        """Without a first column that only numbers the rows."""
        first = self.columns[0]
        is_index = any(self.titles) and ROW_NUMBER.fullmatch(first.title) and first.is_distinct
        return list(range(bool(is_index), len(self.columns)))

    def pairs(self, one: int, other: int) -> Pairs:
        ends = self.columns[one], self.columns[other]
        places, names, notices = named(self.reading, *ends)
        self.notices += notices
        first, second = np.ascontiguousarray(places.T, np.int64)
        are_numbers = all(column.integers is not None for column in ends)
        return Pairs(first, second, objects(map(int, names) if are_numbers else names))

    def numbers(self, places: Sequence[int], may_lack: bool = False) -> Array:
        return values_in([self.columns[j] for j in places], self.reading, may_lack)

    def words(self, place: int) -> tuple[list[str], Array]:
        return self.columns[place].words

    def where(self, place: int, row: int) -> str:
        return self.columns[place].where(row)


class FrameSheet:
    def __init__(self, frame: Any) -> None:
        self.frame, self.titles = frame, list(map(str, frame.columns))
        self.notices: list[str] = []

    def pairs(self, one: int, other: int) -> Pairs:
        roles = self.titles[one], self.titles[other]
        return as_pairs(self.frame.iloc[:, one], self.frame.iloc[:, other], roles)

    def numbers(self, places: Sequence[int], may_lack: bool = False) -> Array:
        return np.column_stack([as_floats(self.frame.iloc[:, j], self.titles[j]) for j in places])

    def words(self, place: int) -> tuple[list[str], Array]:
        return words_of(self.frame.iloc[:, place])

    def where(self, place: int, row: int) -> str:
        return f"{self.titles[place]}[{row}]: {str(self.frame.iloc[row, place])!r}"


def words_of(values: Any) -> tuple[list[str], Array]:
    entries, places = distinct(values)
    # A gap turns whole numbers into floats.
    return [
        "" if is_absent(e) else f"{e:.17g}" if isinstance(e, float) else str(e) for e in entries
    ], places
