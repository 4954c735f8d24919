"""Users' matrices as the core's operators."""

import os
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator

from . import _core
from ._arrays import as_array, as_columns, cast, working_dtype
from ._files.matrix_file import MatrixFile
from ._types import Array, MatrixLike, Sparse

_NO_ADJOINT = "the operator has no adjoint product. Supply rmatvec."


class Wrapped(NamedTuple):
    core: _core.Operator
    dtype: np.dtype[Any]
    shape: tuple[int, int]


class CoreOperator(LinearOperator):  # type: ignore[misc]
    """An operator of the core. The solvers take it back with no detour through Python."""

    def __init__(self, make: Callable[[], Wrapped]) -> None:
        self.wrap = make
        super().__init__(*make()[1:])

    def _matmat(self, X: Array) -> Array:
        if np.iscomplexobj(X) and self.dtype.kind != "c":
            return self._matmat(X.real) + 1j * self._matmat(X.imag)
        return self.wrap().core.multiply(as_columns(X, self.dtype, "the vector"))

    def _adjoint(self) -> LinearOperator:
        return CoreOperator(partial(_wrap_adjoint, self.wrap))


def _wrap_adjoint(make: Callable[[], Wrapped]) -> Wrapped:
    core, dtype, (rows, cols) = make()
    return Wrapped(_core.adjoint(core), dtype, (cols, rows))


def _wrap_gram(A: MatrixLike, weights: Any) -> Wrapped:
    core, dtype, (rows, cols) = wrap(A)
    if weights is not None:
        weights = np.ascontiguousarray(cast(weights, np.finfo(dtype).dtype, "weights"))
        if weights.ndim != 1 or weights.size == 0:
            raise ValueError(f"weights has shape {weights.shape}. Pass {rows} in one list.")
    return Wrapped(_core.gram(core, weights), dtype, (cols, cols))


def weighted_gram(A: MatrixLike, weights: Any = None) -> LinearOperator:
    """Aᴴ diag(weights) A, never formed, and applied in one pass over A.

    `weights` has one real number for each row of A, or is None for all ones.
    """
    return CoreOperator(partial(_wrap_gram, A, weights))


def wrap(A: MatrixLike) -> Wrapped:
    if isinstance(A, MatrixFile):
        return wrap(A.matrix)
    if isinstance(A, CoreOperator):
        return A.wrap()
    if sp.issparse(A):
        return _wrap_sparse(A)
    if hasattr(A, "matvec") and hasattr(A, "shape"):
        return _wrap_linear_operator(A)
    if isinstance(A, str | os.PathLike):
        raise ValueError("the matrix is a file name. Pass eigenscape.read(name).")
    if callable(A):
        raise ValueError(
            "a function has no size. Pass "
            "scipy.sparse.linalg.LinearOperator((n, n), matvec=function, dtype=float)."
        )
    return _wrap_dense(A)


def widened(A: MatrixLike, wrapped: Wrapped, dtype: np.dtype[Any]) -> Wrapped:
    """A in a number type at least as wide as that of `wrapped`, which is what `wrap` made of it."""
    if wrapped.dtype == dtype:
        return wrapped
    if hasattr(A, "matvec") and np.finfo(wrapped.dtype).bits < np.finfo(dtype).bits:
        raise ValueError(
            f"an operator of type {wrapped.dtype} cannot give the precision of {dtype}. "
            "Give both matrices the same precision."
        )
    return wrap_as(A, dtype)


def wrap_as(A: MatrixLike, dtype: np.dtype[Any]) -> Wrapped:
    """A in the given number type, which is complex if A is. An operator still gets its own."""
    A = A.matrix if isinstance(A, MatrixFile) else A
    if sp.issparse(A):
        return wrap(A.astype(dtype, copy=False))
    wrapped = wrap(A)
    if wrapped.dtype == dtype:
        return wrapped
    if not hasattr(A, "matvec"):
        return wrap(cast(A, dtype, "the matrix"))

    def apply(core: _core.Operator, X: Array) -> Array:
        if np.iscomplexobj(X) and wrapped.dtype.kind != "c":
            return apply(core, X.real) + 1j * apply(core, X.imag)
        return core.multiply(np.asfortranarray(X, wrapped.dtype)).astype(dtype)

    takes_blocks = isinstance(A, CoreOperator) or _takes_blocks(A)
    forth, back = partial(apply, wrapped.core), partial(apply, _core.adjoint(wrapped.core))
    core = _core.callback(*wrapped.shape, np.zeros(1, dtype), forth, back, takes_blocks)
    return Wrapped(core, dtype, wrapped.shape)


