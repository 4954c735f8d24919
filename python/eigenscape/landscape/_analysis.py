"""`classify`, `critical_point` and `compare`."""

import warnings
from typing import Any, TypeVar

import numpy as np

from .. import _core
from .._operators import widened, wrap
from .._options import Callback, integer, run_options
from .._results import ConvergenceWarning, as_report
from .._types import MatrixLike
from ._input import shaped_like, weight_list, with_matrix
from ._results import Classification, Comparison, CriticalPoint, Deviation, Inequality, Match

Result = TypeVar("Result", Classification, Comparison, CriticalPoint)


def classify(
    M: MatrixLike,
    X: Any,
    *,
    tol: float | None = None,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Classification:
    """Which case of Theorems III.1 and III.3 holds at X, for the weights (r, …, 1).

    Args:
        M: Symmetric or Hermitian, in any form that `eigenpairs` takes.
        X: Orthonormal columns, or one unit vector.
        tol: For the eigenpairs of M. Default: 1e-10, or all that rounding allows.
        seed: For the solvers' random starts.
        max_products: For all the eigenproblems together.
        time_limit: In seconds.
        callback: Called after each step. It may return True to stop.

    Warns:
        ConvergenceWarning: The region is undecided.

    Raises:
        ValueError: M is not Hermitian, X is not orthonormal, or their shapes disagree.
    """
    options = run_options(tol, seed, max_products, time_limit, callback)
    core, (point,) = with_matrix(M, X=X)
    fields = _core.classify(core, point, options)
    fields["bounds"] = _by_name(fields["bounds"])
    if fields["escape"] is not None:
        fields["escape"] = shaped_like(X, fields["escape"])
    return _finish(Classification, fields)


def critical_point(
    M: MatrixLike,
    indices: Any,
    weights: Any = None,
    *,
    tol: float | None = None,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> CriticalPoint:
    """The point whose columns are these eigenvectors, with its Hessian's spectrum in closed form.

    The indices are distinct and count from 0, so (0, …, r − 1) is the minimum. The keywords are
    those of `classify`.
    """
    options = run_options(tol, seed, max_products, time_limit, callback)
    if not np.iterable(indices) or isinstance(indices, set | frozenset):
        raise ValueError(
            f"indices is {indices!r}. Pass one for each column in order, as in (0, 2)."
        )
    omega = [integer(index, "an index") for index in indices]
    fields = _core.critical_point(wrap(M).core, omega, weight_list(weights), options)
    return _finish(CriticalPoint, fields)


def compare(
    M: MatrixLike,
    Y: MatrixLike,
    r: int,
    *,
    tol: float | None = None,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Comparison:
    """The landscape of the population matrix M against that of its surrogate Y, for r columns.

    A multiple of the identity in Y changes nothing. The keywords are those of `classify`.
    """
    options = run_options(tol, seed, max_products, time_limit, callback)
    population, empirical = wrap(M), wrap(Y)
    dtype = np.result_type(population.dtype, empirical.dtype)
    population, empirical = widened(M, population, dtype), widened(Y, empirical, dtype)
    fields = _core.compare(population.core, empirical.core, integer(r, "r"), options)
    for name in ("gradient_deviation", "hessian_deviation"):
        fields[name] = Deviation(*fields[name])
    fields["conditions"] = _by_name(fields["conditions"])
    fields["matches"] = tuple(Match(*match) for match in fields["matches"])
    return _finish(Comparison, fields)


def _by_name(inequalities: list[tuple[Any, ...]]) -> dict[str, Inequality]:
    return {name: Inequality(*rest) for name, *rest in inequalities}


def _finish(kind: type[Result], fields: dict[str, Any]) -> Result:
    result = kind(**{**fields, "report": as_report(fields["report"])})
    if not result.ok:
        warnings.warn(str(result), ConvergenceWarning, stacklevel=3)
    return result
