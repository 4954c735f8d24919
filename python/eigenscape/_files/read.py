"""`read`, and the way from a text table to its matrix."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import get_args

from .formats import read_unless_table, suffix_of
from .graphs.matrices import Graph, as_graph, keep_largest_component, mirrored
from .images.read import IMAGE_SUFFIXES, read_image
from .matrix_file import MatrixFile, counted
from .reading import Decimal, Format, Lookalikes, Percent, Reading, Repeats, Unclear
from .room import contents_of
from .tables.dialects import plain_table
from .tables.grids import read_grid
from .tables.layout import Layout, lay_out
from .tables.lists import read_edges, read_triplets
from .tables.table import Table
from .tables.titles import find_columns
from .text import decoded

_READERS = {
    "dense": read_grid,
    "samples": read_grid,
    "edges": read_edges,
    "bipartite": read_edges,
    "triplets": read_triplets,
}
_WITHOUT_FLAGS = (
    "No flag reaches this file, so head each of its columns with a word, as in the first file, "
    "or with 'id' for row numbers; and quote names that start with #."
)


def read(
    path: str | os.PathLike[str],
    *,
    format: Format | None = None,
    graph: Graph = "adjacency",
    largest_component: bool = False,
    key: str | None = None,
    header: bool | None = None,
    columns: Sequence[str | int] | None = None,
    symmetric: bool | None = None,
    repeats: Repeats | None = None,
    comments: bool | None = None,
    decimal: Decimal | None = None,
    percent: Percent | None = None,
    encoding: str | None = None,
    feature_type: str | None = None,
    lookalikes: Lookalikes | None = None,
) -> MatrixFile:
    """Reads a matrix, a graph, a text table or single-cell data.

    A file that has two readings is refused, with the keywords that settle it.

    Args:
        path: Text files may be gzipped.
        format: What a text table holds. "samples" may have missing cells, which become NaN.
        graph: Take the matrix as a graph's edge weights, and return this matrix of that graph.
        largest_component: Keep only the graph's largest connected component.
        key: Which array, layer or genome, if the file has several.
        header: Whether a text table's first row names its columns.
        columns: Titles, numbers from 1, or ranges such as "3-6". For a list: its two ids, and
            perhaps its values.
        symmetric: Whether each edge or entry also stands for its mirror image.
        repeats: What becomes of the weights of an edge that is listed more than once.
        comments: Whether lines that start with # or % are comments, even if they fit the table.
        decimal: The decimal mark.
        percent: Whether 50% is the fraction 0.5, or 50 points.
        encoding: Of a text file that is neither UTF-8 nor Windows-1252.
        feature_type: Which features of single-cell data, or "all". By default, the genes.
        lookalikes: Whether names in a list that differ only in case, width or a full stop are one.

    Raises:
        ValueError: The file is malformed or ambiguous.
        OSError: It cannot be opened.
    """
    wanted = columns.split(",") if isinstance(columns, str) else [*map(str, columns or ())] or None
    choices = symmetric, repeats, comments, decimal, percent, encoding, feature_type, lookalikes
    reading = Reading(format, key, header, wanted, *choices)
    return read_matrix(Path(path), reading, graph, largest_component)


def read_matrix(
    path: Path, reading: Reading, graph: Graph = "adjacency", largest_component: bool = False
) -> MatrixFile:
    if graph not in get_args(Graph):
        raise ValueError(f"graph is {graph!r}. Choose one of: {', '.join(get_args(Graph))}.")
    if graph != "adjacency" and reading.purpose == "rectangular":
        reading = replace(reading, purpose="square")
    with naming(path, reading.has_flags):
        found = _read(path, reading)
        if reading.symmetric:
            found = mirrored(found)
        if largest_component:
            found = keep_largest_component(found)
        return found if graph == "adjacency" else as_graph(found, graph)


def read_array(path: Path, reading: Reading) -> MatrixFile:
    """A matrix, a stack of matrices, or the pages of an image."""
    with naming(path):
        if suffix_of(path) in IMAGE_SUFFIXES:
            return read_image(contents_of(path))
        return _read(path, replace(reading, purpose="rectangular"), may_stack=True)


@contextmanager
def naming(path: str | os.PathLike[str], has_flags: bool = True) -> Iterator[None]:
    """Puts the file's name before a complaint."""
    try:
        yield
    except ValueError as error:
        complaint = str(error)
        is_spelling = re.search("--(decimal|percent|lookalikes)", complaint)
        if isinstance(error, Unclear) and not (has_flags or is_spelling):
            complaint = f"{complaint.rpartition('. Pass --')[0]}. {_WITHOUT_FLAGS}"
        raise ValueError(f"{os.fspath(path)}: {complaint}") from None


def layout_of(
    contents: bytes,
    suffix: str,
    reading: Reading,
    expected: Sequence[str] = (),
    ids: Collection[str] = (),
) -> tuple[Layout, Reading]:
    """The reading gains what the file says about itself."""
    text, notices = decoded(contents, reading.encoding)
    text, reading = plain_table(text, suffix, reading)
    layout = lay_out(Table.parse(text, reading), reading, expected, ids)
    return replace(layout, notices=notices + layout.notices), reading


def matrix_of(layout: Layout, reading: Reading) -> MatrixFile:
    found = _READERS[layout.format](layout, reading)
    description = f"{found.description}; {layout.dialect}"
    return replace(found, description=description, _format=layout.format)


def _read(path: Path, reading: Reading, may_stack: bool = False) -> MatrixFile:
    found = read_unless_table(path, reading, may_stack)
    if isinstance(found, bytes):
        return matrix_of(*layout_of(found, suffix_of(path), reading))
    if reading.format not in (None, "dense", "samples") and reading.has_flags:
        raise ValueError(
            f"the format {reading.format!r} applies only to text tables. Leave it out."
        )
    if not reading.columns:
        return found
    names = found.column_labels
    used = find_columns(reading.columns, names or (), found.matrix.shape[1])
    labels = tuple(names[j] if names else f"column {j + 1}" for j in used)
    about = f"{found.description}; {counted(len(used), 'column')} chosen"
    return replace(found, matrix=found.matrix[:, used], description=about, column_labels=labels)
