"""A text table that is a matrix, with or without labels."""

import re

import numpy as np

from .._types import Array
from .matrix_file import MatrixFile
from .table import ASK_HEADER, Table, counts_columns, is_fraction, is_number


def is_labelled_square(table: Table) -> bool:
    """Whether the last rows carry the names that the row above them gives the columns."""
    size = table.width - 1
    if not 0 < size < len(table):
        return False
    names = table.row(-size - 1)[-size:]
    rows = range(-size, 0)
    return (
        names[0] in (table.row(index)[0] for index in rows)
        and sorted(names) == sorted(table.row(index)[0] for index in rows)
        and not all(map(is_number, table.row(-size - 1)))
        and not any(
            all(map(is_number, row[1:])) for row in table.head()[: len(table) - size - 1] if row[1:]
        )
        and all(map(is_number, table.row(-1)[1:]))
    )


def _is_data(row: list[str], width: int) -> bool:
    if len(row) != width:
        return all(map(is_number, row))
    return row[0] != "" and any(map(is_number, row[1:] or row))


def may_be_entries(names: list[str]) -> bool:
    """In a symmetric matrix the first row equals the first column, just as labels would."""
    is_odd = any(map(is_fraction, names)) or len(set(names)) < len(names)
    return is_odd and all(map(is_number, names))


def read_dense(table: Table, header: bool | None) -> MatrixFile:
    head = table.head()
    is_square = header is not False and is_labelled_square(table)
    if is_square:
        first = len(table) - table.width + 1
    elif header is None:
        first = next((i for i, row in enumerate(head) if _is_data(row, table.width)), 0)
        first += counts_columns(head[first]) and len(table) - first == table.width + 1
    else:
        first = table.title_rows() + header
    names = table.row(first - 1) if first > 0 and header is not False else []
    has_header = bool(names) and len(names) in (table.width, table.width - 1)
    if header is None and has_header and may_be_entries(names[1:]):
        raise ValueError(
            f"line {table.line_numbers[first - 1]} may be a header, or a row whose first cell "
            f"{names[0][:30]!r} is not a number. {ASK_HEADER}"
        )
    body = table.below(first, has_header)

    has_labels = table.width > 1 and (
        is_square
        or (has_header and names[0] == "")
        or not any(is_number(row[0]) for row in body.head())
    )
    columns = range(int(has_labels), table.width)
    matrix = body.numbers(columns)
    rows = tuple(body.words([0])) if has_labels else None
    cols = tuple(names[-len(columns) :]) if has_header and len(names) >= len(columns) else None
    matrix, totals = without_totals(matrix, rows, cols)
    rows, cols = rows and rows[: len(matrix)], cols and cols[: matrix.shape[1]]
    notices = body.notices + totals
    if rows and cols and rows != cols and len(set(rows)) == len(cols) and set(rows) == set(cols):
        place = {name: j for j, name in enumerate(cols)}
        matrix, cols = matrix[:, [place[name] for name in rows]], rows
        notices += ("put the columns in the order of the rows",)
    if rows is None and len(matrix) == matrix.shape[1]:
        rows = cols
    description = f"dense table, {len(matrix):,} x {matrix.shape[1]:,}"
    return MatrixFile(matrix, description, notices, rows, cols)


def without_totals(
    matrix: Array, rows: tuple[str, ...] | None, cols: tuple[str, ...] | None
) -> tuple[Array, tuple[str, ...]]:
    """Drops a last row or column that is named as a total and is one, with a notice for each."""
    notices: tuple[str, ...] = ()
    if rows and _ends_in_total(matrix, rows):
        notices += (f"left out the row {rows[-1]!r}, which sums the others",)
        matrix = matrix[:-1]
    if cols and _ends_in_total(matrix.T, cols):
        notices += (f"left out the column {cols[-1]!r}, which sums the others",)
        matrix = matrix[:, :-1]
    return matrix, notices


def _ends_in_total(matrix: Array, names: tuple[str, ...]) -> bool:
    """Printed entries are rounded, so their sums hold only roughly."""
    if len(names) < 3 or not re.search(r"\b(totals?|sum|all)\b", names[-1], re.IGNORECASE):
        return False
    matrix = np.nan_to_num(matrix)  # A total passes over missing cells.
    parts = matrix[:-1]
    with np.errstate(over="ignore", invalid="ignore"):
        return bool((abs(parts.sum(axis=0) - matrix[-1]) <= 0.01 * abs(parts).sum(axis=0)).all())
