"""`eigenpairs`, `svd` and `certify`."""

from typing import Any, Literal

import numpy as np
from scipy.linalg import cython_lapack

from . import _core
from ._batch import is_stack, solve_batch
from ._files.matrix_file import MatrixFile
from ._operators import Wrapped, wrap, wrap_together
from ._options import Callback, choice, integer, real, run_options
from ._places import HOST, Place, placed
from ._results import Certificate, Eigenpairs, Path, Svd, as_report, warn_unless_ok
from ._types import Array, MatrixLike

# In the order of the C++ enumerations.
Which = Literal["largest", "smallest", "magnitude"]
Method = Literal["auto", "lanczos", "lobpcg", "direct", "gradient", "riemannian_cg", "trust_region"]

_core.use_lapack(cython_lapack.__pyx_capi__["dsyevd"], cython_lapack.__pyx_capi__["zheevd"])


def eigenpairs(
    A: MatrixLike,
    k: int,
    which: Which = "largest",
    *,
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
    """The k extreme eigenpairs of a symmetric or Hermitian matrix.

    Args:
        A: An array, a SciPy sparse matrix, a LinearOperator, or what `read` returns. An array of
            shape (count, n, n) is a batch. What CuPy or PyTorch holds on a GPU is solved there,
            and the values and vectors come back as the same kind.
        k: How many pairs, from 1 to the size of A.
        which: The algebraically largest or smallest values, or the largest in magnitude.
        tol: A pair has converged once ‖Ax − λx‖ ≤ tol · |λ|, or once rounding allows no better.
            Default: 1e-8, or 1e-4 in single precision.
        start: Any number of guesses, as columns.
        certify: Prove that no eigenvalue is missed, and repair the answer if one is.
        method: Block Lanczos, LOBPCG, a dense eigensolver, or whatever is fastest, which for the
            smallest values may be to factorise. The other three descend the Brockett cost.
        seed: The same seed and thread count give the same bits.
        near: Find the values nearest to this shift, in place of `which`.
        mass: The positive definite B of Ax = λBx, or its diagonal. For the smallest values, and
            with `near`, it may be semidefinite.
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
        options = run_options(tol, seed, max_products, time_limit, callback)
        options |= _certifying(which, failure_probability, near)
        options |= {"certify": bool(certify), "method": choice(method, Method, "method")}
        operands = {"mass": mass, "inverse": inverse, "preconditioner": preconditioner}
        k = integer(k, "k")
        if is_stack(A):
            if place is not HOST:
                raise ValueError(
                    "a batch runs on one CPU. Pass a NumPy array, and no device or comm."
                )
            result = solve_batch(
                A, k, options, _aim(which, near), start=start, output=None, **operands
            )
        else:
            (core, dtype, (n, _)), cores = wrap_together(A, place, **operands)
            options["start"] = None if start is None else place.columns(start, dtype, "start")
            output = place.output(n, k, dtype)
            fields = _core.eigenpairs(core, k, options | cores | {"output": output})
            fields["vectors"] = fields["vectors"] if output is None else output
            labels = A.row_labels if isinstance(A, MatrixFile) else None
            result = as_eigenpairs(fields, _aim(which, near), labels, place)
    warn_unless_ok(result)
    return result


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
        choice(which, Literal["largest", "smallest"], "which")
        options = run_options(tol, seed, max_products, time_limit, callback)
        options |= _certifying(which, failure_probability, None) | {"certify": bool(certify)}
        result, _ = solve_svd(A, k, which, start, options, place)
    warn_unless_ok(result)
    return result


def solve_svd(
    A: MatrixLike, k: int, which: Which, start: Any, options: dict[str, Any], place: Place
) -> tuple[Svd, int]:
    """Also how many values have no digit."""
    wrapped = wrap(A, place)
    options = _certifying(which, 1e-6, None) | {"certify": True} | options
    options |= {"is_drop_in": False, "starts_on_left": False}
    options["start"] = None if start is None else place.columns(start, wrapped.dtype, "start")
    fields = find_triplets(wrapped, integer(k, "k"), options, place)
    result = Svd(
        left=fields["left"],
        right=fields["right"],
        left_labels=A.row_labels if isinstance(A, MatrixFile) else None,
        right_labels=A.column_labels if isinstance(A, MatrixFile) else None,
        **_common(fields, _aim(which, None), place),
    )
    return result, fields["lost"]


def find_triplets(A: Wrapped, k: int, options: dict[str, Any], place: Place) -> dict[str, Any]:
    outputs = {
        side: place.output(length, k, A.dtype) if k <= min(A.shape) else None
        for side, length in zip(("left", "right"), A.shape, strict=True)
    }
    fields = _core.svd(A.core, k, options | outputs)
    return fields if outputs["left"] is None else fields | outputs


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
        options = run_options(tol, seed, max_products, time_limit, callback)
        options |= _certifying(which, failure_probability, near)
        (core, dtype, _), cores = wrap_together(A, place, mass=mass, inverse=inverse)
        fields = _core.certify(core, place.columns(vectors, dtype, "vectors"), options | cores)
        return _certificate(fields, _aim(which, near), place)


def _certifying(which: Which, failure_probability: float, near: float | None) -> dict[str, Any]:
    return {
        "which": choice(which, Which, "which"),
        "near": None if near is None else real(near, "near"),
        "failure_probability": real(failure_probability, "failure_probability"),
    }


def _aim(which: Which, near: float | None) -> dict[str, Any]:
    return {"which": which} if near is None else {"which": "near", "near": float(near)}


def as_eigenpairs(
    fields: dict[str, Any], aim: dict[str, Any], labels: tuple[str, ...] | None, place: Place
) -> Eigenpairs:
    path = fields["path"] and _path(**fields["path"])
    return Eigenpairs(
        vectors=fields["vectors"], labels=labels, path=path, **_common(fields, aim, place)
    )


def _certificate(fields: dict[str, Any], aim: dict[str, Any], place: Place) -> Certificate:
    return Certificate(**aim, **fields | {"escape": place.give(fields["escape"])})


def _common(fields: dict[str, Any], aim: dict[str, Any], place: Place) -> dict[str, Any]:
    return {
        "values": place.give(fields["values"]),
        "residuals": fields["residuals"],
        "converged": np.array(fields["converged"]),
        "resolved": np.array(fields["resolved"]),
        "certificate": fields["certificate"] and _certificate(fields["certificate"], aim, place),
        "report": as_report(fields["report"]),
    }


def _path(costs: Array, gradient_norms: Array, escapes: list[int], points: list[Array]) -> Path:
    return Path(costs, gradient_norms, tuple(escapes), np.array(points) if points else None)
