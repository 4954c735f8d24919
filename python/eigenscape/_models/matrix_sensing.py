"""Matrix sensing: a low-rank matrix from linear measurements."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._arrays import as_array, vetted
from .._core import matrix_sensing as core
from .._estimate.fit import (
    Bars,
    Fit,
    Rank,
    Surrogate,
    as_fit,
    checked_rank,
    measurements,
    set_stages,
)
from .._estimate.low_rank import LowRank, save_low_rank
from .._objects import plain
from .._operators import Wrapped, wrap, wrap_as
from .._options import Callback, integer, run_options, switch
from .._tensors import like
from .._types import MatrixLike

__all__ = ["matrix_sensing"]


def matrix_sensing(
    A: MatrixLike,
    y: Any,
    rank: Rank,
    *,
    rows: int | None = None,
    semidefinite: bool | None = None,
    surrogate: Surrogate = "improved",
    error_bar: Bars = False,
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
        rank: A number, or "auto" for the lowest that leaves only noise.
        rows: Of M, if A is no stack. Default: M is square.
        semidefinite: Whether M = FFᴴ. Default: if it is square.

    The other arguments are those of `phase_retrieval`.
    """
    options = run_options(_core.FitOptions, tol, seed, max_products, time_limit, callback)
    set_stages(options, surrogate, error_bar, refine, certify)
    r = checked_rank(rank)
    rows = None if rows is None else integer(rows, "rows")
    given, y = A, vetted(plain(y, "y"), "y")
    A = [plain(each) for each in A] if isinstance(A, list | tuple) else plain(A)
    if isinstance(A, list | tuple) and A and all(map(sp.issparse, A)):
        rows = _stack_rows({each.shape for each in A}, rows)
        A = sp.vstack([each.conj().reshape(1, -1) for each in A], "csr")
    elif not sp.issparse(A) and not hasattr(A, "matvec") and (A := as_array(A, "A")).ndim == 3:
        rows = _stack_rows({A.shape[1:]}, rows)
        A = A.conj().reshape(len(A), A.shape[1] * A.shape[2])
    wrapped = _wrap_for(A, y)
    model = core.SensingOptions()
    model.rows, model.semidefinite = rows, switch(semidefinite, "semidefinite")
    found, M = core.matrix_sensing(wrapped.core, measurements(y, wrapped.dtype), r, options, model)
    return like(given, as_fit(found, LowRank(M.left, M.right)))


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


def save(path: Path, fit: Fit[LowRank]) -> None:
    save_low_rank(path, "matrix_sensing", fit)
