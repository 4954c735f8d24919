"""`eigenpairs`, `svd` and `certify`."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from scipy.linalg import cython_lapack

from . import _core
from ._batch import is_stack, solve_batch
from ._from_core import as_certificate, as_eigenpairs, as_svd
from ._objects import names_of
from ._operators import Wrapped, wrap, wrap_together
from ._options import Callback, band_ends, choice, integer, real, run_options
from ._places import HOST, Place, placed
from ._results import Certificate, Eigenpairs, Svd, warn_unless_ok
from ._tensors import like
from ._types import Array, MatrixLike

Which = Literal["largest", "smallest", "magnitude"]
Method = Literal["auto", "lanczos", "lobpcg", "direct", "gradient", "riemannian_cg", "trust_region"]
SvdOptions = TypeVar("SvdOptions", bound=_core.SvdOptions)

_core.use_lapack(cython_lapack.__pyx_capi__["dsyevd"], cython_lapack.__pyx_capi__["zheevd"])


def eigenpairs(
    A: MatrixLike,
    k: int | None = None,
    which: Which = "largest",
    *,
    between: tuple[float, float] | None = None,
    tol: float | None = None,
    start: Any = None,
    certify: bool = True,
    method: Method = "auto",
    seed: int = 0,
    near: float | None = None,
    mass: MatrixLike = None,
    inverse: MatrixLike = None,
    preconditioner: MatrixLike = None,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
    failure_probability: float = 1e-6,
    device: str | None = None,
    comm: Any = None,
) -> Eigenpairs:
    """The k extreme eigenpairs of a symmetric or Hermitian matrix, or all those in a band.

    Args:
        A: An array, a SciPy sparse matrix, a LinearOperator, a tensor, a pandas frame, an
            AnnData, a networkx graph, or what `read` returns. An array of shape (count, n, n) is a
            batch. What CuPy or PyTorch holds on a GPU is solved there. For their arrays, the values
            and vectors come back as the same kind.
        k: How many pairs, from 1 to the size of A.
        which: The algebraically largest or smallest values, or the largest in magnitude.
        between: Find every pair in the closed interval (low, high), ascending, in place of `k`
            and `which`. An end may be infinite.
        tol: A pair has converged once ‖Ax − λx‖ ≤ tol · |λ|, or once rounding allows no better.
            Default: 1e-8, or 1e-4 in single precision.
        start: Any number of guesses, as columns.
        certify: Prove that no eigenvalue is missed, and repair the answer if one is.
        method: Block Lanczos, LOBPCG, a dense eigensolver, or whatever is fastest, which for the
            smallest values may be to factorise. The other three descend the Brockett cost.
        seed: The same seed and thread count give the same bits.
        near: Find the values nearest to this shift, in place of `which`.
        mass: The positive definite B of Ax = λBx, or its diagonal. For the smallest values, and
            with `near` or `between`, it may be semidefinite.
        inverse: (A − near · B)⁻¹ as an operator or a function, to spare the factorisation.
        preconditioner: A rough inverse of A, shifted to beyond the wanted end. It selects LOBPCG.
        max_products: Budget of products with A, counted per vector.
        time_limit: In seconds.
        callback: Called after each step. It may return True to stop.
        failure_probability: The chance allowed to the certificate of being wrong.
        device: "cuda" or "cuda:1" copies a matrix from the host to a GPU and solves there.
        comm: An mpi4py communicator. Each rank passes its own rows of A, and gets those rows of
            the vectors.

    Warns:
        ConvergenceWarning: The pairs are the best so far, but not converged or not certified.

    Raises:
        ValueError: A is not square, finite and Hermitian, or an option is out of range.
    """
    with placed(A, device, comm) as place:
        options = run_options(_core.EigenpairOptions, tol, seed, max_products, time_limit, callback)
        _set_aim(options, which, near, failure_probability)
        options.certify, options.method = bool(certify), choice(method, _core.Method, "method")
        operands = {"mass": mass, "inverse": inverse, "preconditioner": preconditioner}
        if (k is None) == (between is None):
            raise ValueError(
                "say which pairs are wanted: either their number as k, or all in a band as "
                "between=(low, high)."
            )
        wanted = integer(k, "k") if between is None else band_ends(between)
        if is_stack(A):
            if not isinstance(wanted, int):
                raise ValueError("a batch takes no band. Solve its matrices one by one.")
            if place is not HOST:
                raise ValueError(
                    "a batch runs on one CPU. Pass a NumPy array, and no device or comm."
                )
            result = solve_batch(A, wanted, options, start=start, **operands)
        else:
            (core, dtype, (n, _)), cores = wrap_together(A, place, **operands)
            options.mass, options.inverse, options.preconditioner = cores
            options.start = None if start is None else place.columns(start, dtype, "start")
            if isinstance(wanted, int):
                options.output = output = place.output(n, wanted, dtype)
                found = _core.eigenpairs(core, wanted, options)
                vectors = found.vectors if output is None else output
            else:
                found = _core.band_pairs(core, _core.Band(*wanted), options)
                vectors = place.give(found.vectors)
            labels = names_of(A)[0]
            band = None if isinstance(wanted, int) else wanted
            result = as_eigenpairs(found, vectors, which, options.near, place, labels, band)
    warn_unless_ok(result)
    return like(A, result)


def svd(
    A: MatrixLike,
    k: int,
    which: Literal["largest", "smallest"] = "largest",
    *,
    tol: float | None = None,
    start: Any = None,
    certify: bool = True,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
    failure_probability: float = 1e-6,
    device: str | None = None,
    comm: Any = None,
) -> Svd:
    """The k largest or smallest singular triplets of any matrix, with k up to its shorter side.

    A LinearOperator needs `rmatvec`. `start` holds guesses of right vectors. With `comm`, each
    rank gets its own rows of `left`, and all of `right`. The other arguments are
    those of `eigenpairs`.
    """
    with placed(A, device, comm) as place:
        end = choice(which, _core.Which, "which", among=("largest", "smallest"))
        options = run_options(_core.SvdOptions, tol, seed, max_products, time_limit, callback)
        options.which, options.certify = end, bool(certify)
        options.failure_probability = real(failure_probability, "failure_probability")
        result, _ = solve_svd(A, k, start, options, place)
    warn_unless_ok(result)
    return like(A, result)


def solve_svd(
    A: MatrixLike, k: int, start: Any, options: _core.SvdOptions, place: Place
) -> tuple[Svd, int]:
    """Also how many values have no digit."""
    wrapped = wrap(A, place)
    options.start = None if start is None else place.columns(start, wrapped.dtype, "start")
    found, vectors = find_triplets(_core.svd, wrapped, integer(k, "k"), options, place)
    return as_svd(found, vectors, options.which.name, place, names_of(A)), found.lost


def find_triplets(
    solver: Callable[[_core.Operator, int, SvdOptions], _core.Svd],
    A: Wrapped,
    k: int,
    options: SvdOptions,
    place: Place,
) -> tuple[_core.Svd, tuple[Array, Array]]:
    """Also the left and right vectors, as the kind of array that A is."""
    left, right = (place.output(n, k, A.dtype) if k <= min(A.shape) else None for n in A.shape)
    options.left_output, options.right_output = left, right
    found = solver(A.core, k, options)
    return found, (found.left, found.right) if left is None or right is None else (left, right)


def certify(
    A: MatrixLike,
    vectors: Any,
    which: Which = "largest",
    *,
    tol: float | None = None,
    seed: int = 0,
    near: float | None = None,
    mass: MatrixLike = None,
    inverse: MatrixLike = None,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
    failure_probability: float = 1e-6,
    device: str | None = None,
    comm: Any = None,
) -> Certificate:
    """Judges whether the columns of `vectors` span the wanted eigenvectors of A.

    Their order and scale do not matter. `tol` is the tolerance they were solved to. The other
    arguments are those of `eigenpairs`.
    """
    with placed(A, device, comm) as place:
        options = run_options(_core.CertifyOptions, tol, seed, max_products, time_limit, callback)
        _set_aim(options, which, near, failure_probability)
        (core, dtype, _), cores = wrap_together(A, place, mass=mass, inverse=inverse)
        options.mass, options.inverse = cores
        found = _core.certify(core, place.columns(vectors, dtype, "vectors"), options)
        return like(A, as_certificate(found, which, options.near, place))


def _set_aim(
    options: _core.CertifyOptions, which: Which, near: float | None, failure_probability: float
) -> None:
    options.which = choice(which, _core.Which, "which")
    options.near = None if near is None else real(near, "near")
    options.failure_probability = real(failure_probability, "failure_probability")
