"""Text tables with one entry on each row: edge lists and triplets."""

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._types import Array
from .edge_columns import find_columns
from .matrix_file import MatrixFile, counted
from .names import lookalikes, numbered_names, whole_number
from .table import ASK_HEADER, Table, counts_columns, is_number


def _doubt_header(body: Table, cells: str, verb: str, is_likely: bool) -> tuple[str, ...]:
    """Refuses a first row that is likely to be a header, and gives notice of one that may be."""
    line = f"line {body.line_numbers[0]} ({cells})"
    if is_likely:
        raise ValueError(f"{line} may be a header or an edge. {ASK_HEADER}")
    return (f"{line} is taken as an edge; pass --header if it {verb} the columns",)


def _doubt_names(body: Table, pairs: Array, names: tuple[str, ...]) -> tuple[str, ...]:
    """Two names that never recur may be a header rather than an edge."""
    one, other = (names[node] for node in pairs[0])
    if is_number(one) or len(pairs) < 3 or np.isin(pairs[1:], pairs[0]).any():
        return ()
    endings = ("12", "ab", "uv", "ij", "xy")
    is_likely = one[:-1] == other[:-1] and (one[-1] + other[-1]).lower() in endings
    return _doubt_header(body, f"{one[:30]!r}, {other[:30]!r}", "names", is_likely)


def _doubt_numbers(body: Table, pairs: Array) -> tuple[str, ...]:
    """'0,1,2' is a weighted edge, and also the header that pandas gives unnamed columns."""
    if not counts_columns(body.row(0)) or body.separator is None or len(pairs) < 2:
        return ()
    recurs = bool((pairs[1:] == pairs[0]).all(axis=1).any())
    return _doubt_header(body, "0, 1, 2", "numbers", recurs)


def read_edges(table: Table, header: bool | None) -> MatrixFile:
    body, ends, weight, titles = find_columns(table, header)
    pairs, names = numbered_names(body, ends)
    notices = body.notices + lookalikes(names)
    if header is None and not titles:
        is_plain = weight is None
        notices += _doubt_names(body, pairs, names) if is_plain else _doubt_numbers(body, pairs)
    weights = np.ones(len(pairs)) if weight is None else body.numbers([weight])[:, 0]
    if np.iscomplexobj(weights):
        raise ValueError("the weights are complex. Read it with --format triplets.")

    is_edge = pairs[:, 0] != pairs[:, 1]
    pairs = np.sort(pairs[is_edge], axis=1).astype(np.int32)
    upper = sp.csr_array((weights[is_edge], tuple(pairs.T)), shape=(len(names), len(names)))
    if weight is None:
        upper.data[:] = 1
    if loops := len(is_edge) - len(pairs):
        notices += (f"dropped {counted(loops, 'self-loop')}",)
    if repeats := len(pairs) - upper.nnz:
        fate = "counted once" if weight is None else "added up"
        notices += (f"{counted(repeats, 'repeated edge')} {fate}",)
    weighting = "unweighted" if weight is None else f"weights in column {weight + 1}"
    if weight is not None and titles:
        weighting += f" ({titles[weight][:30]!r})"
    description = (
        f"undirected edge list, {counted(len(names), 'node')}, {counted(upper.nnz, 'edge')}, "
        f"{weighting}"
    )
    return MatrixFile(sp.csr_array(upper + upper.T), description, notices, names, names)


def read_triplets(table: Table, header: bool | None) -> MatrixFile:
    body, ends, weight, _ = find_columns(table, header)
    if weight is None:
        raise ValueError("triplets need three columns: row, column and value.")
    pairs, names = numbered_names(body, ends)
    numbers = [whole_number(name) for name in names]
    indices = [number for number in numbers if number is not None and number >= 0]
    rows: tuple[str, ...] | None = None
    cols: tuple[str, ...] | None = None
    if len(indices) == len(names):
        base = min(indices[0], 1)
        size = indices[-1] + 1 - base
        _core.require_memory(256.0 * size, f"a matrix of size {size}", "Check the largest index.")
        i, j = (np.array(indices)[pairs] - base).T
        naming = f"indices from {base}"
    else:
        (rows, i), (cols, j) = (_own_names(side, names) for side in pairs.T)
        naming = "named rows and columns"
    matrix = sp.csr_array((body.numbers([weight])[:, 0], (i, j)))
    notices = body.notices + lookalikes(names)
    if repeats := len(pairs) - matrix.nnz:
        notices += (f"{counted(repeats, 'repeated position')} added up",)
    height, width = matrix.shape
    description = f"triplets, {height:,} x {width:,}, {matrix.nnz:,} entries, {naming}"
    return MatrixFile(matrix, description, notices, rows, cols)


def _own_names(nodes: Array, names: tuple[str, ...]) -> tuple[tuple[str, ...], Array]:
    """The names that one column uses, and the place of each of its cells among them."""
    used, places = np.unique(nodes, return_inverse=True)
    return tuple(names[node] for node in used), places
