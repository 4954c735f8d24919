"""The matrices that the commands read."""

from argparse import Namespace
from pathlib import Path

import scipy.sparse as sp

from .._arrays import as_array
from .._files.matrix_file import MatrixFile
from .._files.read import Fallback, read_with_fallback
from .._files.saved import Vectors, order_by_labels, read_vectors
from .._types import MatrixLike
from . import display


def read_input(
    arguments: Namespace, path: Path, key: str | None, fallback: Fallback = "never"
) -> MatrixFile:
    flags = {name: getattr(arguments, name) for name in ("format", "graph", "largest_component")}
    found = read_with_fallback(path, fallback, key=key, header=arguments.header, **flags)
    display.say_input(f"Read {path}", found, arguments.json)
    return found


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
    is_like_first = arguments.format != "edges" and path.suffix == arguments.file.suffix
    table = arguments.format if is_like_first else None
    found = read_with_fallback(path, "unless headed", table, "adjacency", False, key, None)
    display.say_input(f"Read {path}", found, arguments.json)
    B = found.matrix
    if B.shape == (matrix.matrix.shape[0], 1):
        B = sp.diags_array(as_array(B, "the diagonal").ravel() * 1.0, format="csr")
    order = order_by_labels(found.row_labels, matrix.row_labels)
    return B if order is None or B.shape != matrix.matrix.shape else B[order][:, order]


def read_columns(arguments: Namespace, path: Path, matrix: MatrixFile) -> Vectors:
    vectors = read_vectors(path, matrix)
    display.say(f"Read {path}: {vectors.description}", arguments.json)
    return vectors
