"""SciPy's `svds` on the core. Programs match on its error messages, so these contain SciPy's."""

from typing import Any

import numpy as np

from .._arrays import as_array, as_columns
from .._core import scipy as core
from .._gpu_arrays import dtype_of, on_host
from .._operators import wrap
from .._places import placed
from .._solve import find_triplets
from .._tensors import like
from .._types import MatrixLike
from .centred import in_core_if_centred
from .common import CORE_WHICH, core_options, deliver, refuse_long_double, seed_of, unwrapped


def svds(
    A: MatrixLike,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: Any = None,
    options: Any = None,
    *,
    random_state: Any = None,
    device: str | None = None,
) -> Any:
    """`(U, s, Vh)` with `s` ascending, as `scipy.sparse.linalg.svds` gives them, and certified.

    `solver` only decides which arguments are valid: one algorithm serves all three names. GPU
    arrays and `device` are taken as `eigenpairs` takes them.

    Warns:
        ConvergenceWarning: A value is missed or not converged, or that could not be ruled out.
        RoundingWarning: A value is only the rounding of much larger entries.

    Raises:
        scipy.sparse.linalg.ArpackNoConvergence: `maxiter` is spent.
        ValueError: A is not finite, or an option is bad.
    """
    solver, which = str(solver).lower(), str(which).upper()
    _require(
        solver in ("arpack", "lobpcg", "propack"), "solver must be one of arpack, lobpcg, propack"
    )
    given, A = A, in_core_if_centred(unwrapped(A))
    _require(np.issubdtype(dtype_of(A), np.number), "`A` must be of numeric data type")
    _require(0 not in A.shape, "`A` must not be empty")
    refuse_long_double(dtype_of(A))
    n, ncv = min(A.shape), ncv if solver == "arpack" else None
    _require(
        int(k) == k and 0 < k < n + (solver == "propack"),
        "`k` must be an integer satisfying `0 < k < min(A.shape)`",
    )
    _require(
        ncv is None or (int(ncv) == ncv and k < ncv < n),
        "`ncv` must be an integer satisfying `k < ncv < min(A.shape)`",
    )
    _require(not tol < 0 and np.isfinite(tol), "`tol` must be a non-negative floating point value")
    _require(which in ("LM", "SM"), "`which` must be in {'LM', 'SM'}")
    length = A.shape[0] if solver == "propack" else n
    if v0 is not None:
        v0 = np.atleast_1d(as_array(on_host(v0), "v0"))
        _require(v0.dtype.kind in "fc", "`v0` must be of floating or complex floating data type")
        _require(v0.shape == (length,), f"`v0` must have shape ({length},)")
    _require(
        maxiter is None or (int(maxiter) == maxiter and maxiter > 0),
        "`maxiter` must be a positive integer",
    )
    _require(
        return_singular_vectors in (True, False, "u", "vh"),
        "`return_singular_vectors` must be in {True, False, 'u', 'vh'}",
    )
    if rng is not None and random_state is not None:
        raise TypeError("svds() got both `rng` and `random_state`. Pass one.")
    rng = random_state if rng is None else rng
    try:
        seed = seed_of(rng)
    except TypeError:
        raise ValueError("`rng` must be None, a seed, a Generator or a RandomState.") from None

    settings = core_options(core.SvdsOptions, n, int(k), ncv, maxiter, min(tol, 1) ** 2, seed)
    settings.which = CORE_WHICH["SA" if which == "SM" else "LA"]
    settings.starts_on_left = solver == "propack" or n < A.shape[1]
    with placed(A, device) as place:
        wrapped = wrap(A, place)
        if v0 is not None:
            v0 = v0 if wrapped.dtype.kind == "c" else v0.real
            settings.start = as_columns(v0, wrapped.dtype, "v0")
        found, (left, right) = find_triplets(core.svds, wrapped, int(k), settings, place)
        s = found.values
        deliver(found, s**2, right if n == A.shape[1] else left, place)
        if which == "LM":
            rising = place.give(np.arange(len(s))[::-1].copy())
            s, left, right = s[::-1].copy(), left.T[rising].T, right.T[rising].T
        if not return_singular_vectors:
            return like(given, place.give(s))
        U = None if return_singular_vectors == "vh" else left
        Vh = None if return_singular_vectors == "u" else right.conj().T
        return like(given, (U, place.give(s), Vh))


def _require(holds: Any, message: str) -> None:
    if not holds:
        raise ValueError(f"{message}.")
