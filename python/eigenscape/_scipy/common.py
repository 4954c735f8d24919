"""What `eigsh`, `svds` and `lobpcg` share: SciPy's ways with input, budgets and failure."""

import os
import sys
import warnings
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import ArpackNoConvergence, aslinearoperator

from .. import _core
from .._gpu_arrays import library_of
from .._objects import plain
from .._options import Options, run_options
from .._places import Place
from .._results import ConvergenceWarning, warn_if_lost
from .._types import Array, MatrixLike

CORE_WHICH = {
    "LA": _core.Which.largest,
    "SA": _core.Which.smallest,
    "LM": _core.Which.magnitude,
    "SM": _core.Which.magnitude,
}
LOOSEST_TOLERANCE = 0.1
PRODUCTS_PER_BASIS_VECTOR = 4
"""A block of four may need that many times the products of ARPACK's single vector."""
is_standing_in = ContextVar("is_standing_in", default=False)
"""Under a patch, as from SciPy, rounding draws no warning and complex pairs come best first."""


class NoConvergence(ArpackNoConvergence):  # type: ignore[misc]
    """`maxiter` is spent. `eigenvalues` and `eigenvectors` hold the pairs that have converged."""

    def __init__(self, message: str, eigenvalues: Array, eigenvectors: Array) -> None:
        RuntimeError.__init__(self, message)
        self.eigenvalues = eigenvalues
        self.eigenvectors = eigenvectors

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.eigenvalues, self.eigenvectors)


def unwrapped(A: MatrixLike) -> MatrixLike:
    """A's entries if it has any, and else a LinearOperator."""
    if library_of(A) is not None:
        return A.A if type(A).__name__ == "MatrixLinearOperator" else A
    A = plain(A)
    if A is None or sp.issparse(A):
        return A
    if not (isinstance(A, np.ndarray) or hasattr(A, "matvec")):
        raise TypeError(
            f"the type {type(A).__name__} is not understood. Pass a NumPy array, a SciPy sparse "
            "matrix or a LinearOperator."
        )
    operator = aslinearoperator(A)
    entries = operator.A if type(operator).__name__ == "MatrixLinearOperator" else None
    return entries if sp.issparse(entries) or isinstance(entries, np.ndarray) else operator


def refuse_long_double(dtype: Any) -> None:
    if np.dtype(dtype).char in "gG":
        raise ValueError(f"the entries have type {dtype}. Convert them to double precision.")


def seed_of(rng: Any) -> int:
    if rng is None:
        return 0
    if isinstance(rng, np.random.RandomState):
        return int(rng.randint(2**31))
    return int(np.random.default_rng(rng).integers(2**62))


def core_options(
    kind: type[Options],
    n: int,
    k: int,
    ncv: int | None,
    maxiter: float | None,
    tol: float,
    seed: int,
) -> Options:
    basis = max(2 * k + 1, 20, ncv or 0)
    restarts = max(10 * n, 2000) if maxiter is None else min(maxiter, 1e12)
    budget = min(int(PRODUCTS_PER_BASIS_VECTOR * basis * max(restarts, 1)), 2**60)
    return run_options(kind, min(max(float(tol), 0), LOOSEST_TOLERANCE), seed, budget, None, None)


def _callers_level() -> int:
    """The `stacklevel` of the first frame outside eigenscape, however a patch has led here."""
    package, frame, level = str(Path(__file__).parents[1]) + os.sep, sys._getframe(1), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    return level


def warn(message: str, category: type[Warning]) -> None:
    warnings.warn(message, category, stacklevel=_callers_level())


def shortfall(found: _core.Eigenpairs | _core.Svd) -> str | None:
    """Why the answer is in doubt, if it is."""
    certificate = found.certificate
    assert certificate is not None
    verdict = certificate.verdict
    # Without factors of M the probes can find a missed value, but state no probability.
    is_screened = verdict == "undecided" and certificate.failure_probability == 0
    if verdict in ("optimal", "tie") or (is_screened and found.report.status == "converged"):
        return None
    return f"{verdict}: {certificate.message}"


def deliver(
    found: _core.Eigenpairs | _core.Svd, values: Array, vectors: Array, place: Place
) -> None:
    """Raises if the budget ended before convergence, and warns of any other shortfall."""
    report, certificate = found.report, found.certificate
    assert certificate is not None
    if certificate.verdict == "unconverged" and report.status == "product_limit":
        done = np.array(found.converged, bool)
        raise NoConvergence(
            f"No convergence: {done.sum()} of {len(done)} values converged after "
            f"{report.products} products. Raise maxiter or tol.",
            place.give(values[done]),
            vectors[:, place.give(done)],
        )
    if doubt := shortfall(found):
        warn(doubt, ConvergenceWarning)
    if found.lost and not is_standing_in.get():
        warn_if_lost(found.lost, stacklevel=_callers_level() + 1)
