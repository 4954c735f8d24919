"""A table with one entry on each line: edges or triplets."""

from dataclasses import replace
from unicodedata import normalize

import numpy as np
import scipy.sparse as sp

from ..._types import Array
from ..graphs.adjacency import Edges, adjacency
from ..matrix_file import MatrixFile, by, counted
from ..reading import Reading, Unclear
from ..room import require_room
from .columns import Column
from .layout import Layout
from .values import values_in

_RARE = 0.01
"""Where more of the names look alike, case is meant to matter."""


def _folded(name: str) -> str:
    return normalize("NFKC", name).casefold().rstrip(".")


def named(reading: Reading, *columns: Column) -> tuple[Array, tuple[str, ...], tuple[str, ...]]:
    """Each line's places among the sorted names of one column or two, those names, and notices.

    Names may differ only in case, width or a full stop. One that is used once may be a slip.
    """
    pairs, names = columns[0].shared_with(columns[-1])
    pairs = pairs[:, : len(columns)]
    if all(column.integers is not None for column in columns):
        return pairs, names, ()
    for column in columns:
        if "" in column.words[0]:
            raise ValueError(f"{column.where('')} is no name. Fill it in, or delete the line.")
    uses, commonest = np.bincount(pairs.ravel()), dict[str, int]()
    usual = np.arange(len(names))
    for at in np.argsort(-uses, kind="stable").tolist():
        usual[at] = commonest.setdefault(_folded(names[at]), at)
    twins = np.flatnonzero(usual != np.arange(len(names)))
    if len(twins) == 0 or reading.lookalikes == "apart":
        return pairs, names, ()
    if reading.lookalikes == "same":
        kept, places = np.unique(usual, return_inverse=True)
        notice = f"merged {counted(len(twins), 'name')} with others that look alike"
        return places[pairs], tuple(names[at] for at in kept), (notice,)
    slips = twins[(uses[twins] == 1) & (uses[usual[twins]] > 1)]
    at = (slips if len(slips) else twins)[0]
    both = f"{names[usual[at]][:30]!r} and {names[at][:30]!r}"
    if len(slips) and len(twins) <= max(2, _RARE * len(names)):
        raise Unclear(f"{both} may be one name or two", "--lookalikes same", "--lookalikes apart")
    return pairs, names, (f"{both} are two names; pass --lookalikes same if not",)


def read_edges(layout: Layout, reading: Reading) -> MatrixFile:
    weights = values_in(layout.values, reading)[:, 0] if layout.values else None
    one, other = layout.names
    if layout.format == "bipartite":
        (rows, names, notices), (cols, others, more) = named(reading, one), named(reading, other)
        sides = (one.title, other.title) if one.title != other.title else ("row", "column")
        edges, notices = (
            Edges(np.hstack([rows, cols]), weights, names, None, others, sides),
            notices + more,
        )
    else:
        pairs, names, notices = named(reading, one, other)
        edges = Edges(pairs, weights, names)
    found = adjacency(edges, reading, "edge list")
    weighting = f"weights in {layout.values[0]}" if layout.values else "unweighted"
    description = f"{found.description}, {weighting}"
    return replace(found, description=description, notices=layout.notices + notices + found.notices)


def _is_mirrored(is_triangle: bool, layout: Layout, reading: Reading) -> bool:
    """Whether the entries are half of a symmetric matrix."""
    if not is_triangle or reading.symmetric is not None:
        return is_triangle and bool(reading.symmetric)
    if reading.purpose == "rectangular" and not layout.is_declared:
        cause = "it lists one triangle, which may be half of a symmetric matrix"
        raise Unclear(cause, "--symmetric", "--no-symmetric")
    return reading.is_square or not layout.is_declared


def read_triplets(layout: Layout, reading: Reading) -> MatrixFile:
    if not layout.values:
        raise ValueError("triplets need three columns: row, column and value.")
    values = values_in(layout.values, reading)[:, 0]
    pairs, names, notices = named(reading, *layout.names)
    notices = layout.notices + notices
    A = sp.csr_array((values, tuple(pairs.T)), shape=(len(names),) * 2)
    if repeats := len(pairs) - A.nnz:
        notices += (f"{counted(repeats, 'repeated position')} added up",)
    are_numbers = all(column.integers is not None for column in layout.names)
    upper, lower = sp.triu(A, 1), sp.tril(A, -1)
    if are_numbers:
        is_triangle = (upper.count_nonzero() == 0) != (lower.count_nonzero() == 0)
    else:  # The names have lost the order in which they were a triangle.
        share_names = len(names) < sum(len(column.names[0]) for column in layout.names)
        is_triangle = (
            share_names
            and A.nnz > np.count_nonzero(A.diagonal())
            and (upper != 0).multiply(lower.T != 0).nnz == 0
        )
    is_mirrored = _is_mirrored(is_triangle, layout, reading)
    if is_mirrored:
        A = sp.csr_array(A + (upper + lower).conj().T)
        notices += ("mirrored its one triangle",)
    first, last = (int(names[0]), int(names[-1])) if are_numbers else (-1, -1)
    are_indices = first >= 0 and (
        layout.is_declared or last < 2 * len(names) + 1 - (first > 1) * last
    )
    rows: tuple[str, ...] | None = names
    cols: tuple[str, ...] | None = names
    base = None
    if reading.purpose == "operand":
        naming = "matched by name or index"
    elif are_indices:
        base, rows, cols, entries = min(first, 1), None, None, A.tocoo()
        require_room(
            256.0 * (last + 1 - base),
            f"a matrix of size {last + 1 - base}",
            "Check the largest index.",
        )
        index = np.array(list(map(int, names))) - base
        i, j = index[entries.row], index[entries.col]
        shape = [last + 1 - base] * 2 if is_mirrored else index[pairs.max(axis=0)] + 1
        A, naming = sp.csr_array((entries.data, (i, j)), shape=tuple(shape)), f"indices from {base}"
    else:
        naming = "named rows and columns"
        if not is_mirrored:
            i, j = (np.unique(side) for side in pairs.T)
            A, rows, cols = A[i][:, j], *(tuple(names[k] for k in used) for used in (i, j))
    description = f"triplets, {by(A.shape)}, {A.nnz:,} entries, {naming}"
    return MatrixFile(A, description, notices, rows, cols, _base=base)
