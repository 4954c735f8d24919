"""`pca` and `communities`."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from .. import _core
from .._arrays import as_columns, is_complex
from .._gpu_arrays import on_host
from .._operators import wrap, wrap_as
from .._options import choice, integer, real, run_options
from .._places import placed
from .._ranks import fingerprint
from .._results import Progress, warn_if_lost, warn_unless_ok
from .._types import MatrixLike
from .labelled import as_graph, as_samples
from .results import Communities, Pca, with_verdicts

# In the order of the C++ enumeration.
Assignment = Literal["kmeans", "qr", "discretise"]


def pca(
    X: MatrixLike,
    k: int,
    *,
    scale: bool = False,
    log_normalise: bool = False,
    error_bar: bool = False,
    certify: bool = True,
    tol: float | None = None,
    start: Any = None,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callable[[Progress], bool | None] | None = None,
    device: str | None = None,
    comm: Any = None,
) -> Pca:
    """The k principal components of the rows of X. A sparse matrix is never made dense.

    Args:
        X: An array, a sparse matrix, a pandas frame, or what `read` returns. Of the last two, text
            columns are kept as labels and incomplete rows are left out, each with a notice.
        k: From 1 to the shorter side of X.
        scale: Divide each feature by its standard deviation.
        log_normalise: First scale each sample to a sum of 10,000, and take ln(1 + x).
        error_bar: Also say how many components stand above the noise, and how well each is known.
        start: Guesses of components, as columns.
        comm: An mpi4py communicator. Each rank passes its own samples, and gets their scores.

    The other arguments are those of `svd`.

    Warns:
        ConvergenceWarning: The components are the best so far, but not converged or not certified.
        RoundingWarning: A component is only the rounding of the data.

    Raises:
        ValueError: X is not real and finite, has fewer than two rows, or an option is out of range.
    """
    with placed(X, device, comm) as place:
        options = run_options(tol, seed, max_products, time_limit, callback)
        options |= {"error_bar": bool(error_bar), "certify": bool(certify)}
        options |= {"scale": bool(scale), "log_normalise": bool(log_normalise)}
        options["start"] = (
            None if start is None else as_columns(on_host(start), np.dtype(float), "start")
        )
        data = as_samples(X)
        if place.ranks:
            place.ranks.require_same({"the features' names": fingerprint(data.columns)})
        core, dtype, _ = wrap(data.matrix, place)
        if dtype.kind == "c":
            raise ValueError("X is complex. Pass real features, or call svd.")
        fields = with_verdicts(_core.pca(core, integer(k, "k"), options), data.notices)
        for name in ("scores", "components", "mean", "scale"):
            fields[name] = place.give(fields[name].astype(dtype, copy=False))
    lost = fields.pop("lost")
    result = Pca(
        **fields, samples=data.rows, features=data.columns, annotations=dict(data.annotations)
    )
    warn_unless_ok(result)
    warn_if_lost(lost)
    return result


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
    callback: Callable[[Progress], bool | None] | None = None,
) -> Communities:
    """Splits a graph into k communities by its regularised spectral embedding.

    Args:
        graph: A dense or sparse matrix of edge weights, a networkx graph, a pandas frame of weights
            or of edges, or what `read` returns. Directed edges are made undirected, with a notice.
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
    options = run_options(tol, seed, max_products, time_limit, callback)
    options |= {
        "error_bar": bool(error_bar),
        "certify": bool(certify),
        "regularisation": None
        if regularisation is None
        else real(regularisation, "regularisation"),
        "assignment": choice(assignment, Assignment, "assignment"),
        "dimensions": None if dimensions is None else integer(dimensions, "dimensions"),
        "starts": integer(starts, "starts"),
    }
    data = as_graph(graph)
    fields = _core.communities(
        wrap_weights(data.matrix), None if k is None else integer(k, "k"), options
    )
    result = Communities(**with_verdicts(fields, data.notices), nodes=data.rows)
    warn_unless_ok(result)
    return result


def wrap_weights(weights: Any) -> _core.Operator:
    if is_complex(weights):
        raise ValueError("the weights are complex. Pass real ones.")
    return wrap_as(weights, np.dtype(np.float64)).core
