"""`classify`, `critical_point` and `compare`."""

import warnings
from typing import Any, TypeVar, cast

import numpy as np

from .._core import landscape as core
from .._from_core import as_report
from .._operators import widened, wrap
from .._options import Callback, integer, run_options
from .._results import ConvergenceWarning
from .._tensors import like
from .._types import MatrixLike
from ._input import shaped_like, weight_list, with_matrix
from ._results import (
    Classification,
    Comparison,
    CriticalPoint,
    Deviation,
    Inequality,
    Match,
    Region,
)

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
    options = run_options(core.Options, tol, seed, max_products, time_limit, callback)
    operator, (point,) = with_matrix(M, X=X)
    found = core.classify(operator, point, options)
    result = Classification(
        region=cast(Region, found.region),
        message=found.message,
        cost=found.cost,
        gradient_norm=found.gradient_norm,
        curvature=found.curvature,
        curvature_error=found.curvature_error,
        values=found.values,
        gap=found.gap,
        epsilon=found.epsilon,
        eta=found.eta,
        indices=tuple(found.indices),
        distance=found.distance,
        bounds=_by_name(found.bounds),
        escape=None if found.escape is None else shaped_like(X, found.escape),
        report=as_report(found.report),
    )
    return like(M, _warned_unless_ok(result))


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
    options = run_options(core.Options, tol, seed, max_products, time_limit, callback)
    if not np.iterable(indices) or isinstance(indices, set | frozenset):
        raise ValueError(
            f"indices is {indices!r}. Pass one for each column in order, as in (0, 2)."
        )
    omega = [integer(index, "an index") for index in indices]
    found = core.critical_point(wrap(M).core, omega, weight_list(weights), options)
    result = CriticalPoint(
        message=found.message,
        vectors=found.vectors,
        values=found.values,
        cost=found.cost,
        gap=found.gap,
        hessian_spectrum=found.hessian_spectrum,
        complete=found.complete,
        morse_index=found.morse_index,
        report=as_report(found.report),
    )
    return like(M, _warned_unless_ok(result))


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
    options = run_options(core.Options, tol, seed, max_products, time_limit, callback)
    population, empirical = wrap(M), wrap(Y)
    dtype = np.result_type(population.dtype, empirical.dtype)
    population, empirical = widened(M, population, dtype), widened(Y, empirical, dtype)
    found = core.compare(population.core, empirical.core, integer(r, "r"), options)
    result = Comparison(
        message=found.message,
        noise=found.noise,
        shift=found.shift,
        gap=found.gap,
        epsilon=found.epsilon,
        eta=found.eta,
        gradient_deviation=_as_deviation(found.gradient_deviation),
        hessian_deviation=_as_deviation(found.hessian_deviation),
        conditions=_by_name(found.conditions),
        matches=tuple(map(_as_match, found.matches)),
        distance=found.distance,
        subspace_distance=found.subspace_distance,
        paper_bound=found.paper_bound,
        davis_kahan_bound=found.davis_kahan_bound,
        population_minimum=found.population_minimum,
        empirical_minimum=found.empirical_minimum,
        report=as_report(found.report),
    )
    return like(M, _warned_unless_ok(result))


def _by_name(claims: list[core.Inequality]) -> dict[str, Inequality]:
    return {c.name: Inequality(c.statement, c.left, c.right, c.holds) for c in claims}


def _as_deviation(found: core.Deviation) -> Deviation:
    return Deviation(found.at_minimum, found.sharp, found.paper)


def _as_match(found: core.Match) -> Match:
    return Match(
        tuple(found.indices), found.distance, found.population_curvature, found.empirical_curvature
    )


def _warned_unless_ok(result: Result) -> Result:
    if not result.ok:
        warnings.warn(str(result), ConvergenceWarning, stacklevel=3)
    return result
