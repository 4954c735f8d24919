"""`read`: picks a reader by the file's name."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from .dense_table import is_labelled_square, read_dense
from .edge_columns import names_endpoints, names_positions
from .edges import read_edges, read_triplets
from .formats import read_unless_table, suffix_of
from .graph import Graph, as_graph, keep_largest_component
from .images import IMAGE_SUFFIXES, read_image
from .matrix_file import Format, MatrixFile
from .reading import Reading
from .room import contents_of
from .samples import find_columns, read_samples
from .table import Table, is_fraction, is_number

Fallback = Literal["never", "if unclear", "unless headed", "unless triplets"]


def read(
    path: str | os.PathLike[str],
    *,
    format: Format | None = None,
    graph: Graph = "adjacency",
    largest_component: bool = False,
    key: str | None = None,
    header: bool | None = None,
) -> MatrixFile:
    """Reads Matrix Market, .npy, .npz, .mat, .h5ad, a 10x folder, a table or an edge list.

    Args:
        path: Text files may be gzipped.
        format: What a text table holds. By default two or three columns are edges. "samples"
            may have columns of text, and missing cells, which become NaN.
        graph: Take the matrix as a graph's edge weights, and return this matrix of that graph.
        largest_component: Keep only the graph's largest connected component.
        key: Which array of an .npz or .mat file, if it has several; or a layer of an .h5ad.
        header: Whether a text table's first row names its columns, if that is unclear.

    Raises:
        ValueError: The file is malformed or ambiguous.
        OSError: It cannot be opened.
    """
    return read_with_fallback(path, "never", format, graph, largest_component, key, header)


def read_with_fallback(
    path: str | os.PathLike[str],
    fallback: Fallback,
    format: Format | None,
    graph: Graph,
    largest_component: bool,
    key: str | None,
    header: bool | None,
) -> MatrixFile:
    """`fallback` says when a table of two or three columns is dense rather than a list of edges."""
    for name, value, choices in (("format", format, Format), ("graph", graph, Graph)):
        if value is not None and value not in get_args(choices):
            raise ValueError(f"{name} is {value!r}. Choose one of: {', '.join(get_args(choices))}.")
    with naming(path):
        found = _read_matrix(Path(path), format, fallback, key, header)
        if largest_component:
            found = keep_largest_component(found)
        return found if graph == "adjacency" else as_graph(found, graph)


def read_array(path: Path, key: str | None, header: bool | None) -> MatrixFile:
    """A matrix, a stack of matrices, or the pages of an image."""
    with naming(path):
        if suffix_of(path) in IMAGE_SUFFIXES:
            return read_image(contents_of(path))
        return _read_matrix(path, None, "unless headed", key, header, may_stack=True)


def read_features(
    path: Path, columns: Sequence[str] | None, key: str | None, header: bool | None
) -> MatrixFile:
    """Samples as rows, with only these columns as their features."""
    with naming(path):
        found = read_unless_table(path, Reading(key=key))
        if isinstance(found, bytes):
            table = Table.parse(found)
            return _from_table(read_samples(table, header, columns), table, "samples")
        if columns is None:
            return found
        names = found.column_labels
        used = find_columns(columns, names or (), found.matrix.shape[1])
        labels = tuple(names[j] if names else f"column {j + 1}" for j in used)
        return replace(found, matrix=found.matrix[:, used], column_labels=labels)


@contextmanager
def naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Puts the file's name before a complaint."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None


def _read_matrix(
    path: Path,
    format: Format | None,
    fallback: Fallback,
    key: str | None,
    header: bool | None,
    may_stack: bool = False,
) -> MatrixFile:
    found = read_unless_table(path, Reading(key=key), may_stack)
    if isinstance(found, MatrixFile):
        if format not in (None, "dense", "samples"):
            raise ValueError(f"the format {format!r} applies only to text tables. Leave it out.")
        return found
    table = Table.parse(found)
    reader: dict[str, Callable[[Table, bool | None], MatrixFile]] = {
        "dense": read_dense,
        "edges": read_edges,
        "triplets": read_triplets,
        "samples": read_samples,
    }
    format = format or _format_of(table, fallback)
    return _from_table(reader[format](table, header), table, format)


def _from_table(found: MatrixFile, table: Table, format: Format) -> MatrixFile:
    return replace(found, description=f"{found.description}; {table.dialect}", _format=format)


def _format_of(table: Table, fallback: Fallback) -> Format:
    head = table.head()
    if any(map(names_positions, head)) or (fallback == "unless triplets" and table.width == 3):
        return "triplets"
    if any(names_endpoints(row) for row in head):
        return "edges"
    if fallback.startswith("unless") or table.width not in (2, 3) or is_labelled_square(table):
        return "dense"
    is_numeric = [all(map(is_number, row)) for row in head]
    is_square = is_numeric in ([True] * table.width, [False] + [True] * table.width)
    if is_square or (is_numeric[-1] and any(map(is_fraction, head[-1][:2]))):
        if fallback == "if unclear":
            return "dense"
        raise ValueError(
            f"these rows of {table.width} numbers may be a matrix or a list of edges. "
            "Say which, with --format dense or --format edges (in Python, format=)."
        )
    return "edges"
