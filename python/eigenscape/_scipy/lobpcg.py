"""SciPy's `lobpcg` on the core."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._arrays import as_array, as_columns, working_dtype
from .._core import scipy as core
from .._objects import plain, require_one_order
from .._operators import wrap_as
from .._results import ConvergenceWarning
from .._tensors import like
from .._types import Array, MatrixLike
from .common import CORE_WHICH, core_options, shortfall, warn

LOOSEST_TOLERANCE = 1e-4
"""SciPy's is absolute and grows with n, so by default it can leave small values no digit."""
LARGEST_FACTORISED = 250_000
"""Up to this size, factors can take over where iterating is slow, and that beats even multigrid:
no preconditioner speeds up the certificate."""


def lobpcg(
    A: MatrixLike,
    X: Any,
    B: MatrixLike = None,
    M: MatrixLike = None,
    Y: Any = None,
    tol: float | None = None,
    maxiter: int | None = None,
    largest: bool = True,
    verbosityLevel: int = 0,
    retLambdaHistory: bool = False,
    retResidualNormsHistory: bool = False,
    restartControl: int = 20,
) -> Any:
    """`(w, V)` for as many pairs as X has columns, as `scipy.sparse.linalg.lobpcg` gives them.

    They are certified, whichever method finds them. A history has only its last entry.

    Warns:
        ConvergenceWarning: The pairs are the best so far: `maxiter` is spent, a value is missed,
            or that could not be ruled out.

    Raises:
        ValueError: A is not finite and Hermitian, B is not positive definite, or shapes differ.
    """
    require_one_order(A, B=B)
    start = _block(X, "X")
    n, k = start.shape
    matrices = {"A": plain(A, "A"), "B": plain(B, "B"), "M": plain(M, "M")}
    constraints = None if Y is None else _block(Y, "Y")
    dtype = _common_dtype(start, constraints, matrices["A"], matrices["B"])
    operator, mass, preconditioner = (
        None if given is None else _operator(given, n, dtype, role)
        for role, given in matrices.items()
    )
    if operator is None:
        raise ValueError("A is None. Pass a matrix, a LinearOperator or a function.")
    is_asked = tol is not None and tol > 0
    if tol is None or not is_asked:
        tol = float(np.sqrt(np.finfo(dtype).eps)) * n

    # The caller's count of iterations was meant for the preconditioner, and goes with it.
    has_entries = not any(callable(matrices[role]) for role in "AB")
    is_spare = n <= LARGEST_FACTORISED or not callable(matrices["M"])
    is_replaced = preconditioner is not None and has_entries and is_spare
    budget = None if is_replaced else maxiter
    options = core_options(core.EigshOptions, n, k, None, budget, min(tol, LOOSEST_TOLERANCE), 0)
    options.which, options.mass = CORE_WHICH["LA" if largest else "SA"], mass
    options.preconditioner = None if is_replaced else preconditioner
    options.start = as_columns(start[:, :n], dtype, "X")
    if constraints is not None:
        options.excluded = as_columns(constraints, dtype, "Y")

    found = core.lobpcg(operator, min(k, n), tol, options)
    if verbosityLevel:
        print(f"{found.report.message}\nvalues: {found.values}\nresiduals: {found.residuals}")
    if (is_asked or found.report.status != "converged") and found.residuals.max() > tol:
        # Programs match on SciPy's words.
        warn(
            f"Exited postprocessing with accuracies {found.residuals}, not reaching the requested "
            f"tolerance {tol}. Raise tol or maxiter.",
            ConvergenceWarning,
        )
    elif doubt := shortfall(found):
        warn(doubt, ConvergenceWarning)
    histories = [[found.values]] * bool(retLambdaHistory)
    histories += [[found.residuals]] * bool(retResidualNormsHistory)
    return like(A, (found.values, np.ascontiguousarray(found.vectors), *histories))


def _block(given: Any, role: str) -> Array:
    block = as_array(given, role)
    if block.ndim != 2:
        raise ValueError(f"{role} has shape {block.shape}. Pass a 2-D array, of columns.")
    return block


def _common_dtype(*operands: Any) -> np.dtype[Any]:
    """Whole numbers take the precision of the rest."""
    types = [getattr(operand, "dtype", None) for operand in operands]
    inexact = [dtype for dtype in types if dtype is not None and np.dtype(dtype).kind in "fc"]
    return working_dtype(np.result_type(*inexact) if inexact else None)


def _operator(given: MatrixLike, n: int, dtype: np.dtype[Any], role: str) -> Any:
    if callable(given) and not hasattr(given, "matvec"):  # It takes blocks.
        given = SimpleNamespace(shape=(n, n), dtype=dtype, matvec=given, matmat=given)
    elif not (callable(given) or sp.issparse(given)):
        given = as_array(given, role)
    if tuple(given.shape) != (n, n):
        raise ValueError(f"{role} has shape {given.shape}, but X has {n} rows. Make them agree.")
    return wrap_as(given, dtype).core
