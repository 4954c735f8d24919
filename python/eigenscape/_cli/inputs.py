"""The matrices that the commands read."""

from argparse import Namespace
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._arrays import as_array
from .._files.matrix_file import MatrixFile
from .._files.read import read_matrix
from .._files.reading import Purpose, Reading
from .._files.saved import Vectors, order_by_labels, read_vectors
from .._types import Array, MatrixLike, Sparse
from . import display


def reading_of(arguments: Namespace, **said: Any) -> Reading:
    flags = {field.name: getattr(arguments, field.name, None) for field in fields(Reading)}
    return Reading(**{name: value for name, value in (flags | said).items() if value is not None})


def read_input(arguments: Namespace, path: Path, key: str | None, purpose: Purpose) -> MatrixFile:
    reading = replace(reading_of(arguments, purpose=purpose), key=key)
    graph = arguments.graph, arguments.largest_component
    is_plain = reading.format in (None, "dense") and graph == ("adjacency", False)
    is_plain = is_plain and not (reading.columns or reading.symmetric)
    read = partial(read_matrix, path, reading, *graph)
    found: MatrixFile = arguments.spread.read(arguments, is_plain, read)
    display.say_input(f"Read {path}", found, arguments.json)
    return found


def transposed(found: MatrixFile) -> MatrixFile:
    about = f"{found.description}; transposed"
    names = found.row_labels or next(iter(found.annotations.values()), None)
    return MatrixFile(found.matrix.T, about, found.notices, found.column_labels, names)


def read_square(
    arguments: Namespace, path: Path, key: str | None, purpose: Purpose = "square"
) -> MatrixFile:
    found = read_input(arguments, path, key, purpose)
    rows, cols = found.matrix.shape
    if rows != cols:
        raise ValueError(
            f"the matrix is {rows} x {cols}, not square. If the file lists edges, pass --format "
            "edges; for singular values, use svd."
        )
    return found


def read_beside(
    arguments: Namespace, path: Path | None, key: str | None, matrix: MatrixFile
) -> MatrixLike:
    """A second matrix, in the order of the first one's labels. One column is a diagonal."""
    if path is None:
        return None
    n = matrix.matrix.shape[0]
    reading = reading_of(arguments).for_further_file(key=key, purpose="operand", length=n)
    found = read_matrix(path, reading)
    if key is None and path.samefile(arguments.file) and path.suffix.lower() in (".mat", ".npz"):
        raise ValueError(f"{path} is the matrix's own file. Pick the other array with --mass-key.")
    is_diagonal = found.matrix.shape in ((n, 1), (1, n))
    display.say_input(f"Read {path}", found, arguments.json)
    B, labels = found.matrix, found.row_labels
    is_part = sp.issparse(B) and B.shape[0] == B.shape[1] < n and matrix.row_labels
    if labels and (found._format == "triplets" or is_part):
        return _placed(path, B, labels, matrix)
    if B.shape == (n, 2) and n > 2 and not sp.issparse(B):
        B, labels, is_diagonal = B[:, 1], _numbered(path, B[:, 0], matrix.row_labels), True
    elif B.shape == (1, n):
        labels = found.column_labels
    if is_diagonal:
        B = sp.diags_array(as_array(B, "the diagonal").ravel() * 1.0, format="csr")
    if B.shape != (n, n) or labels is None:
        return B
    wanted = matrix.row_labels or _as_numbers(labels)
    order = order_by_labels(labels, wanted)
    if order is None and wanted:
        raise ValueError(
            f"{path} has no row {min(set(wanted) - set(labels), default=wanted[0])!r}, which the "
            "matrix has. Name each row once, and alike in both files."
        )
    return B if order is None else B[order][:, order]


def _placed(path: Path, B: Sparse, labels: tuple[str, ...], matrix: MatrixFile) -> Sparse:
    """Triplets need not name the rows that have no entry."""
    n = matrix.matrix.shape[0]
    base = 0 if "0" in labels else 1 if str(n) in labels else matrix._base
    if base is None and not matrix.row_labels and matrix._format != "matrix market":
        raise ValueError(
            f"{path} lists neither row 0 nor row {n}, so its indices may count from 0 or from 1. "
            "Add an entry of 0 for its first or its last row."
        )
    numbers = map(str, range(int(base != 0), int(base != 0) + n))
    place = {name: i for i, name in enumerate(matrix.row_labels or numbers)}
    for name in set(labels) - set(place):
        raise ValueError(
            f"{path} has the row {name!r}, which the matrix lacks. Name the rows alike in both."
        )
    entries, index = B.tocoo(), np.array([place[name] for name in labels])
    return sp.csr_array((entries.data, (index[entries.row], index[entries.col])), shape=(n, n))


def _numbered(path: Path, column: Array, wanted: tuple[str, ...] | None) -> tuple[str, ...]:
    labels = tuple(f"{number:.15g}" for number in column)
    if not (wanted or _as_numbers(labels)):
        raise ValueError(
            f"the first of the two columns of {path} does not number the rows. Give one column "
            "for a diagonal, or a square matrix."
        )
    return labels


def _as_numbers(labels: tuple[str, ...]) -> tuple[str, ...] | None:
    """The labels in order, if they count the rows from 0 or 1."""
    base = int("0" not in labels)
    numbers = tuple(str(base + i) for i in range(len(labels)))
    return numbers if set(numbers) == set(labels) else None


def read_columns(
    arguments: Namespace, path: Path, matrix: MatrixFile, by_rows: bool = True
) -> Vectors:
    """`by_rows` is whether ranks share them out like the matrix's rows."""
    read = partial(read_vectors, path, matrix, reading_of(arguments).for_further_file())
    vectors: Vectors = arguments.spread.hand_out(read, by_rows)
    display.say(f"Read {path}: {vectors.description}", arguments.json)
    return vectors
