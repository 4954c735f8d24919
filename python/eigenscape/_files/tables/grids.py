"""A table whose rows are those of the matrix: a dense matrix, or samples."""

import re

import numpy as np

from ..._types import Array
from ..matrix_file import MatrixFile, by, counted, listed
from ..reading import Reading
from .layout import Layout
from .values import values_in


def _ends_in_total(matrix: Array, names: tuple[str, ...]) -> bool:
    """Printed entries are rounded, so their sums hold only roughly."""
    if len(names) < 3 or not re.search(r"\b(totals?|sum|all)\b(?!\W*\d)", names[-1], re.IGNORECASE):
        return False
    matrix = np.nan_to_num(matrix)  # A total passes over missing cells.
    parts = matrix[:-1]
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(
            (abs(parts.sum(axis=0) - matrix[-1]) <= 0.02 * np.linalg.norm(parts, axis=0)).all()
        )


def _labels(layout: Layout) -> dict[str, tuple[str, ...]]:
    places = [column.place for column in layout.names]
    cells = layout.names[0].body.words(places).T if places else ()
    labels: dict[str, tuple[str, ...]] = {}
    for column, words in zip(layout.names, cells, strict=True):
        title = column.name
        title += f" ({column.place + 1})" * (title in labels)
        labels[title] = tuple(map(str.strip, words))
    return labels


def read_grid(layout: Layout, reading: Reading) -> MatrixFile:
    """In samples and ratings, a missing cell becomes NaN."""
    is_samples = layout.format == "samples"
    matrix = values_in(layout.values, reading, is_samples or reading.purpose == "ratings")
    if is_samples and np.iscomplexobj(matrix):
        raise ValueError("it has complex numbers. Use svd for those.")
    labels, notices = _labels(layout), layout.notices
    cols = tuple(column.name for column in layout.values)
    rows = next(iter(labels.values()), ())
    if any(is_samples or c.place or (c.title and c.kind == "numbers") for c in layout.names):
        notices += (f"kept {listed(list(labels))} as labels",)
    if _ends_in_total(matrix, rows):
        notices += (f"left out the row {rows[-1]!r}, which sums the others",)
        matrix, rows = matrix[:-1], rows[:-1]
    if not reading.columns and _ends_in_total(matrix.T, cols):
        notices += (f"left out the column {cols[-1]!r}, which sums the others",)
        matrix, cols = matrix[:, :-1], cols[:-1]
    is_named = bool(rows) and (not is_samples or len(set(rows)) == len(rows))
    others = {title: cells[: len(matrix)] for title, cells in list(labels.items())[is_named:]}
    if is_samples:
        about = f"table, {counted(len(matrix), 'row')} of {counted(len(cols), 'number')}"
        return MatrixFile(matrix, about, notices, rows if is_named else None, cols, others)
    if rows != cols and len(rows) == len(set(rows)) == len(cols) and set(rows) == set(cols):
        place = {name: j for j, name in enumerate(cols)}
        matrix, cols = matrix[:, [place[name] for name in rows]], rows
        notices += ("put the columns in the order of the rows",)
    titles = cols if layout.is_titled else None
    names = rows or (titles if len(matrix) == len(cols) and reading.purpose != "ratings" else None)
    return MatrixFile(matrix, f"dense table, {by(matrix.shape)}", notices, names, titles, others)
