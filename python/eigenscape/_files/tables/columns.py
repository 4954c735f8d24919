"""The whole columns of a table's body, as numbers or as names."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from typing import Literal

import numpy as np

from ..._types import Array
from ..reading import Decimal, Reading
from .spelling import (
    is_integer,
    is_missing,
    is_number,
    is_plain,
    is_quantity,
    value_of,
    whole_number,
)
from .table import Table
from .titles import ROW_NUMBER, places_of

_COMMA_AS_POINT = str.maketrans(",._", ".??")
_EXACT = 2.0**53
_LEVELS = 5
"""Fewer values such as '24h' are the names of groups."""
_TIMES = (
    (3e8, 4e9),
    (3e11, 4e12),
    (3e14, 4e15),
    (3e17, 4e18),
    (1.9e13, 2.11e13),
    (19000101, 21001231),
    (1900, 2100),
)
"""Unix times from 1980 on, in seconds to nanoseconds; times and dates as digits; and years."""


class Column:
    def __init__(
        self, body: Table, place: int, title: str, cells: Array, is_index: bool, decimal: Decimal
    ) -> None:
        self.body, self.place, self.title, self.is_index = body, place, title, is_index
        self.plain = cells if cells.dtype == float else None
        """The values, if every cell is a plain number, or missing and thus NaN."""
        self.decimal = decimal
        """That of the plain numbers."""
        self._cells = cells
        self._shared: dict[int, tuple[Array, tuple[str, ...]]] = {}

    def __str__(self) -> str:
        return repr(self.title[:30]) if self.title else self.name

    @property
    def name(self) -> str:
        return self.title or f"column {self.place + 1}"

    def is_titled(self, *patterns: re.Pattern[str]) -> bool:
        return bool(self.title) and any(places_of(pattern, [self.title]) for pattern in patterns)

    def _sampled(self) -> list[str]:
        return [row[self.place] if self.place < len(row) else "" for row in self.body.sample]

    @cached_property
    def words(self) -> tuple[list[str], Array]:
        """The distinct cells as they are written, and each row's place among them."""
        cells = self._cells if self.plain is None else self.body.words([self.place])[:, 0]
        distinct: dict[str, int] = {}
        place = {c: distinct.setdefault(c.strip(), len(distinct)) for c in dict.fromkeys(cells)}
        return list(distinct), np.fromiter(map(place.__getitem__, cells), np.intp, len(cells))

    @cached_property
    def spelled(self) -> list[str]:
        """The distinct cells that are neither plain numbers nor missing."""
        words = self.words[0] if self.plain is None else ()
        return [word for word in words if not (is_plain(word) or is_missing(word))]

    @cached_property
    def kind(self) -> Literal["numbers", "text", "empty"]:
        """By its distinct cells, so that a frequent 'ND' does not turn numbers into labels."""
        if self.plain is not None:
            return "empty" if np.isnan(self.plain).all() else "numbers"
        filled = len(self.words[0]) - sum(map(is_missing, self.words[0]))
        others = [word for word in self.spelled if not is_number(word)]
        quantities = sum(map(is_quantity, others))
        if quantities < min(_LEVELS, len(self.body) / 2) or (self.place == 0 and self.is_distinct):
            quantities = 0
        if not filled:
            return "empty"
        words = len(others) - quantities
        measured = sum("." in w and is_plain(w) for w in self.words[0]) if self.place else 0
        is_even = 2 * words == filled == len(self.spelled)  # Such as '100%' beside 'enriched'.
        is_numeric = (2 * words <= filled and not is_even) or 4 * measured >= filled
        return "numbers" if is_numeric else "text"

    @cached_property
    def integers(self) -> Array | None:
        """If the cells are whole numbers, and no codes such as '007'."""
        values, sampled = self.plain, self._sampled()
        if None in map(whole_number, sampled) or (values is not None and self.has_fractions):
            return None
        if values is not None and abs(values).max() < _EXACT and not self.body.has_leading_zeros:
            return values.astype(np.int64)
        numbers = list(map(whole_number, self.words[0]))
        return None if None in numbers else np.array(numbers)[self.words[1]]

    @cached_property
    def names(self) -> tuple[list[str], Array]:
        """As `words`, but whole numbers are in order, and spelled one way."""
        if self.integers is None:
            return self.words
        distinct, places = _numbered(self.integers)
        return list(map(str, distinct.tolist())), places

    @property
    def is_distinct(self) -> bool:
        sampled = self._sampled()
        return len(set(sampled)) == len(sampled) and len(self.names[0]) == len(self.body)

    @property
    def has_holes(self) -> bool:
        if self.plain is not None:
            return bool(np.isnan(self.plain).any())
        return any(map(is_missing, self.words[0]))

    @cached_property
    def sequence(self) -> Array:
        """Rough values, which tell its role before the decimal mark is known; NaN for text."""
        if self.plain is not None or self.kind != "numbers":
            return np.full(2, np.nan) if self.plain is None else self.plain
        values = (
            value if (value := value_of(word, "point")) is not None else value_of(word, "comma")
            for word in self.words[0]
        )
        rough = [np.nan if v is None else 0.5 if v.imag else v.real for v in values]
        return np.array(rough)[self.words[1]]

    @cached_property
    def has_fractions(self) -> bool:
        return bool((np.floor(self.sequence) < self.sequence).any())

    @property
    def is_bare(self) -> bool:
        """Whether its numbers are written as integers."""
        return all(map(is_integer, self._sampled()))

    @property
    def is_code(self) -> bool:
        """Whether it looks like '007', or like the wells '1E2' of a plate."""
        cells = "\n".join(self._sampled())
        return bool(
            re.search(r"(?m)^0\d+$", cells) or re.fullmatch(r"(?:\d+E\d+\n)+", f"{cells}\n")
        )

    @property
    def rises(self) -> bool:
        return bool((self.sequence[1:] > self.sequence[:-1]).all())

    @property
    def counts_rows(self) -> bool:
        """Whether it is 0, 1, 2, … or 1, 2, 3, …"""
        first, last = self.sequence[[0, -1]]
        return (
            first in (0, 1)
            and last == first + len(self.body) - 1
            and self.rises
            and not self.has_fractions
        )

    def may_be_times(self, years_too: bool = True) -> bool:
        x = self.sequence[:: 1 + len(self.body) // 1000]
        spans = _TIMES if years_too and self.is_bare else _TIMES[:-2]
        shares = (((first <= x) & (x <= last)).mean() for first, last in spans)
        # Unknown times are often 0 or −1, while other numbers would lie on both sides.
        return any(share > 0.6 and share + (x <= 0).mean() > 0.95 for share in shares)

    def shared_with(self, other: "Column") -> tuple[Array, tuple[str, ...]]:
        """Each line's two places among the sorted names of both columns, and those."""
        if other.place not in self._shared:
            if self.integers is not None and other.integers is not None:
                distinct, places = _numbered(np.concatenate([self.integers, other.integers]))
                pairs, names = places.reshape(2, -1).T, list(map(str, distinct.tolist()))
            else:
                names = sorted({*self.words[0], *other.words[0]})
                place = {name: i for i, name in enumerate(names)}
                pairs = np.column_stack(
                    [np.array([place[w] for w in c.words[0]])[c.words[1]] for c in (self, other)]
                )
            self._shared[other.place] = pairs, tuple(names)
        return self._shared[other.place]

    def where(self, cell: str | int) -> str:
        """Of a row, or of the first row that holds this word."""
        if isinstance(cell, str):
            cell = int(np.argmax(self.words[1] == self.words[0].index(cell)))
        word = self.body.row(cell)[self.place]
        return f"line {self.body.line_numbers[cell]}, column {self.place + 1}: {word[:40]!r}"


def _numbered(integers: Array) -> tuple[Array, Array]:
    """As numpy.unique with its inverse, without a sort where the numbers lie close."""
    low, high = int(integers.min()), int(integers.max())
    if integers.dtype != np.int64 or high - low > 4 * len(integers):
        distinct, places = np.unique(integers, return_inverse=True)
        return distinct, places
    is_used = np.bincount(integers - low) > 0
    return low + np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[integers - low]


def _with_point(cell: str) -> float:
    return np.nan if is_missing(cell.strip()) else float(cell.replace("_", "?"))


def _with_comma(cell: str) -> float:
    return np.nan if is_missing(cell.strip()) else float(cell.translate(_COMMA_AS_POINT))


def columns_of(body: Table, titles: Sequence[str], reading: Reading) -> list[Column]:
    """Those that look plain in the sample are read at NumPy's speed, unless a cell is not."""
    width = body.width(len("\0".join(titles).rstrip("\0").split("\0")))
    marked = (cell for row in body.sample for cell in row if "," in cell or cell.count(".") > 1)
    is_comma = any(is_number(cell) and value_of(cell, "point") is None for cell in marked)
    decimal = reading.decimal or ("comma" if is_comma else "point")
    marks = _COMMA_AS_POINT if decimal == "comma" else {}
    plain = [
        j
        for j, cells in enumerate(list(zip(*body.sample, strict=True))[:width])
        if all(is_plain(cell.translate(marks)) or is_missing(cell) for cell in set(cells))
    ]
    converters = [_with_comma] if decimal == "comma" else [None, _with_point]
    loaded: dict[int, Array] = {}
    for converter in converters if plain else ():
        if (values := body.numbers(plain, converter)) is not None:
            loaded = dict(zip(plain, values.T, strict=True))
            break
    if others := [j for j in range(width) if j not in loaded]:
        loaded |= zip(others, body.words(others).T, strict=True)
    levels = len(list(takewhile(ROW_NUMBER.fullmatch, titles[: width - 1])))
    if levels == 2 == width - 1:
        levels = 0  # A stacked matrix, whose two levels are its ids.
    titles = [*titles, *[""] * width]
    return [Column(body, j, titles[j], loaded[j], j < levels, decimal) for j in range(width)]
