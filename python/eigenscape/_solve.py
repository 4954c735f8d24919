"""`eigenpairs` and `certify`."""

import numbers
import warnings
from collections.abc import Callable
from typing import Any, Literal, get_args

import numpy as np
from scipy.linalg import cython_lapack

from . import _core
from ._arrays import as_columns
from ._files.matrix_file import MatrixFile
from ._operators import wrap
from ._results import Certificate, ConvergenceWarning, Eigenpairs, Progress, Report
from ._types import MatrixLike

# In the order of the C++ enumerations.
Which = Literal["largest", "smallest", "magnitude"]
Method = Literal["auto", "lanczos", "direct"]

_core.use_lapack(cython_lapack.__pyx_capi__["dsyevd"], cython_lapack.__pyx_capi__["zheevd"])


def eigenpairs(
    A: MatrixLike,
    k: int,
    which: Which = "largest",
    tol: float | None = None,
    start: Any = None,
    certify: bool = True,
    method: Method = "auto",
    seed: int = 0,
    *,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callable[[Progress], bool | None] | None = None,
    failure_probability: float = 1e-6,
) -> Eigenpairs:
    """The k extreme eigenpairs of a symmetric or Hermitian matrix.

    Args:
        A: An array, a SciPy sparse matrix, a LinearOperator, or what `read` returns.
        k: How many pairs, from 1 to the size of A.
        which: The algebraically largest or smallest values, or the largest in magnitude.
        tol: A pair has converged once ‖Ax − λx‖ ≤ tol · |λ|, or once rounding allows no better.
            Default: 1e-8, or 1e-4 in single precision.
        start: Any number of guesses, as columns.
        certify: Prove that no eigenvalue is missed, and repair the answer if one is.
        method: Block Lanczos, a dense factorisation, or whichever is faster.
        seed: The same seed and thread count give the same bits.
        max_products: Budget of products with A, counted per vector.
        time_limit: In seconds.
        callback: Called after each step. It may return True to stop.
        failure_probability: The chance allowed to the certificate of being wrong.

    Warns:
        ConvergenceWarning: The pairs are the best so far, but not converged or not certified.

    Raises:
        ValueError: A is not square, finite and Hermitian, or an option is out of range.
    """
    shared = _shared(which, tol, seed, max_products, time_limit, callback, failure_probability)
    core, dtype, _ = wrap(A)
    guesses = None if start is None else as_columns(start, dtype, "start")
    fields = _core.eigenpairs(
        core, _integer(k, "k"), guesses, bool(certify), _choice(method, Method, "method"), shared
    )
    report = fields["report"]
    report["history"] = tuple(Progress(*step) for step in report["history"])
    result = Eigenpairs(
        values=fields["values"],
        vectors=fields["vectors"],
        residuals=fields["residuals"],
        resolved=np.array(fields["resolved"]),
        certificate=fields["certificate"] and Certificate(which=which, **fields["certificate"]),
        report=Report(**report),
        labels=A.row_labels if isinstance(A, MatrixFile) else None,
    )
    if not result.ok:
        cause = result.certificate if result.report.status == "converged" else result.report
        warnings.warn(str(cause), ConvergenceWarning, stacklevel=2)
    return result


def certify(
    A: MatrixLike,
    vectors: Any,
    which: Which = "largest",
    tol: float | None = None,
    seed: int = 0,
    *,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callable[[Progress], bool | None] | None = None,
    failure_probability: float = 1e-6,
) -> Certificate:
    """Judges whether the columns of `vectors` span the wanted eigenvectors of A.

    Their order and scale do not matter. `tol` is the tolerance they were solved to. The other
    arguments are those of `eigenpairs`.
    """
    shared = _shared(which, tol, seed, max_products, time_limit, callback, failure_probability)
    core, dtype, _ = wrap(A)
    fields = _core.certify(core, as_columns(vectors, dtype, "vectors"), shared)
    return Certificate(which=which, **fields)


def _choice(value: str, choices: Any, name: str) -> int:
    if value not in get_args(choices):
        raise ValueError(f"{name} is {value!r}. Choose one of: {', '.join(get_args(choices))}.")
    return get_args(choices).index(value)


def _integer(value: Any, name: str, least: int = -(2**63), most: int = 2**63 - 1) -> int:
    is_whole = isinstance(value, numbers.Integral) or (
        isinstance(value, float) and value.is_integer()
    )
    if isinstance(value, bool) or not is_whole:
        raise ValueError(f"{name} is {value!r}. Pass a whole number.")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} is {value}. Choose it from {max(least, 0)} to {most}.")
    return int(value)


def _real(value: Any, name: str) -> float:
    if not isinstance(value, numbers.Real):
        raise ValueError(f"{name} is {value!r}. Pass a real number.")
    return float(value)


def _shared(
    which: Which,
    tol: float | None,
    seed: int,
    max_products: int | None,
    time_limit: float | None,
    callback: Callable[[Progress], bool | None] | None,
    failure_probability: float,
) -> dict[str, Any]:
    if callback is not None and not callable(callback):
        raise ValueError(f"callback is {callback!r}. Pass a function of one argument.")
    return {
        "which": _choice(which, Which, "which"),
        "tol": None if tol is None else _real(tol, "tol"),
        "seed": _integer(seed, "seed", 0, 2**64 - 1),
        "max_products": None if max_products is None else _integer(max_products, "max_products"),
        "time_limit": None if time_limit is None else _real(time_limit, "time_limit"),
        "callback": None if callback is None else lambda step: _asks_to_stop(callback, step),
        "failure_probability": _real(failure_probability, "failure_probability"),
    }


def _asks_to_stop(callback: Callable[[Progress], bool | None], step: tuple[Any, ...]) -> bool:
    # Only a boolean counts: `lambda p: log.write(...)` returns a number, and means no stop.
    answer = callback(Progress(*step))
    return isinstance(answer, bool | np.bool_) and bool(answer)
