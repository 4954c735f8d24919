"""SciPy's `eigsh` on the core."""

from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse.linalg import aslinearoperator

from .._arrays import as_array, as_columns, is_complex
from .._core import scipy as core
from .._gpu_arrays import dtype_of, library_of, on_host
from .._objects import plain, require_one_order
from .._operators import wrap_together
from .._places import HOST, placed
from .._tensors import like
from .._types import Array, MatrixLike
from .common import (
    CORE_WHICH,
    core_options,
    deliver,
    is_standing_in,
    refuse_long_double,
    seed_of,
    unwrapped,
    warn,
)

_WHICH = ("LM", "SM", "LA", "SA", "BE")


class Ranking(NamedTuple):
    """`which` ranks offset + gain / (λ − near) or, without a shift, offset + gain · λ."""

    near: float | None = None
    gain: float = 1
    offset: float = 0

    def reciprocal(self) -> "Ranking":
        if self.near is None:
            return Ranking(0)
        if self.offset == 0:
            return Ranking(None, 1 / self.gain, -self.near / self.gain)
        ratio = self.gain / self.offset
        return Ranking(self.near - ratio, -ratio / self.offset, 1 / self.offset)


def eigsh(
    A: MatrixLike,
    k: int = 6,
    M: MatrixLike = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: float | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: MatrixLike = None,
    OPinv: MatrixLike = None,
    mode: str = "normal",
    rng: Any = None,
    *,
    device: str | None = None,
) -> Any:
    """k eigenvalues `w`, or `(w, V)`, as `scipy.sparse.linalg.eigsh` gives them, and certified.

    GPU arrays and `device` are taken as `eigenpairs` takes them.

    Warns:
        ConvergenceWarning: A value is missed or not converged, or that could not be ruled out.
        RoundingWarning: A value is only the rounding of much larger entries.

    Raises:
        scipy.sparse.linalg.ArpackNoConvergence: `maxiter` is spent.
        ValueError: A is not finite and Hermitian, M is not positive definite, or an option is bad.
    """
    require_one_order(A, M=M)
    given, A, given_mass = A, plain(A), plain(M)
    is_dense = isinstance(A, np.ndarray)
    A, M = unwrapped(A), unwrapped(given_mass)
    _check_matrices(A, M, k, which, mode)
    if is_complex(A):
        which = {"LR": "LA", "SR": "SA"}.get(which, which)
    n, k = A.shape[0], int(k)
    if k >= n - (is_complex(A) and is_dense):
        with placed(given, device) as place:
            dense = A if is_dense and place is HOST else None
            return like(given, _all_pairs(dense, given_mass, return_eigenvectors))
    _check_options(k, M, sigma, which, ncv, maxiter, Minv, OPinv, mode)

    ranking, Minv, OPinv = Ranking(), unwrapped(Minv), unwrapped(OPinv)
    shift = 0 if sigma is None else float(np.real(sigma))
    is_swapped = sigma is not None and mode == "buckling"
    if is_swapped:
        # Here A is the definite matrix, so the problem is Mx = (1/λ)Ax.
        A, M = sp.eye_array(n, dtype=dtype_of(A)) if M is None else M, A
        if OPinv is not None:
            OPinv = -shift * (OPinv if library_of(OPinv) else aslinearoperator(OPinv))
        ranking = Ranking(1 / shift, -1 / shift)
    elif sigma is not None:
        ranking = Ranking(shift, 2 * shift, 1) if mode == "cayley" else Ranking(shift)
    if which == "SM":
        ranking, OPinv = ranking.reciprocal(), None

    with placed(given, device) as place:
        wrapped, operands = wrap_together(A, place, mass=M, mass_inverse=Minv, inverse=OPinv)
        dtype = wrapped.dtype
        options = core_options(core.EigshOptions, n, k, ncv, maxiter, tol, seed_of(rng))
        options.mass, options.mass_inverse, options.inverse = operands
        options.near, options.gain, options.offset = ranking
        options.may_iterate = which == "SM"
        if v0 is not None:
            v0 = np.ravel(as_array(on_host(v0), "v0"))
            options.start = as_columns(v0 if dtype.kind == "c" else v0.real, dtype, "v0")

        ends = {"LA": k - k // 2, "SA": k // 2} if which == "BE" else {which: k}
        values, vectors = [], []
        for end, count in ends.items():
            if count > 0:
                options.which = CORE_WHICH[end]
                options.output = output = place.output(n, count, dtype)
                found = core.eigsh(wrapped.core, count, options)
                with np.errstate(divide="ignore"):
                    values.append(1 / found.values if is_swapped else found.values)
                vectors.append(found.vectors if output is None else output)
                deliver(found, values[-1], vectors[-1], place)
                options.excluded = vectors[-1]
        w = np.concatenate(values)
        # Programs have come to rely on the order that SciPy gives complex pairs, undocumented.
        is_ranked = is_complex(A) and is_standing_in.get()
        if not return_eigenvectors:
            w = (
                w[::-1].copy()
                if is_ranked
                else _in_scipys_order(w, which if sigma is None else "LA")
            )
            return like(given, place.give(w))
        order = np.arange(k) if is_ranked else np.argsort(w, kind="stable")
        V = vectors[0] if len(vectors) == 1 else place.module.hstack(vectors)
        V = place.contiguous(V.T[place.give(order)].T, dtype, "V")
        return like(given, (place.give(w[order]), V))


def _in_scipys_order(w: Array, which: str) -> Array:
    key = {"LM": np.abs(w), "SM": -np.abs(w), "SA": -w}.get(which, w)
    return w[np.argsort(key, kind="stable")]


def _all_pairs(A: Array | None, M: MatrixLike, return_eigenvectors: bool) -> Any:
    warn(
        "k >= N for N * N square matrix (N - 1 if complex): scipy.linalg.eigh finds all pairs.",
        RuntimeWarning,
    )
    if A is None or hasattr(M, "matvec"):
        raise TypeError(
            "so large a k needs dense matrices on the host. Choose a smaller k, or call "
            "eigenscape.eigenpairs, which takes any k up to N."
        )
    mass = M.toarray() if sp.issparse(M) else M
    return scipy.linalg.eigh(A, b=mass, eigvals_only=not return_eigenvectors)


def _check_matrices(A: MatrixLike, M: MatrixLike, k: int, which: str, mode: str) -> None:
    if is_complex(A) and (mode != "normal" or which == "BE"):
        culprit = f"mode={mode!r}" if mode != "normal" else "which='BE'"
        raise ValueError(f"{culprit} is for real matrices only, and A is complex.")
    if len(A.shape) != 2 or A.shape[0] != A.shape[1]:
        raise ValueError(f"expected a square matrix, but A has shape {A.shape}. Use svds.")
    if M is not None and M.shape != A.shape:
        raise ValueError(f"M has shape {M.shape}, but A has {A.shape}. Give both the same.")
    if int(k) != k or k <= 0:
        raise ValueError(f"k must be greater than 0 and whole, but is {k}.")
    refuse_long_double(dtype_of(A))


def _check_options(
    k: int,
    M: MatrixLike,
    sigma: Any,
    which: str,
    ncv: int | None,
    maxiter: float | None,
    Minv: MatrixLike,
    OPinv: MatrixLike,
    mode: str,
) -> None:
    has_shift = sigma is not None
    faults = {
        f"which must be one of {', '.join(_WHICH)}, but is {which!r}.": which not in _WHICH,
        f"unrecognized mode {mode!r}. Choose normal, buckling or cayley.": (
            has_shift and mode not in ("normal", "buckling", "cayley")
        ),
        "OPinv needs sigma. Give the shift, or leave OPinv out.": OPinv is not None
        and not has_shift,
        "Minv has no use with sigma. Leave it out.": Minv is not None and has_shift,
        "Minv needs M. Give M, or leave Minv out.": Minv is not None and M is None,
        f"sigma must be real and finite, but is {sigma}.": (
            has_shift and (np.imag(sigma) != 0 or not np.isfinite(sigma))
        ),
        f"with sigma = 0, the mode {mode!r} ranks every value alike. Choose another sigma.": (
            has_shift and mode != "normal" and sigma == 0
        ),
        f"ncv must be greater than k = {k}, but is {ncv}.": ncv is not None and ncv <= k,
        f"maxiter must be positive, but is {maxiter}.": maxiter is not None and not maxiter > 0,
    }
    for message, is_fault in faults.items():
        if is_fault:
            raise ValueError(message)
