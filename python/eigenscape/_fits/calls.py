"""The four measurement models."""

import warnings
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._arrays import as_array, as_columns, cast
from .._files.matrix_file import MatrixFile
from .._gpu_arrays import on_host
from .._operators import Wrapped, wrap, wrap_as
from .._options import choice, integer, real, run_options
from .._places import HOST, Place, placed
from .._results import ConvergenceWarning, Progress, with_history
from .._solve import as_eigenpairs
from .._types import Array, MatrixLike
from .results import ErrorBar, Fit, FitReport, Solution
from .solutions import Completion, LowRank, wrap_observed

# In the order of the C++ enumerations.
Surrogate = Literal["improved", "plain"]
Noise = Literal["unknown", "gaussian", "poisson"]

Rank = int | Literal["auto"]
Callback = Callable[[Progress], bool | None]


def phase_retrieval(
    A: MatrixLike,
    y: Any,
    *,
    noise: Noise = "unknown",
    start: Any = None,
    surrogate: Surrogate = "improved",
    error_bar: bool = False,
    refine: bool = True,
    certify: bool = True,
    tol: float | None = None,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
    device: str | None = None,
) -> Fit[Array]:
    """The x of y = |A @ x|², up to its sign or phase. It is complex if A is.

    Args:
        A: An array, a sparse matrix, or a LinearOperator with `rmatvec`.
        y: One intensity for each row of A, in any shape.
        noise: Fit its likelihood at the end. If it is unknown, amplitudes are fitted.
        start: A guess of any scale, in place of the warm start.
        surrogate: The matrix whose leading eigenvector is the warm start; "plain" is the paper's.
        error_bar: Also estimate how far the warm start lies from the truth.
        refine: If false, the solution is made of the warm start.
        certify: Prove the warm start to be the leading eigenvector; if false, find it roughly.
        tol: The misfit that is small enough. Default: 1e-8, or 1e-5 in single precision.
        seed: The same seed and thread count give the same bits.
        max_products: Budget of products. One with A and one with its adjoint count as one.
        time_limit: In seconds.
        callback: Called after each step. It may return True to stop.
        device: As for `eigenpairs`, which also says how an A on a GPU is taken.

    Warns:
        ConvergenceWarning: The refinement has stalled, or the budget is spent.

    Raises:
        ValueError: A and y disagree in length, are not finite, or are too few; y is zero or holds
            no intensities; or the adjoint of A is wrong.
    """
    options = run_options(tol, seed, max_products, time_limit, callback)
    options |= _stages(surrogate, error_bar, refine, certify)
    with placed(A, device) as place:
        fields = _fit_intensities(wrap(A, place), on_host(y), noise, on_host(start), options)
        return _as_fit(fields, place.give, place)


