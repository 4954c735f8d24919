"""`read`: picks a reader by the file's name."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

import scipy.sparse as sp

from .. import _core
from .binary import read_mat, read_npy, read_npz
from .cells import read_10x, read_h5ad
from .dense_table import is_labelled_square, read_dense
from .edge_columns import names_endpoints, names_positions
from .edges import read_edges, read_triplets
from .graph import Graph, as_graph, keep_largest_component
from .images import IMAGE_SUFFIXES, read_image
from .matrix_file import Format, MatrixFile
from .room import contents_of
from .samples import find_columns, read_samples
from .table import Table, is_fraction, is_number

Fallback = Literal["never", "if unclear", "unless headed", "unless triplets"]

_UNSUPPORTED = {".gml", ".graphml", ".h5", ".json", ".parquet", ".xls", ".xlsx", ".zip", ".tar"}
_FORMATS = "Matrix Market, .npy, .npz, .mat, CSV, TSV or an edge list"
_NO_LINE_END = "the last line has no line end; if the file was cut short, its last number is wrong"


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
        if _suffix(path) in IMAGE_SUFFIXES:
            return read_image(contents_of(path))
        return _read_matrix(path, None, "unless headed", key, header, may_stack=True)


def read_features(
    path: Path, columns: Sequence[str] | None, key: str | None, header: bool | None
) -> MatrixFile:
    """Samples as rows, with only these columns as their features."""
    with naming(path):
        found = read_unless_table(path, key)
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


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_unless_table(path: Path, key: str | None, may_stack: bool = False) -> MatrixFile | bytes:
    """The matrix, or else the contents of a text table."""
    suffix = _suffix(path)
    if suffix in _UNSUPPORTED:
        raise ValueError(f"{suffix} files are not read. Save the matrix as {_FORMATS}.")
    if key is not None and suffix not in (".npz", ".mat", ".h5ad"):
        raise ValueError("only .npz, .mat and .h5ad files have keys. Leave the key out.")
    if path.is_dir():
        return read_10x(path, contents_of, _read_matrix_market)
    if suffix in (".npy", ".npz", ".mat", ".h5ad") and path.suffix.lower() == ".gz":
        raise ValueError(f"gzipped {suffix} files are not read. Unpack it first.")
    if suffix == ".h5ad":
        return read_h5ad(path, key)
    if suffix == ".npy":
        return read_npy(path, may_stack)
    if suffix in (".npz", ".mat"):
        return (read_npz if suffix == ".npz" else read_mat)(path, key, may_stack)
    contents = contents_of(path)
    if suffix in (".mtx", ".mm") or b"%matrixmarket" in contents[:200].lower():
        return _read_matrix_market(contents)
    return contents


def _read_matrix(
    path: Path,
    format: Format | None,
    fallback: Fallback,
    key: str | None,
    header: bool | None,
    may_stack: bool = False,
) -> MatrixFile:
    found = read_unless_table(path, key, may_stack)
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


def _read_matrix_market(contents: bytes) -> MatrixFile:
    values, indices, offsets, shape, is_dense = _core.parse_matrix_market(contents)
    matrix = sp.csr_array((values, indices, offsets), shape=shape)
    size = f"Matrix Market, {shape[0]:,} x {shape[1]:,}"
    notices = () if contents[-1:].isspace() else (_NO_LINE_END,)
    if is_dense:
        return MatrixFile(matrix.toarray(), f"{size}, dense", notices, _format="matrix market")
    matrix.sum_duplicates()
    return MatrixFile(matrix, f"{size}, {matrix.nnz:,} entries", notices, _format="matrix market")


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
