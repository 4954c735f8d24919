"""Whether a first row of numbers is a header, such as years, wavelengths or pandas' 0, 1, 2."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..._types import Array
from ..reading import Reading
from .spelling import is_integer, is_number, is_word, value_of
from .table import Table
from .titles import CORNER, places_of

_ROWS, _CELLS = 10, 200
"""It is compared with so many of the next rows and of the sample, in so many cells."""
_FAR = 3
"""Times the range of the other rows, past which it is none of them."""
_LONG_RUN = 8
"""So many numbers are in order by chance once in 20,000 rows."""


def _values(cells: Sequence[str]) -> Array:
    values = (
        value_of(c, "point") or value_of(c, "comma") if is_number(c) else np.nan for c in cells
    )
    return np.array([(value or 0).real for value in values], float)


def _in_order(X: Array) -> Array:
    steps = np.diff(X)
    return np.asarray((steps > 0).all(axis=-1) | (steps < 0).all(axis=-1))


def _is_even(x: Array) -> bool:
    return bool(_in_order(x)) and np.allclose(np.diff(x), x[1] - x[0], 1e-3, 0)


class _FirstRow:
    def __init__(self, table: Table, index: int, row: list[str], reading: Reading) -> None:
        self.table, self.index, self.row, self.reading = table, index, row, reading
        self.height, numeric = len(table) - index, table.numeric
        self.cells = [cell for cell in compress(row, numeric) if is_number(cell)][:_CELLS]
        self.words = [cell for cell in compress(row, numeric) if is_word(cell)]
        self.x = _values(self.cells)
        self.are_integers = all(is_integer(c) and not re.match(r"0\d", c) for c in self.cells)
        self.counts = len(self.x) > 0 and self.are_integers and bool((np.diff(self.x) == 1).all())
        self.is_series = len(self.x) > 2 and bool(_in_order(self.x))
        self.is_corner = bool(row[0] and places_of(CORNER, row[:1]))
        below = [table.row(i) for i in range(index + 1, min(len(table), index + 1 + _ROWS))]
        below += table.sample[:_ROWS] * (len(table) > 2 * _ROWS)
        self.below = [list(compress(r, numeric))[:_CELLS] for r in below if len(r) >= len(numeric)]

    def is_header(self) -> bool | None:
        row, has_labels = self.row, not self.table.numeric[0]
        if not self.below or (row[0] and not self.cells and not self.words):
            return False
        if row[0] == "" or self.words:
            are_titles = self.words or self.are_integers or _in_order(self.x)
            return bool(has_labels and row[0] == "" and are_titles) or self._heads_labels() or None
        if not all(self.table.numeric) and row == [str(j) for j in range(len(row))]:
            return True
        if self.reading.purpose == "pairs" and not self.counts:
            return False
        if has_labels and self.is_corner:
            return self.is_series or None
        is_list = self.reading.format not in ("dense", "samples")
        if (self.is_series and self._names_no_row()) or (is_list and self._gives_sizes()):
            return None
        if self.reading.length in (self.height, self.height - 1) and (
            self.is_series or self.counts
        ):
            return self.height != self.reading.length
        return len(self.cells) == len(self.below[0]) and self._stands_out()

    def _heads_labels(self) -> bool:
        """With a word or a gap where the column below has numbers."""
        labels = [below[0] for below in self.table.sample]
        is_sorted = self.is_series and bool(_in_order(_values(labels))) and len(labels) > 2
        is_index = all(map(is_integer, labels)) and (self.is_series or _in_order(_values(labels)))
        are_labels = len(set(labels)) == len(labels) and (
            is_sorted or is_index or set(labels) <= set(self.row)
        )
        is_unlike = self.are_integers and not any(is_integer(c) for r in self.below for c in r[1:])
        return bool(
            self.is_corner
            or (self.row[0] == "" and is_unlike and len(self.x) > 1)
            or (self.counts and (len(self.x) > 2 or self.x[0] == 0))
            or len(self.words) >= max(2, len(self.x))
            or (self.row[0] == "" and are_labels and len(set(self.row)) == len(self.row))
        )

    def _stands_out(self) -> bool | None:
        """In spelling, size or order."""
        x, X, cells = self.x, np.array(list(map(_values, self.below))), self.cells
        is_seen = ~np.isnan(X)
        seen, spelled = X[is_seen], np.array(self.below)[is_seen].tolist()
        if len(seen) == 0:
            return False
        bare = float(np.mean(list(map(is_integer, spelled))))
        is_symmetric = self.height == len(x) and np.array_equal(x[1:][:_ROWS], X[:_ROWS, 0])
        if self.counts and x[0] == 0 and all(self.table.numeric):
            return self._numbers_columns(X, bare, is_symmetric)

        # NumPy writes all of an array alike, so its first row needs more to stand out.
        is_array = all("e+" in cell or "e-" in cell for cell in cells + spelled)
        is_distinct = len(set(cells)) == len(x) > 1
        is_bare = self.are_integers and is_distinct and bare < (0.5 if len(x) > 2 else 0.1)
        is_pointed = bare == 1 and len(seen) >= _ROWS and not any(map(is_integer, cells))
        is_even = (
            len(x) > (3 if is_array or any(map(is_integer, cells)) else 2)
            and _is_even(x)
            and not _is_even(X[0])
        )
        if self.reading.is_square and self.height == len(x):
            return None if is_bare and is_even else False
        in_order = is_distinct and bool(_in_order(x))
        margin = _FAR * max(np.ptp(seen), self.are_integers)
        is_far = (
            len(seen) >= _ROWS and not seen.min() - margin <= np.median(x) <= seen.max() + margin
        )
        are_codes = (
            self.are_integers and is_distinct and len(set(map(len, cells))) == 1 < len(x) - 1
        )
        are_years = self.are_integers and abs(x - 2000).max() < 200 < np.median(abs(seen - 2000))
        is_run = in_order and len(x) >= _LONG_RUN and not is_array and not _in_order(X).any()
        is_outside = (x < seen.min()) | (x > seen.max())
        # Doses and hours rise in growing steps.
        is_run |= (
            len(x) > 4
            and x[1] > x[0]
            and bool((np.diff(x, 2) >= 0).all())
            and not (is_array or _in_order(X).mean() > 0.25)
        )
        is_doubtful = (
            (in_order and (is_bare or is_far or are_years or is_pointed))
            or (in_order and len(x) > 2 and len(seen) >= 2 * _ROWS and is_outside.mean() > 0.5)
            or (is_bare and len(x) > 3)
            or (is_far and are_codes)
            or ((is_even or is_run) and not is_symmetric)
            or (all("%" in cell for cell in cells) and "%" not in "".join(spelled))
        )
        return None if is_doubtful else False

    def _numbers_columns(self, X: Array, bare: float, is_symmetric: bool) -> bool | None:
        """0, 1, 2 is also the likeliest first edge of a graph, and a row of distances."""
        width, reading, separator = len(self.x), self.reading, self.table.separator
        are_ids = all(cell.isdecimal() for row in self.below for cell in row[:2])
        is_square = (
            width == 3 and not reading.format and self.height == 4 and np.array_equal(X, X.T)
        )
        is_grid = reading.format in ("dense", "samples") or is_square or not are_ids
        if 1 < width < 4 and not is_grid:
            if not any(is_integer(row[-1]) for row in self.below):
                return separator is not None or None
            return separator is not None and self._heads_list(X)
        if bare < 0.1:
            return True
        if reading.is_square and self.height in (width, width + 1):
            return self.height > width
        is_pattern = (np.diff(X) == 1).all() or (width > 2 and (X[0, 1:] == self.x[:-1]).all())
        if is_symmetric or width == 1 or is_pattern:
            return False
        is_outside = (self.x < np.nanmin(X)) | (self.x > np.nanmax(X))
        return bool(width >= _LONG_RUN or (len(X) > 4 and is_outside.mean() > 0.5)) or None

    def _heads_list(self, X: Array) -> bool | None:
        """An edge 0–1 has ends that recur, and stands before those of the same nodes."""
        text = "\n".join(self.table.lines[self.index + 1 :])
        again, zero_first, zero_second, one = (
            bool(re.search(rf"(?m)^{start}(?:\D|$)", text))
            for start in (r"0[^\w\n]+1", "0", r"\d+[^\w\n]+0", r"(?:\d+[^\w\n]+)?1")
        )
        is_graph = self.reading.purpose not in ("ratings", "pairs")
        has_zero = zero_first or (zero_second and is_graph)
        # Without weights, an edge that is listed again changes nothing.
        if (not (has_zero or one) and len(X) >= _ROWS) or (again and is_graph and len(self.x) == 2):
            return True
        is_path = X[:2, :2].tolist() == [[1, 2], [2, 3]][: len(X)]
        goes_on = has_zero and (X[0, :2].min() <= 1 or X[0, :2].tolist() == [2, 3])
        is_odd_weight = len(self.x) == 3 and len(X) > 5 and (X[:, 2] > 10).all()
        return False if (is_path or goes_on) and not (again or is_odd_weight) else None

    def _names_no_row(self) -> bool:
        """Whether its first cell is a plain word above names such as s1 and s2."""
        shapes = {re.sub(r"\d+", "0", below[0]) for below in self.table.sample}
        are_numbered = not self.table.numeric[0] and len(shapes) == 1 and self.height > 3
        return are_numbered and not re.search(r"\d", self.row[0])

    def _gives_sizes(self) -> bool:
        """Such as 'rows columns entries' above a list."""
        if not (self.are_integers and len(self.x) == len(self.row) in (2, 3) and self.height > 3):
            return False
        ids = _values([cell for row in self.below for cell in row[:2]])
        fit = ids.max() <= self.x[:-1].max() and (ids % 1 == 0).all()
        return bool(fit and self.x[-1] == self.height - 1)


def heads_numbers(table: Table, index: int, row: list[str], reading: Reading) -> bool | None:
    """None if it may be either."""
    with np.errstate(all="ignore"):
        return _FirstRow(table, index, row, reading).is_header()