def quadratic_sensing(
    A: MatrixLike,
    y: Any,
    rank: Rank,
    *,
    noise: Noise = "unknown",
    start: Any = None,
    surrogate: Surrogate = "improved",
    error_bar: bool = False,
    refine: bool = True,
    certify: bool = True,
    tol: float | None = None,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Fit[LowRank]:
    """The M = FFᴴ for which y[i] is the squared norm of row i of A @ F.

    `rank` may be "auto": the largest that the data support. `start` is a guess of F. The other
    arguments are those of `phase_retrieval`.
    """
    options = run_options(tol, seed, max_products, time_limit, callback)
    options |= _stages(surrogate, error_bar, refine, certify) | _rank(rank)
    return _as_fit(_fit_intensities(wrap(A), y, noise, start, options), lambda M: LowRank(**M))


def matrix_sensing(
    A: MatrixLike,
    y: Any,
    rank: Rank,
    *,
    rows: int | None = None,
    semidefinite: bool | None = None,
    surrogate: Surrogate = "improved",
    error_bar: bool = False,
    refine: bool = True,
    certify: bool = True,
    tol: float | None = None,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Fit[LowRank]:
    """The low-rank M behind linear measurements.

    Args:
        A: A stack of matrices, with y[i] = numpy.vdot(A[i], M). Or a matrix or LinearOperator,
            with y = A @ M.ravel().
        y: The measurements.
        rank: A number, or "auto" for the largest that the data support.
        rows: Of M, if A is no stack. Default: M is square.
        semidefinite: Whether M = FFᴴ. Default: if it is square.

    The other arguments are those of `phase_retrieval`.
    """
    options = run_options(tol, seed, max_products, time_limit, callback)
    options |= _stages(surrogate, error_bar, refine, certify) | _rank(rank)
    rows = None if rows is None else integer(rows, "rows")
    A = A.matrix if isinstance(A, MatrixFile) else A
    if isinstance(A, list | tuple) and A and all(map(sp.issparse, A)):
        rows = _stack_rows({each.shape for each in A}, rows)
        A = sp.vstack([each.conj().reshape(1, -1) for each in A], "csr")
    elif not sp.issparse(A) and not hasattr(A, "matvec") and (A := as_array(A, "A")).ndim == 3:
        rows = _stack_rows({A.shape[1:]}, rows)
        A = A.conj().reshape(len(A), A.shape[1] * A.shape[2])
    core, dtype, _ = _wrap_for(A, y)
    options |= {"rows": rows, "semidefinite": _switch(semidefinite, "semidefinite")}
    fields = _core.fit_linear(core, _measurements(y, dtype), options)
    return _as_fit(fields, lambda M: LowRank(**M))


def matrix_completion(
    observed: MatrixLike,
    rank: Rank,
    *,
    symmetric: bool | None = None,
    offsets: bool = True,
    ridge: float | None = None,
    surrogate: Surrogate = "improved",
    error_bar: bool = False,
    refine: bool = True,
    certify: bool = True,
    tol: float | None = None,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Fit[Completion]:
    """A low-rank matrix from some of its entries: exact if they allow that, else regularised.

    Args:
        observed: A sparse matrix, whose stored zeros count, or an array with NaN or a mask for
            each hole. Repeated entries are averaged.
        rank: A number, or "auto" for the largest that the data support.
        symmetric: Whether (i, j) and (j, i) are one entry. Default: if the entries say so.
        offsets: Whether a regularised fit has a mean, and an offset for each row and column.
        ridge: The penalty on the factors' squared norms, in the entries' units. 0 asks for an
            exact fit. Default: an exact fit if there is one, or else chosen by validation.

    The other arguments are those of `phase_retrieval`.
    """
    options = run_options(tol, seed, max_products, time_limit, callback)
    options |= _stages(surrogate, error_bar, refine, certify) | _rank(rank)
    options |= {
        "symmetric": _switch(symmetric, "symmetric"),
        "offsets": bool(offsets),
        "ridge": None if ridge is None else real(ridge, "ridge"),
    }
    return _as_fit(_core.fit_entries(wrap_observed(observed), options), lambda M: Completion(**M))


def _stages(surrogate: Surrogate, error_bar: bool, refine: bool, certify: bool) -> dict[str, Any]:
    return {
        "surrogate": choice(surrogate, Surrogate, "surrogate"),
        "error_bar": bool(error_bar),
        "refine": bool(refine),
        "certify": bool(certify),
    }


def _rank(rank: Rank) -> dict[str, Any]:
    if isinstance(rank, str) and rank != "auto":
        raise ValueError(f'rank is {rank!r}. Pass a whole number, or "auto".')
    return {"rank": None if isinstance(rank, str) else integer(rank, "rank")}


def _switch(value: Any, name: str) -> bool | None:
    if value is not None and not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} is {value!r}. Pass True, False or None.")
    return None if value is None else bool(value)


def _stack_rows(shapes: set[tuple[int, ...]], rows: int | None) -> int:
    (height, _), *others = shapes
    if others or rows not in (None, height):
        raise ValueError(
            f"the matrices in A have shape {', '.join(map(str, shapes))}. Give them all the shape "
            "of the unknown matrix, and leave rows out."
        )
    return height


def _wrap_for(A: MatrixLike, y: Any) -> Wrapped:
    wrapped = wrap(A)
    if np.iscomplexobj(y) and wrapped.dtype.kind != "c":
        return wrap_as(A, np.result_type(wrapped.dtype, np.complex64))
    return wrapped


def _measurements(y: Any, dtype: np.dtype[Any]) -> Array:
    return cast(y.matrix if isinstance(y, MatrixFile) else y, dtype, "y").ravel()


def _fit_intensities(
    A: Wrapped, y: Any, noise: Noise, start: Any, options: dict[str, Any]
) -> dict[str, Any]:
    core, dtype, (_, n) = A
    if np.iscomplexobj(y) and np.imag(y).any():
        raise ValueError("y is complex. Pass the intensities abs(A @ x) ** 2.")
    if start is not None:
        is_signal = options.get("rank", 1) == 1 and np.size(start) == n
        start = as_columns(np.ravel(start) if is_signal else start, dtype, "start")
    options |= {"noise": choice(noise, Noise, "noise"), "start": start}
    return _core.fit_intensities(core, _measurements(y, np.finfo(dtype).dtype), options)


def _as_fit(
    fields: dict[str, Any], solution: Callable[[Any], Solution], place: Place = HOST
) -> Fit[Solution]:
    """Warns the caller of the caller."""
    if spectral := fields["spectral"]:
        spectral["vectors"] = place.give(spectral["vectors"])
    fit = Fit(
        spectral and as_eigenpairs(spectral, {"which": "largest"}, None, place),
        solution(fields["solution"]),
        FitReport(**with_history(fields["report"])),
        fields["error_bar"] and ErrorBar(*fields["error_bar"]),
    )
    if not fit.ok:
        warnings.warn(str(fit.report), ConvergenceWarning, stacklevel=3)
    return fit
