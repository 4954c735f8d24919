"""A graph's matrix from its edges, whichever file lists them."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from ..._types import Array, Sparse
from ..matrix_file import MatrixFile, by, counted
from ..reading import Reading, Unclear

_SAME_WEIGHT = 1e-6
"""Two listings of an edge may differ by their printed digits."""
_MOSTLY = 0.9
"""In a directed graph, fewer of the mutual edges than this agree by chance."""


class Edges(NamedTuple):
    pairs: Array
    """Each edge's two places among the names."""
    weights: Array | None
    names: tuple[str, ...]
    is_directed: bool | None = None
    """What the file says, if anything."""
    other_side: tuple[str, ...] | None = None
    """In a bipartite graph, the names that the second of each pair counts."""
    sides: tuple[str, str] = ("row", "column")
    """What tells the two sides' nodes apart, where they share a name."""


def adjacency(edges: Edges, reading: Reading, kind: str) -> MatrixFile:
    """Undirected, but as listed for svd or if the user says so. `kind` names the format."""
    if edges.weights is not None and np.iscomplexobj(edges.weights):
        raise ValueError("the weights are complex. Read it with --format triplets.")
    if _is_symmetric(edges, reading):
        return _undirected(_joined(edges), reading, kind)
    columns = edges.other_side or edges.names
    A, notices = _merged(edges.pairs, edges.weights, (len(edges.names), len(columns)), reading)
    way = "bipartite" if edges.other_side else "directed"
    description = f"{way} {kind}, {by(A.shape)}, {counted(A.nnz, 'edge')}"
    return MatrixFile(A, description, notices, edges.names, columns)


def _is_symmetric(edges: Edges, reading: Reading) -> bool:
    if reading.symmetric is not None or reading.purpose != "rectangular":
        return reading.symmetric is not False
    if edges.other_side or edges.is_directed is not None:
        return not (edges.other_side or edges.is_directed)
    listed = _summed(edges.pairs, None, (len(edges.names),) * 2)
    if sp.triu(listed, 1).multiply(listed.T).nnz == 0:
        raise Unclear(
            "no edge is listed in both directions, so the graph may be directed or not",
            "--no-symmetric to take each as listed",
            "--symmetric to add its mirror image",
        )
    return False


def _joined(edges: Edges) -> Edges:
    """Both sides of a bipartite graph, as the nodes of one."""
    if edges.other_side is None:
        return edges
    names = edges.names + edges.other_side
    if len(set(names)) < len(names):
        both = zip(edges.sides, (edges.names, edges.other_side), strict=True)
        names = tuple(f"{side} {name}" for side, own in both for name in own)
    return Edges(edges.pairs + np.array([0, len(edges.names)]), edges.weights, names)


def _summed(pairs: Array, weights: Array | None, shape: tuple[int, int]) -> Sparse:
    values = np.ones(len(pairs)) if weights is None else weights
    return sp.csr_array((values, tuple(pairs.astype(np.int32).T)), shape=shape)


def _merged(
    pairs: Array, weights: Array | None, shape: tuple[int, int], reading: Reading
) -> tuple[Sparse, tuple[str, ...]]:
    A = _summed(pairs, weights, shape)
    if A.nnz == len(pairs):
        return A, ()
    fate = "added up"
    if weights is None and reading.repeats != "sum":
        A.data[:], fate = 1, "counted once"
    elif reading.repeats == "mean":
        A.data, fate = A.data / _summed(pairs, None, shape).data, "averaged"
    return A, (f"{counted(len(pairs) - A.nnz, 'repeated edge')} {fate}",)


def _is_listed_twice(pairs: Array, weights: Array, size: int) -> bool:
    """Whether each edge has the same weight in both directions, as in a symmetric matrix."""
    is_up = pairs[:, 0] < pairs[:, 1]
    up = _summed(pairs[is_up], weights[is_up], (size, size))
    down = _summed(pairs[~is_up, ::-1], weights[~is_up], (size, size))
    one, other = up.multiply(down != 0).data, down.multiply(up != 0).data
    with np.errstate(over="ignore", invalid="ignore"):
        agreeing = int((abs(one - other) <= _SAME_WEIGHT * abs(one)).sum())
    if agreeing == 0 or agreeing < _MOSTLY * len(one):
        return False
    if agreeing == up.count_nonzero() == down.count_nonzero():
        return True
    raise Unclear(
        f"{counted(agreeing, 'edge')} of the graph, but not all, are listed in both directions "
        "with the same weight",
        "--repeats mean to count each once",
        "--repeats sum to add the two directions up",
    )


def _undirected(edges: Edges, reading: Reading, kind: str) -> MatrixFile:
    size, is_edge = len(edges.names), edges.pairs[:, 0] != edges.pairs[:, 1]
    pairs, weights = edges.pairs[is_edge], None if edges.weights is None else edges.weights[is_edge]
    notices: tuple[str, ...] = ("ignored the directions",) if edges.is_directed else ()
    if loops := len(is_edge) - len(pairs):
        notices += (f"dropped {counted(loops, 'self-loop')}",)
    may_be_twice = reading.repeats is None
    if weights is not None and may_be_twice and _is_listed_twice(pairs, weights, size):
        is_up = pairs[:, 0] < pairs[:, 1]
        pairs, weights = pairs[is_up], weights[is_up]
        notices += ("each edge is listed in both directions, and counted once",)
    ordered = np.column_stack([np.minimum(*pairs.T), np.maximum(*pairs.T)])
    upper, repeats = _merged(ordered, weights, (size, size), reading)
    description = f"undirected {kind}, {counted(size, 'node')}, {counted(upper.nnz, 'edge')}"
    A = sp.csr_array(upper + upper.T)
    return MatrixFile(A, description, notices + repeats, edges.names, edges.names)
