"""The matrices of a graph, from its edge weights."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import scipy.sparse as sp

from ... import _core
from ..._arrays import cast, working_dtype
from ..._core import graph as core_graph
from ..._operators import wrap_as
from ..._types import Array, Sparse
from ..matrix_file import MatrixFile, counted

Graph = Literal["adjacency", "normalised", "normalized", "laplacian"]


def _weights(found: MatrixFile) -> Sparse:
    rows, cols = found.matrix.shape
    if rows != cols or np.iscomplexobj(found.matrix):
        raise ValueError("a graph needs a real, square matrix of edge weights, and this is none.")
    return sp.csr_array(found.matrix, dtype=working_dtype(found.matrix.dtype))


def _in_core(weights: Sparse) -> _core.Operator:
    return wrap_as(weights, np.dtype(np.float64)).core


def _like(weights: Sparse, rows: tuple[Array, Array, Array]) -> Sparse:
    """The core's square matrix, in the weights' number type and with the narrowest indices."""
    values, indices, offsets = rows
    n = len(offsets) - 1
    index = np.int32 if max(n, len(values)) <= np.iinfo(np.int32).max else np.int64
    values = cast(values, weights.dtype, "the graph's matrix")
    if np.isinf(values).any():
        raise ValueError("a node's weights overflow single precision. Scale them down.")
    return sp.csr_array((values, indices.astype(index), offsets.astype(index)), shape=(n, n))


def _refuse_negative_degrees(weights: Sparse, labels: Sequence[str] | None) -> None:
    """The core would name the node only by its number."""
    with np.errstate(over="ignore", invalid="ignore"):
        degrees = weights.sum(axis=1)
    for node in np.flatnonzero(degrees < 0)[:1]:
        raise ValueError(
            f"node {labels[node] if labels else int(node)!r} has the negative degree "
            f"{degrees[node]:g}, so the graph cannot be normalised. Use the adjacency matrix or "
            "the Laplacian."
        )


def as_graph(found: MatrixFile, graph: Graph) -> MatrixFile:
    weights = _weights(found)
    if graph == "laplacian":
        rows, kind = core_graph.laplacian(_in_core(weights)), "Laplacian"
    else:
        _refuse_negative_degrees(weights, found.row_labels)
        rows, kind = core_graph.normalised_adjacency(_in_core(weights)), "normalised adjacency"
    return replace(found, matrix=_like(weights, rows), description=f"{found.description}; {kind}")


def keep_largest_component(found: MatrixFile) -> MatrixFile:
    weights = _weights(found)
    kept, rows = core_graph.largest_component(_in_core(weights))
    count = weights.shape[0]
    names = found.row_labels or range(count)
    labels = tuple(str(names[node]) for node in kept)
    notice = f"kept the largest component, {counted(len(kept), 'node')} of {count:,}"
    notices = (*found.notices, notice)
    return MatrixFile(
        _like(weights, rows), found.description, notices, labels, labels, _format=found._format
    )


def mirrored(found: MatrixFile) -> MatrixFile:
    """The symmetric matrix of which the file holds one triangle, or both."""
    A = sp.csr_array(found.matrix, dtype=working_dtype(found.matrix.dtype))
    is_square = A.shape[0] == A.shape[1]
    if is_square and (A != A.conj().T).nnz == 0:
        return found
    upper, lower = sp.triu(A, 1), sp.tril(A, -1)
    if not is_square or (upper.count_nonzero() and lower.count_nonzero()):
        raise ValueError("it is neither symmetric nor one triangle. Leave --symmetric out.")
    A = sp.csr_array(A + (upper + lower).conj().T)
    notices = (*found.notices, "mirrored its one triangle")
    return replace(found, matrix=A if sp.issparse(found.matrix) else A.toarray(), notices=notices)
