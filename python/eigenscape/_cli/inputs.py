"""The matrices that the commands read."""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

import scipy.sparse as sp

from .._arrays import as_array
from .._files.matrix_file import MatrixFile
from .._files.read import Fallback, read_with_fallback
from .._files.saved import Vectors, order_by_labels, read_vectors
from .._types import Array, MatrixLike
from . import display


def read_input(
    arguments: Namespace, path: Path, key: str | None, fallback: Fallback = "never"
) -> MatrixFile:
    flags = {name: getattr(arguments, name) for name in ("format", "graph", "largest_component")}
    is_plain = tuple(flags.values()) in ((None, "adjacency", False), ("dense", "adjacency", False))
    read = partial(read_with_fallback, path, fallback, key=key, header=arguments.header, **flags)
    found: MatrixFile = arguments.spread.read(arguments, is_plain, read)
    if arguments.format is None and _may_be_triplets(found):
        notice = "if its rows list positions and values, pass --format triplets"
        found = replace(found, notices=(*found.notices, notice))
    display.say_input(f"Read {path}", found, arguments.json)
    return found


def _may_be_triplets(found: MatrixFile) -> bool:
    A = found.matrix
    is_narrow = found._format == "dense" and A.shape[0] > A.shape[1] == 3
    return is_narrow and found.row_labels is None and bool((A[:, :2].real % 1 == 0).all())


def transposed(found: MatrixFile) -> MatrixFile:
    about = f"{found.description}; transposed"
    names = found.row_labels or next(iter(found.annotations.values()), None)
    return MatrixFile(found.matrix.T, about, found.notices, found.column_labels, names)


def read_square(
    arguments: Namespace, path: Path, key: str | None, fallback: Fallback = "never"
) -> MatrixFile:
    found = read_input(arguments, path, key, fallback)
    rows, cols = found.matrix.shape
    if rows != cols:
        raise ValueError(
            f"the matrix is {rows} x {cols}, not square. If the file lists edges, pass --format "
            "edges; if it lists one triangle, add the other; for singular values, use svd."
        )
    return found


def read_beside(
    arguments: Namespace, path: Path | None, key: str | None, matrix: MatrixFile
) -> MatrixLike:
    """A second matrix, in the order of the first one's labels. One column is a diagonal."""
    if path is None:
        return None
    n = matrix.matrix.shape[0]
    fallback: Fallback = "unless triplets" if arguments.format == "triplets" else "unless headed"
    found = read_with_fallback(path, fallback, None, "adjacency", False, key, None)
    is_diagonal = found.matrix.shape in ((n, 1), (1, n))
    display.say_input(f"Read {path}", found, arguments.json)
    B, labels = found.matrix, found.row_labels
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
    vectors: Vectors = arguments.spread.hand_out(partial(read_vectors, path, matrix), by_rows)
    display.say(f"Read {path}: {vectors.description}", arguments.json)
    return vectors
