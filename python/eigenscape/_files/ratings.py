"""Tables that list a row's id, a column's id and a value on each line."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._types import Array
from .formats import read_unless_table, suffix_of
from .matrix_file import MatrixFile, by, counted
from .read import layout_of, matrix_of, naming
from .reading import Reading
from .room import require_room
from .tables.layout import Layout
from .tables.lists import named
from .tables.spelling import whole_number
from .tables.values import values_in

Ids = tuple[str, ...]


class Vocabulary(NamedTuple):
    """The user's words for a matrix."""

    row_ids: Ids
    column_ids: Ids
    titles: tuple[str, ...] = ()
    """Of the table's columns for those ids and for the values, if it had a header."""


@dataclass(frozen=True, eq=False)
class Ratings:
    rows: Array
    """Each line's place among the row ids."""
    cols: Array
    values: Array
    """Empty in a table of pairs."""
    names: Vocabulary
    description: str
    notices: tuple[str, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.names.row_ids), len(self.names.column_ids)

    def places_in(self, known: Vocabulary) -> tuple[Array, Array]:
        """Each line's row and column among other ids, or −1."""
        return (
            _places(self.names.row_ids, known.row_ids)[self.rows],
            _places(self.names.column_ids, known.column_ids)[self.cols],
        )

    def with_shared_ids(self) -> "Ratings":
        """For a symmetric matrix, whose rows and columns are the same things."""
        ids = tuple(dict.fromkeys(self.names.row_ids + self.names.column_ids))
        names = Vocabulary(ids, ids, self.names.titles)
        rows, cols = self.places_in(names)
        return replace(self, rows=rows, cols=cols, names=names)


def _places(ids: Ids, known: Ids) -> Array:
    place = {name: i for i, name in enumerate(known)}
    for name, i in list(place.items()):
        # Whether '3.0' is spelled '3' depends on the other ids in its file.
        if not name.isdecimal() and (number := whole_number(name)) is not None:
            place.setdefault(str(number), i)
    return np.array([place.get(name, place.get(str(whole_number(name)), -1)) for name in ids], int)


def read_ratings(path: Path, reading: Reading, known: Vocabulary | None = None) -> Ratings:
    """`known` tells what a further table may look like."""
    with naming(path, reading.has_flags):
        found = read_unless_table(path, reading)
        if isinstance(found, MatrixFile):
            return _entries_of(found)
        expected = known.titles[: 2 if reading.purpose == "pairs" else 3] if known else ()
        ids = {*known.row_ids, *known.column_ids} if known else set()
        layout, reading = layout_of(found, suffix_of(path), reading, expected, ids)
        if layout.format == "dense":
            return _entries_of(matrix_of(layout, reading), has_names=True)
        return _listed(layout, reading)


def _entries_of(found: MatrixFile, has_names: bool = False) -> Ratings:
    job, remedy = f"a {by(found.matrix.shape)} completion", "Number its rows without gaps."
    require_room(1000 * sum(found.matrix.shape), job, remedy)
    if sp.issparse(found.matrix):
        entries = sp.coo_array(found.matrix)
        rows, cols, values = entries.row, entries.col, entries.data
    else:
        rows, cols = np.nonzero(~np.isnan(found.matrix))
        values = found.matrix[rows, cols]
    base = int(found._format == "matrix market")
    labels = (found.row_labels, found.column_labels) if has_names else (None, None)
    row_ids, column_ids = (
        names if names and len(set(names)) == n else tuple(map(str, range(base, base + n)))
        for names, n in zip(labels, found.matrix.shape, strict=True)
    )
    description = f"{found.description}; {len(values):,} observed"
    description += f"; ids count from {base}" * ((row_ids, column_ids) != labels)
    return Ratings(rows, cols, values, Vocabulary(row_ids, column_ids), description, found.notices)


def _listed(layout: Layout, reading: Reading) -> Ratings:
    if reading.purpose == "ratings" and not layout.values:
        raise ValueError("it has no values. Each line needs a row's id, a column's id and a value.")
    (rows, row_ids, notices), (cols, column_ids, more) = (named(reading, c) for c in layout.names)
    rows, cols, notices = rows[:, 0], cols[:, 0], layout.notices + notices + more
    values = values_in(layout.values, reading)[:, 0] if layout.values else np.empty(0)
    count = f"{counted(len(rows), 'value')} in {layout.values[0]}" if layout.values else None
    description = (
        f"{count or counted(len(rows), 'pair')}, of {counted(len(row_ids), 'row')} by "
        f"{layout.names[0]} and {counted(len(column_ids), 'column')} by {layout.names[1]}; "
        f"{layout.dialect}"
    )
    titles = tuple(column.title for column in (*layout.names, *layout.values) if layout.is_titled)
    return Ratings(
        rows, cols, values, Vocabulary(row_ids, column_ids, titles), description, notices
    )
