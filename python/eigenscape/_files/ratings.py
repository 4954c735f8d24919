"""Tables that list a row's id, a column's id and a value on each line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._types import Array
from .edge_columns import ROW_NUMBER, first_data_row, titles_above
from .formats import read_unless_table
from .matrix_file import MatrixFile, by, counted
from .names import lookalikes, numbered_names, whole_number
from .read import naming
from .reading import Reading
from .room import require_room
from .table import ASK_HEADER, Table, counts_columns, is_number

Ids = tuple[str, ...]
_OTHER_LAYOUTS = (
    " If the values are in another column, pass --columns."
    " Save a grid with holes as .npy, with NaN in each."
)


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


def read_ratings(
    path: Path,
    columns: Sequence[str] | None,
    header: bool | None,
    key: str | None = None,
    known: Vocabulary | None = None,
    has_values: bool = True,
) -> Ratings:
    """`columns` are titles, or numbers from 1. `known` tells what a further table may look like."""
    with naming(path):
        found = read_unless_table(path, Reading(key=key))
        if isinstance(found, MatrixFile):
            return _entries_of(found)
        # MovieLens' larger sets.
        is_doubled = re.match(rb"[^\s,;]+::[^\s,;]+\s", found)
        table = Table.parse(found.replace(b"::", b"\t") if is_doubled else found)
        return _read_table(table, 2 + has_values, columns, header, known)


def _entries_of(found: MatrixFile) -> Ratings:
    job, remedy = f"a {by(found.matrix.shape)} completion", "Number its rows without gaps."
    require_room(1000 * sum(found.matrix.shape), job, remedy)
    if sp.issparse(found.matrix):
        entries = sp.coo_array(found.matrix)
        rows, cols, values = entries.row, entries.col, entries.data
    else:
        rows, cols = np.nonzero(~np.isnan(found.matrix))
        values = found.matrix[rows, cols]
    base = int(found._format == "matrix market")
    row_ids, column_ids = (tuple(map(str, range(base, base + n))) for n in found.matrix.shape)
    description = f"{found.description}; {len(values):,} observed; ids count from {base}"
    return Ratings(rows, cols, values, Vocabulary(row_ids, column_ids), description, found.notices)


def _find_titles(row: list[str], titles: Sequence[str]) -> list[int] | None:
    cells = row if set(titles) <= set(row) else [cell.casefold() for cell in row]
    wanted = titles if cells is row else [title.casefold() for title in titles]
    places = [cells.index(title) for title in wanted if title in cells]
    return places if titles and len(set(places)) == len(titles) else None


def _header(
    table: Table, header: bool | None, names: list[Sequence[str]], known: Vocabulary | None
) -> tuple[int, list[str]]:
    """The first row of data, and the titles above it."""
    for index, row in enumerate(table.head() if header is not False else ()):
        if any(_find_titles(row, titles) for titles in names):
            return index + 1, titles_above(table, index + 1) or row
    first = first_data_row(table) if header is None else table.title_rows() + header
    if header is None and known and len(table) > first + 1:
        is_headed = first > 0 and titles_above(table, first)
        cells, ids = table.row(first), {*known.row_ids, *known.column_ids}
        first += not is_headed and not any(is_number(cell) or cell in ids for cell in cells)
    return first, titles_above(table, first) if first > 0 and header is not False else []


def _chosen(columns: Sequence[str], titles: list[str], width: int) -> list[int] | None:
    if all(map(str.isdecimal, columns)):
        places = [int(column) - 1 for column in columns]
        return places if all(0 <= place < width for place in places) else None
    return _find_titles(titles, columns)


def _values(body: Table, place: int, is_chosen: bool) -> Array:
    try:
        return body.numbers([place])[:, 0]
    except ValueError as error:
        hint = "" if is_chosen else _OTHER_LAYOUTS
        raise ValueError(f"{error}{hint}") from None


def _check_nothing_is_skipped(
    table: Table, first: int, places: list[int], ids: tuple[Ids, Ids]
) -> None:
    """A first line of data whose value is no number looks like a header."""
    for index in range(first):
        row = table.row(index)
        row_id, column_id, value = (row[j] if j < len(row) else "" for j in places)
        if (row_id in ids[0] or column_id in ids[1]) and column_id and not is_number(value):
            raise ValueError(
                f"line {table.line_numbers[index]} has ids from the table, but its value "
                f"{value[:30]!r} is not a number. Correct it, or pass --header if it is the header."
            )


def _read_table(
    table: Table,
    count: int,
    columns: Sequence[str] | None,
    header: bool | None,
    known: Vocabulary | None,
) -> Ratings:
    columns, expected = (columns or ())[:count], known.titles[:count] if known else ()
    words = [titles for titles in (columns, expected) if not all(map(is_number, titles))]
    first, titles = _header(table, header, words, known)
    width = max(table.width, len(titles))
    if width < count:
        needed = "a row's id and a column's id" + " and a value" * (count - 2)
        raise ValueError(f"it has {counted(width, 'column')}. Each line needs {needed}.")
    places = _find_titles(titles, expected) or _chosen(columns, titles, width)
    if not places and (ids := _find_titles(titles, expected[:2])):
        others = [j for j in range(width) if j not in ids and not ROW_NUMBER.fullmatch(titles[j])]
        places = [*ids, others[0]] if others else None
    if columns and not places and not (known and width == count):
        has = f"are {', '.join(repr(title[:30]) for title in titles[:20])}" if titles else ""
        raise ValueError(
            f"it lacks the columns {', '.join(map(repr, columns))}. Its columns "
            f"{has or 'have no titles'}; give titles, or numbers from 1 to {width}."
        )
    skipped = int(width > count and bool(titles) and bool(ROW_NUMBER.fullmatch(titles[0])))
    places = places or list(range(skipped, skipped + count))
    body = table.below(first, bool(titles), max(places) + 1)

    (rows, row_ids), (cols, column_ids) = (numbered_names(body, [j], "id") for j in places[:2])
    values = _values(body, places[2], bool(columns)) if count > 2 else np.empty(0)
    if header is None and count > 2:
        _check_nothing_is_skipped(table, first, places, (row_ids, column_ids))
    notices = body.notices + lookalikes(row_ids, "id") + lookalikes(column_ids, "id")
    if header is None and not titles and counts_columns(body.row(0)) and body.separator:
        if rows[0] not in rows[1:] and not known:
            raise ValueError(f"line {body.line_numbers[0]} may be a header. {ASK_HEADER}")
        notices += (f"line {body.line_numbers[0]} is taken as data; pass --header if it is none",)
    if not (columns or known) and (unused := width - count - skipped):
        names_left = ", ".join(repr(title[:30]) for title in titles[count + skipped :][:5])
        listed = f" ({names_left})" if names_left else ""
        notices += (f"left out {counted(unused, 'more column')}{listed}; --columns picks others",)
    used = [repr(titles[j][:30]) if titles else f"column {j + 1}" for j in places]
    description = (
        f"{counted(len(rows), 'value' if count > 2 else 'pair')}"
        + (f" in {used[2]}" if count > 2 else "")
        + f", of {counted(len(row_ids), 'row')} by {used[0]}"
        + f" and {counted(len(column_ids), 'column')} by {used[1]}; {table.dialect}"
    )
    names = Vocabulary(row_ids, column_ids, tuple(titles[j] for j in places if titles))
    return Ratings(rows[:, 0], cols[:, 0], values, names, description, notices)
