"""`eigenpairs` and `certify`."""

import warnings
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from scipy.linalg import cython_lapack

from . import _core
from ._arrays import as_columns
from ._files.matrix_file import MatrixFile
from ._operators import wrap
from ._options import choice, integer, real, run_options
from ._results import Certificate, ConvergenceWarning, Eigenpairs, Path, Progress, as_report
from ._types import Array, MatrixLike

# In the order of the C++ enumerations.
Which = Literal["largest", "smallest", "magnitude"]
Method = Literal["auto", "lanczos", "direct", "gradient", "riemannian_cg", "trust_region"]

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
        method: Block Lanczos, a dense factorisation, or whichever is faster. The other three
            descend the Brockett cost and record their path.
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
    shared = run_options(tol, seed, max_products, time_limit, callback)
    shared |= _certifying(which, failure_probability)
    core, dtype, _ = wrap(A)
    guesses = None if start is None else as_columns(start, dtype, "start")
    fields = _core.eigenpairs(
        core, integer(k, "k"), guesses, bool(certify), choice(method, Method, "method"), shared
    )
    result = Eigenpairs(
        values=fields["values"],
        vectors=fields["vectors"],
        residuals=fields["residuals"],
        resolved=np.array(fields["resolved"]),
        certificate=fields["certificate"] and Certificate(which=which, **fields["certificate"]),
        report=as_report(fields["report"]),
        labels=A.row_labels if isinstance(A, MatrixFile) else None,
        path=fields["path"] and _path(**fields["path"]),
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
    shared = run_options(tol, seed, max_products, time_limit, callback)
    shared |= _certifying(which, failure_probability)
    core, dtype, _ = wrap(A)
    fields = _core.certify(core, as_columns(vectors, dtype, "vectors"), shared)
    return Certificate(which=which, **fields)


def _certifying(which: Which, failure_probability: float) -> dict[str, Any]:
    return {
        "which": choice(which, Which, "which"),
        "failure_probability": real(failure_probability, "failure_probability"),
    }


def _path(costs: Array, gradient_norms: Array, escapes: list[int], points: list[Array]) -> Path:
    return Path(costs, gradient_norms, tuple(escapes), np.array(points) if points else None)
