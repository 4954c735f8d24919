"""The matrices of a graph, from its edge weights."""

from dataclasses import replace
from typing import Literal

import numpy as np
import scipy.sparse as sp

from ..._arrays import working_dtype
from ..._types import Sparse
from ..matrix_file import MatrixFile, counted

Graph = Literal["adjacency", "normalised", "normalized", "laplacian"]


def _weights(found: MatrixFile) -> Sparse:
    rows, cols = found.matrix.shape
    if rows != cols or np.iscomplexobj(found.matrix):
        raise ValueError("a graph needs a real, square matrix of edge weights, and this is none.")
    return sp.csr_array(found.matrix, dtype=working_dtype(found.matrix.dtype))


def as_graph(found: MatrixFile, graph: Graph) -> MatrixFile:
    weights = _weights(found)
    with np.errstate(over="ignore", invalid="ignore"):
        degrees = weights.sum(axis=1)
    if np.isinf(degrees).any():
        raise ValueError("a node's weights add up to infinity. Scale them down.")
    if graph == "laplacian":
        matrix, kind = sp.diags_array(degrees) - weights, "Laplacian"
    else:
        for node in np.flatnonzero(degrees < 0)[:1]:
            name = found.row_labels[node] if found.row_labels else int(node)
            raise ValueError(
                f"node {name!r} has the negative degree {degrees[node]:g}, so the graph cannot be "
                "normalised. Use the adjacency matrix or the Laplacian."
            )
        scaling = sp.diags_array(np.where(degrees == 0, np.inf, degrees) ** -0.5)
        matrix, kind = scaling @ weights @ scaling, "normalised adjacency"
    return replace(found, matrix=sp.csr_array(matrix), description=f"{found.description}; {kind}")


def keep_largest_component(found: MatrixFile) -> MatrixFile:
    from scipy.sparse.csgraph import connected_components

    weights = _weights(found)
    _, component = connected_components(weights != 0, directed=False)
    kept = np.flatnonzero(component == np.bincount(component).argmax())
    names = found.row_labels or range(len(component))
    labels = tuple(str(names[node]) for node in kept)
    notice = f"kept the largest component, {counted(len(kept), 'node')} of {len(component):,}"
    notices = (*found.notices, notice)
    return MatrixFile(
        weights[kept][:, kept], found.description, notices, labels, labels, _format=found._format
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
