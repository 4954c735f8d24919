"""The one step that decides a table's title, header and format, and each column's role."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ..matrix_file import counted, listed
from ..reading import Format, Reading
from .columns import Column, columns_of
from .grid_roles import grid_roles, labels_a_square
from .header import find_header
from .list_format import is_list, kind_of_list
from .list_roles import ends_of, value_of_list
from .table import Table
from .titles import find_columns, names_positions, subject


@dataclass(frozen=True)
class Layout:
    format: Format
    names: list[Column]
    """A grid's labels, or the two ids on each line of a list."""
    values: list[Column]
    notices: tuple[str, ...]
    is_titled: bool
    is_declared: bool
    """Whether a flag or the header names the format."""
    dialect: str


def _chosen(
    columns: list[Column], reading: Reading, expected: Sequence[str], is_further: bool
) -> list[Column]:
    """Those of a list that have the first table's titles, or that the user names."""
    by_title = {subject(column.title): column for column in columns}
    by_title |= {column.title.casefold(): column for column in columns}
    found = [by_title.get(title.casefold()) or by_title.get(subject(title)) for title in expected]
    if found and None not in found[:2] and found[0] is not found[1]:
        return [column for column in found if column]
    wanted = reading.columns or ()
    # Numbers are places even where the titles are numbers too.
    are_places = all(word.isdecimal() and int(word[:9]) <= len(columns) for word in wanted)
    titles = [] if are_places else [column.title for column in columns]
    try:
        return [columns[j] for j in find_columns(wanted, titles, len(columns))]
    except ValueError:
        if is_further and len(columns) == len(wanted):
            return []
        raise


def lay_out(
    table: Table, reading: Reading, expected: Sequence[str] = (), ids: Collection[str] = ()
) -> Layout:
    """A further table of ratings is `expected` to have the titles and the `ids` of the first."""
    first, titled, titles = find_header(table, reading, expected or reading.columns or (), ids)
    columns = columns_of(table.below(first), titles, reading)
    notices = table.notices
    if skipped := first - (titled is not None):
        notices += (f"skipped {counted(skipped, 'title line')}",)
    if titled is not None:
        notices += (f"line {table.line_numbers[titled]} is the header",)

    format = reading.format
    if format is None and names_positions(titles) and not labels_a_square(columns):
        format = "triplets"
    is_declared, chosen = format is not None, _chosen(columns, reading, expected, bool(ids))
    if reading.purpose == "pairs" or (reading.purpose == "ratings" and len(chosen) in (2, 3)):
        format = format or "bipartite"
    if format is None and (labels_a_square(columns) or not is_list(chosen or columns, reading)):
        format = "dense"
        # What passed for a first edge may yet be the header of a matrix.
        as_dense = replace(reading, format="dense")
        if not titles and len(columns) < 4 and find_header(table, as_dense)[2]:
            return lay_out(table, as_dense, expected, ids)

    if format in ("dense", "samples") and reading.purpose != "pairs":
        names, values = grid_roles(columns, reading)
        if reading.purpose == "ratings" and not names and (lost := table.bare_rows(first)):
            raise ValueError(
                f"line {lost[0]} is empty, and the rows have no names: it may count as a row or "
                "not. Name the rows in a first column, or delete the line."
            )
    else:
        if len(chosen) not in (0, 2, 3):
            raise ValueError("a list has two ids and perhaps a value. Choose 2 or 3 --columns.")
        needs_value = reading.purpose == "ratings" or format == "triplets"
        names, values = chosen[:2] or ends_of(columns, needs_value), chosen[2:]
        if reading.purpose != "pairs" and not values and (needs_value or not chosen):
            values = value_of_list(columns, names, needs_value)
        if reading.purpose in ("ratings", "pairs"):
            format = "bipartite"
        elif format in (None, "edges"):
            format = kind_of_list(names, bool(values), is_declared, reading)
    used = {*names, *values}
    left = (c for c in columns if c not in used and (c.title or (c.place and c.kind != "empty")))
    if unused := [column.name for column in left]:
        notices += (f"ignored {listed(unused)}",)
    return Layout(format, names, values, notices, bool(titles), is_declared, table.dialect)
