"""Spectral clustering of a graph."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from .. import _core
from .._arrays import is_complex
from .._core import communities as core
from .._estimate.analysis import Analysis, save_analysis, verdicts, words
from .._files.saved import labelled, save_table
from .._labelled import as_graph
from .._operators import wrap_as
from .._options import Callback, choice, integer, real, run_options
from .._results import warn_unless_ok
from .._tensors import like
from .._types import Array, MatrixLike, Names

__all__ = ["Communities", "communities"]

Assignment = Literal["kmeans", "qr", "discretise"]


@dataclass(frozen=True, eq=False)
class Communities(Analysis):
    """A community for each node."""

    _answer: ClassVar[tuple[str, ...]] = ("labels", "embedding")

    labels: Array = field(repr=False)
    """From 0, largest first. −1 marks isolated nodes, and components too weak for a community."""
    sizes: Array
    embedding: Array = field(repr=False)
    """The point that was clustered for each node; zero for label −1."""
    values: Array
    """The eigenvalues behind it."""
    regularisation: float
    modularity: float
    nodes: Names | None = field(repr=False)
    """The name of each node, if the graph has names."""


def communities(
    graph: MatrixLike,
    k: int | None = None,
    *,
    regularisation: float | None = None,
    assignment: Assignment = "kmeans",
    dimensions: int | None = None,
    starts: int = 10,
    error_bar: bool = False,
    certify: bool = True,
    tol: float | None = None,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Communities:
    """Splits a graph into k communities by its regularised spectral embedding.

    Args:
        graph: A dense or sparse matrix of edge weights, a networkx graph, a pandas frame of weights
            or of edges, an AnnData with neighbours, or what `read` returns. Directed edges are
            made undirected, with a notice.
        k: Default: what the gaps in the spectrum suggest, up to 64.
        regularisation: What is added to each degree, in mean degrees. Default: 0 or 0.1, or up to
            1 if the vectors sit on splinters of the graph; whichever splits it best.
        assignment: k-means++; the nearest of k orthogonal axes, from a pivoted QR; or those axes,
            turned until they fit the labels. The last two draw nothing at random.
        dimensions: How many eigenvectors are clustered. Default: k. Only k-means can do with fewer.
        starts: How many runs of k-means to take the best of.
        error_bar: Also say how many vectors stand above the noise, and how well each is known.
        tol: Of the eigenvectors. Default: 1e-5, or less where their values crowd together.

    The other arguments are those of `eigenpairs`.

    Warns:
        ConvergenceWarning: The embedding is not converged or not certified.

    Raises:
        ValueError: There is no edge, a weight is negative or not finite, or k is too large.
    """
    options = run_options(core.CommunityOptions, tol, seed, max_products, time_limit, callback)
    options.error_bar, options.certify = bool(error_bar), bool(certify)
    if regularisation is not None:
        options.regularisation = real(regularisation, "regularisation")
    options.assignment = choice(assignment, core.Assignment, "assignment")
    options.dimensions = None if dimensions is None else integer(dimensions, "dimensions")
    options.starts = integer(starts, "starts")
    data = as_graph(graph)
    weights = wrap_weights(data.matrix)
    found = core.communities(weights, None if k is None else integer(k, "k"), options)
    result = Communities(
        *verdicts(found, data.notices),
        labels=found.labels,
        sizes=found.sizes,
        embedding=found.embedding,
        values=found.values,
        regularisation=found.regularisation,
        modularity=found.modularity,
        nodes=data.rows,
    )
    warn_unless_ok(result)
    return like(graph, result)


def wrap_weights(weights: Any) -> _core.Operator:
    if is_complex(weights):
        raise ValueError("the weights are complex. Pass real ones.")
    return wrap_as(weights, np.dtype(np.float64)).core


def save(path: Path, result: Communities) -> None:
    nodes = words(result.nodes)
    if path.suffix.lower() == ".npz":
        save_analysis(path, "communities", result, nodes=nodes)
    else:
        save_table(path, ["node", "community"], labelled(nodes, result.labels[:, np.newaxis]))
