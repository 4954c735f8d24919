"""Users' matrices as the core's operators."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from inspect import isroutine
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator

from . import _core
from ._arrays import as_array, as_columns, cast, working_dtype
from ._callbacks import callback, checked_product, takes_blocks
from ._gpu_arrays import Library, dtype_of, library_of, on_host
from ._objects import plain, require_one_order
from ._places import HOST, Place, placed
from ._ranks import fingerprint, ranks_of
from ._types import Array, MatrixLike, Sparse


class Wrapped(NamedTuple):
    core: _core.Operator
    dtype: np.dtype[Any]
    shape: tuple[int, int]


class CoreOperator(LinearOperator):  # type: ignore[misc]
    """An operator of the core. The solvers take it back with no detour through Python."""

    def __init__(self, make: Callable[[], Wrapped]) -> None:
        self._wrap = make
        super().__init__(*make()[1:])

    def _matmat(self, X: Array) -> Array:
        if np.iscomplexobj(X) and self.dtype.kind != "c":
            return self._matmat(X.real) + 1j * self._matmat(X.imag)
        return self._wrap().core.multiply(as_columns(X, self.dtype, "the vector"))

    def _adjoint(self) -> LinearOperator:
        return CoreOperator(partial(_wrap_adjoint, self._wrap))


def _wrap_adjoint(make: Callable[[], Wrapped]) -> Wrapped:
    core, dtype, (rows, cols) = make()
    return Wrapped(_core.adjoint(core), dtype, (cols, rows))


def _wrap_gram(A: MatrixLike, weights: Any, comm: Any, place: Place | None = None) -> Wrapped:
    with (
        placed(A, comm=comm)
        if place is None
        else nullcontext(replace(place, is_square=False)) as here
    ):
        if ranks_of(comm) is not here.ranks:
            raise ValueError(
                "weighted_gram and the solver differ in comm. Pass the same comm to both."
            )
        core, dtype, (rows, cols) = wrap(A, here)
        if weights is not None:
            weights = here.contiguous(weights, np.finfo(dtype).dtype, "weights")
            if weights.ndim != 1 or len(weights) == 0 < rows:
                shape = tuple(weights.shape)
                raise ValueError(f"weights has shape {shape}. Pass {rows} in one list.")
        return Wrapped(_core.gram(core, weights), dtype, (cols, cols))


class GramOperator(CoreOperator):
    """It is made anew on whichever device a call runs."""

    def __init__(self, A: MatrixLike, weights: Any, comm: Any) -> None:
        self._placed_with = getattr(A, "_placed_with", A)
        self._wrap_at = partial(_wrap_gram, A, weights, comm)
        super().__init__(self._wrap_at)

    def _adjoint(self) -> LinearOperator:
        return self

    def __matmul__(self, X: Any) -> Any:
        if library_of(X) is None:
            return super().__matmul__(X)
        with placed(X) as place:
            return place.give(super().__matmul__(on_host(X)))


def weighted_gram(A: MatrixLike, weights: Any = None, *, comm: Any = None) -> LinearOperator:
    """Aᴴ diag(weights) A, never formed, and applied in one pass over A.

    `weights` has one real number for each row of A, or is None for all ones. With the mpi4py
    communicator `comm`, each rank passes its own rows and their weights.
    """
    return GramOperator(A if comm else plain(A), weights, comm)


def _is_diagonal(A: Any) -> bool:
    if isinstance(A, list | tuple):
        return not A or getattr(A[0], "ndim", int(hasattr(A[0], "__len__"))) == 0
    return getattr(A, "ndim", None) == 1 or isinstance(A, range)


def _form(A: Any) -> str:
    A = plain(A)
    if A is None or sp.issparse(A):
        return "none" if A is None else "sparse"
    if hasattr(A, "matvec"):
        return "a weighted_gram" if isinstance(A, GramOperator) else "an operator"
    return "a function" if callable(A) else "a diagonal" if _is_diagonal(A) else "dense"


def wrap(A: MatrixLike, place: Place = HOST) -> Wrapped:
    given, A = A, plain(A)
    if place.ranks:
        names = fingerprint(getattr(given, "columns", None))
        place.ranks.require_same({"the matrix's form": _form(A), "the columns' names": names})
    if isinstance(A, GramOperator):
        return A._wrap_at(place)
    library = place.admit(A, "the matrix")
    if hasattr(A, "matvec") and hasattr(A, "shape"):
        return _wrap_linear_operator(A, place)
    if library is not None:
        return _wrap_on_gpu(A, working_dtype(library.dtype(A)), library, place)
    if sp.issparse(A):
        return _wrap_sparse(A, place)
    if isinstance(A, str | os.PathLike):
        raise ValueError("the matrix is a file name. Pass eigenscape.read(name).")
    if isroutine(A) or isinstance(A, partial):
        raise ValueError(
            "a function has no size. Pass "
            "scipy.sparse.linalg.LinearOperator((n, n), matvec=function, dtype=float)."
        )
    return _wrap_dense(A, place)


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


def wrap_as(A: MatrixLike, dtype: np.dtype[Any], place: Place = HOST) -> Wrapped:
    """A in the given number type, which is complex if A is. An operator still gets its own."""
    A = plain(A)
    if sp.issparse(A):
        return wrap(A.astype(dtype, copy=False), place)
    if (library := place.admit(A, "the matrix")) and not hasattr(A, "matvec"):
        return _wrap_on_gpu(A, dtype, library, place)
    wrapped = wrap(A, place)
    if wrapped.dtype == dtype:
        return wrapped
    if not hasattr(A, "matvec"):
        return wrap(cast(A, dtype, "the matrix"), place)
    if place is not HOST:
        raise ValueError(
            f"an operator has type {wrapped.dtype}, but on a GPU or over MPI it must have that "
            f"of the problem, {dtype}. Give all matrices the same type."
        )

    def apply(core: _core.Operator, X: Array) -> Array:
        if np.iscomplexobj(X) and wrapped.dtype.kind != "c":
            return apply(core, X.real) + 1j * apply(core, X.imag)
        return core.multiply(np.asfortranarray(X, wrapped.dtype)).astype(dtype)

    blocks = isinstance(A, CoreOperator) or takes_blocks(A)
    forth, back = partial(apply, wrapped.core), partial(apply, _core.adjoint(wrapped.core))
    core = callback(wrapped.shape, dtype, (forth, back), blocks, place)
    return Wrapped(core, dtype, wrapped.shape)


def wrap_together(
    A: MatrixLike, place: Place, **others: Any
) -> tuple[Wrapped, list[_core.Operator | None]]:
    """A and the matrices that go with it, in the precision of A, and complex if any is."""
    require_one_order(A, **others)
    if place.ranks:
        place.ranks.require_same({name: _form(other) for name, other in others.items()})
        place = replace(place, is_square=True)
    wrapped = wrap(A, place)
    given = {name: plain(other, name) for name, other in others.items() if other is not None}
    dtype = wrapped.dtype
    for name, other in given.items():
        place.admit(other, name)
        if callable(other) and not hasattr(other, "shape"):
            given[name] = SimpleNamespace(
                shape=wrapped.shape[:1] * 2, dtype=wrapped.dtype, matvec=other
            )
        elif _is_diagonal(other):
            diagonal = as_array(on_host(other), name)
            given[name] = _diagonal_rows(diagonal, place)
        try:
            is_complex = wrap(given[name], place).dtype.kind == "c"
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        dtype = np.result_type(dtype, np.complex64) if is_complex else dtype
    cores = {name: wrap_as(other, dtype, place).core for name, other in given.items()}
    wrapped = wrapped if wrapped.dtype == dtype else wrap_as(A, dtype, place)
    return wrapped, [cores.get(name) for name in others]


def _diagonal_rows(diagonal: Array, place: Place) -> Sparse:
    count = len(diagonal)
    first, size = place.ranks.first_row(count) if place.ranks else (0, count)
    values = cast(diagonal, working_dtype(diagonal.dtype), "the diagonal")
    return sp.csr_array((values, first + np.arange(count), np.arange(count + 1)), (count, size))


def _require_two_axes(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"the matrix has shape {tuple(shape)}. "
            "Pass a 2-D array, a sparse matrix or a LinearOperator."
        )


def _wrap_dense(A: Any, place: Place) -> Wrapped:
    array = as_array(A, "the matrix")
    _require_two_axes(array.shape)
    array = cast(array, working_dtype(array.dtype), "the matrix")
    if array.itemsize not in array.strides:
        _core.require_memory(array.nbytes, "copying the matrix", "Make its rows contiguous.")
        array = np.ascontiguousarray(array)
    return Wrapped(_core.dense(array, place.core), array.dtype, (array.shape[0], array.shape[1]))


def _wrap_sparse(A: Sparse, place: Place) -> Wrapped:
    _require_two_axes(A.shape)
    dtype = working_dtype(A.dtype)
    if A.format not in (("csr",) if place.ranks else ("csr", "csc")):
        A = A.tocsr()
    is_narrow = A.indptr.dtype == A.indices.dtype == np.int32
    index = np.dtype(np.int32 if is_narrow else np.int64)
    core = _core.sparse(
        A.shape[0],
        A.shape[1],
        place.contiguous(A.indptr, index, "the offsets"),
        place.contiguous(A.indices, index, "the indices"),
        place.contiguous(A.data, dtype, "the matrix"),
        A.format == "csr",
        place.core,
    )
    return Wrapped(core, dtype, A.shape)


def _wrap_on_gpu(A: Any, dtype: np.dtype[Any], library: Library, place: Place) -> Wrapped:
    _require_two_axes(A.shape)
    rows, cols = A.shape
    if not library.is_sparse(A):
        array = place.cast(A, dtype, "the matrix")
        array = array if library.has_unit_stride(array) else library.contiguous(array)
        return Wrapped(_core.dense(array, place.core), dtype, (rows, cols))
    offsets, indices, values, by_rows = library.compressed(A)
    is_narrow = library.dtype(offsets) == library.dtype(indices) == np.int32
    index = np.dtype(np.int32 if is_narrow else np.int64)
    core = _core.sparse(
        rows,
        cols,
        place.contiguous(offsets, index, "the offsets"),
        place.contiguous(indices, index, "the indices"),
        place.contiguous(values, dtype, "the matrix"),
        by_rows,
        place.core,
    )
    return Wrapped(core, dtype, (rows, cols))


def _wrap_linear_operator(A: Any, place: Place) -> Wrapped:
    if place.gpu is not None and (place.library is None or isinstance(A, LinearOperator)):
        raise ValueError(
            "the operator works on the host's vectors, so it cannot run on a GPU. "
            "Pass its entries or a CuPy LinearOperator, or use the CPU."
        )
    if isinstance(A, CoreOperator) and place.ranks is None:
        return A._wrap()
    _require_two_axes(A.shape)
    rows, cols = map(int, A.shape)
    dtype = working_dtype(dtype_of(A))
    products = checked_product(A, False, dtype, place), checked_product(A, True, dtype, place)
    return Wrapped(
        callback((rows, cols), dtype, products, takes_blocks(A), place), dtype, (rows, cols)
    )
