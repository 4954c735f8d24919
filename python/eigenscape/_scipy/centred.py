"""scikit-learn and scanpy hand a sparse matrix's PCA to `svds` as functions that centre it.

Products in Python run on one thread, and take most of the time. So the matrix is taken out of the
function, and the core centres it, provided that both then give the same product.
"""

from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._core import scipy as core
from .._operators import CoreOperator, Wrapped, wrap
from .._types import MatrixLike, Sparse

ROUNDINGS = 30
"""How many rounding errors the two products may differ by. Dwarfing means make it more."""


def _matrix_behind(A: Any) -> Sparse | None:
    function = getattr(A, "_CustomLinearOperator__matvec_impl", None)
    if str(getattr(function, "__module__", "")).split(".")[0] not in ("sklearn", "scanpy"):
        return None
    held = [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
    return next((X for X in held if sp.issparse(X) and X.shape == A.shape), None)


def _wrap_centred(X: Sparse) -> Wrapped:
    wrapped = wrap(X)
    return wrapped._replace(core=core.centred(wrapped.core))


def in_core_if_centred(A: MatrixLike) -> MatrixLike:
    X = _matrix_behind(A)
    if X is None or X.dtype != A.dtype or X.dtype.char not in "fd":
        return A
    ours = CoreOperator(partial(_wrap_centred, X))
    x = np.random.default_rng(0).standard_normal(A.shape[1]).astype(X.dtype)
    theirs = A.matvec(x)
    # NumPy's norms would wake the BLAS's threads, which then spin against ours.
    allowed = ROUNDINGS * np.finfo(X.dtype).eps * abs(theirs).max()
    return ours if abs(ours.matvec(x) - theirs).max() <= allowed else A