def wrap_together(A: MatrixLike, **others: Any) -> tuple[Wrapped, dict[str, _core.Operator | None]]:
    """A and the matrices that go with it, in the precision of A, and complex if any is."""
    wrapped = wrap(A)
    given = {name: other for name, other in others.items() if other is not None}
    dtype = wrapped.dtype
    for name, other in given.items():
        if callable(other) and not hasattr(other, "shape"):
            given[name] = SimpleNamespace(shape=wrapped.shape, dtype=wrapped.dtype, matvec=other)
        elif np.ndim(other) == 1 and not sp.issparse(other):
            diagonal = as_array(other, name)
            given[name] = sp.diags_array(diagonal, dtype=working_dtype(diagonal.dtype))
        try:
            is_complex = wrap(given[name]).dtype.kind == "c"
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        dtype = np.result_type(dtype, np.complex64) if is_complex else dtype
    cores = {name: wrap_as(other, dtype).core for name, other in given.items()}
    return wrapped if wrapped.dtype == dtype else wrap_as(A, dtype), dict.fromkeys(others) | cores


def _require_two_axes(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"the matrix has shape {shape}. Pass a 2-D array, a sparse matrix or a LinearOperator."
        )


def _wrap_dense(A: Any) -> Wrapped:
    array = as_array(A, "the matrix")
    _require_two_axes(array.shape)
    array = cast(array, working_dtype(array.dtype), "the matrix")
    if array.itemsize not in array.strides:
        array = np.ascontiguousarray(array)
    return Wrapped(_core.dense(array), array.dtype, (array.shape[0], array.shape[1]))


def _wrap_sparse(A: Sparse) -> Wrapped:
    _require_two_axes(A.shape)
    dtype = working_dtype(A.dtype)
    if A.format not in ("csr", "csc"):
        A = A.tocsr()
    is_narrow = A.indptr.dtype == A.indices.dtype == np.int32
    index = np.int32 if is_narrow else np.int64
    core = _core.sparse(
        A.shape[0],
        A.shape[1],
        np.require(A.indptr, index, ["C", "A"]),
        np.require(A.indices, index, ["C", "A"]),
        np.require(A.data, dtype, ["C", "A"]),
        A.format == "csr",
    )
    return Wrapped(core, dtype, A.shape)


def _takes_blocks(A: Any, adjoint: bool = False) -> bool:
    """Whether the user supplied `matmat`. SciPy's stand-in for it passes `matvec` columns of shape
    (n, 1), on which many functions are silently wrong."""
    if not isinstance(A, LinearOperator):
        return hasattr(A, "rmatmat" if adjoint else "matmat")
    if hasattr(A, "_CustomLinearOperator__matmat_impl"):
        return getattr(A, f"_CustomLinearOperator__{'r' * adjoint}matmat_impl") is not None
    if type(A).__module__ == LinearOperator.__module__:
        flips = type(A).__name__ in ("_AdjointLinearOperator", "_TransposedLinearOperator")
        parts = [part for part in getattr(A, "args", ()) if isinstance(part, LinearOperator)]
        return all(_takes_blocks(part, adjoint != flips) for part in parts)
    method = "_rmatmat" if adjoint else "_matmat"
    return getattr(type(A), method) is not getattr(LinearOperator, method)


def _wrap_linear_operator(A: Any) -> Wrapped:
    _require_two_axes(A.shape)
    rows, cols = map(int, A.shape)
    dtype = working_dtype(getattr(A, "dtype", None))

    def product(length: int, adjoint: bool) -> Callable[[Array], Array]:
        prefix = "r" if adjoint else ""
        takes_blocks = _takes_blocks(A, adjoint)

        def checked(result: Any, width: int) -> Array:
            Y = as_columns(result, dtype, "the operator's result")
            if Y.shape != (length, width):
                raise ValueError(
                    f"the operator returned shape {np.shape(result)} for {width} vector(s). "
                    f"It must return {length} rows for each."
                )
            return Y

        def apply(X: Array) -> Array:
            try:
                return multiply(X)
            except NotImplementedError as error:
                if not adjoint:
                    raise
                raise ValueError(_NO_ADJOINT) from error

        def multiply(X: Array) -> Array:
            if not hasattr(A, f"{prefix}matvec"):
                raise NotImplementedError
            if takes_blocks:
                return checked(getattr(A, f"{prefix}matmat")(X), X.shape[1])
            Y = np.empty((length, X.shape[1]), dtype, order="F")
            for j, x in enumerate(X.T):
                Y[:, j : j + 1] = checked(getattr(A, f"{prefix}matvec")(x), 1)
            return Y

        return apply

    like = np.zeros(1, dtype)
    core = _core.callback(
        rows, cols, like, product(rows, False), product(cols, True), _takes_blocks(A)
    )
    return Wrapped(core, dtype, (rows, cols))
