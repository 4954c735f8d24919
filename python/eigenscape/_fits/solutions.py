"""The matrices that the models find."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._arrays import cast, refuse_gpu
from .._files.matrix_file import MatrixFile
from .._operators import wrap
from .._options import integer
from .._types import Array, MatrixLike, Sparse


@dataclass(frozen=True, eq=False)
class LowRank:
    """The matrix left @ right.conj().T, which `numpy.asarray` forms."""

    left: Array = field(repr=False)
    right: Array = field(repr=False)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), len(self.right)

    @property
    def rank(self) -> int:
        return int(self.left.shape[1])

    def toarray(self) -> Array:
        size = float(self.left.itemsize) * self.shape[0] * self.shape[1]
        _core.require_memory(size, "the whole matrix", "Use its factors.")
        return self.left @ self.right.conj().T

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.toarray(), dtype)


@dataclass(frozen=True, eq=False)
class Completion(LowRank):
    """Entry (i, j) is mean + row_offsets[i] + column_offsets[j] + left[i] @ right[j]."""

    mean: float
    row_offsets: Array = field(repr=False)
    column_offsets: Array = field(repr=False)
    ridge: float
    offset_ridge: float | None
    """The penalty on a row's offset. None if the fit has no offsets."""
    validation_error: float | None
    """The RMS error on entries that were held out while the ridge was chosen."""
    thin_rows: Array = field(repr=False)
    """Those with no more entries than the rank."""
    thin_columns: Array = field(repr=False)
    symmetric: bool
    """Whether (i, j) and (j, i) were taken as one entry."""

    def toarray(self) -> Array:
        entries = super().toarray()
        entries += self.mean + self.row_offsets[:, np.newaxis]
        entries += self.column_offsets
        return entries

    def predict(self, rows: Any, cols: Any) -> Array:
        """The entries at these indices, which broadcast. −1 is a row or column never seen."""
        i, j = _indices(rows, "rows"), _indices(cols, "cols")
        try:
            i, j = np.broadcast_arrays(i, j)
        except ValueError:
            raise ValueError(
                f"rows has shape {i.shape} but cols has {j.shape}. Give one of each for an entry."
            ) from None
        return _core.predict(vars(self), i.flatten(), j.flatten()).reshape(i.shape)

    def fold_in(self, observed: MatrixLike) -> "Completion":
        """The completion of new rows, with the columns' factors and offsets held fixed."""
        rows = np.ma.atleast_2d(observed) if np.ndim(observed) == 1 else observed
        return Completion(**_core.fold_in(vars(self), wrap_observed(rows)))

    def top(self, count: int, exclude: MatrixLike = None) -> Array:
        """Each row's `count` best columns, but for its entries in `exclude`. −1 fills up."""
        seen = None if exclude is None else wrap_observed(exclude)
        return _core.top(vars(self), integer(count, "count"), seen).reshape(len(self.left), -1)


def _indices(given: Any, role: str) -> Array:
    indices = np.asarray(given)
    if indices.dtype.kind not in "iu" and indices.size > 0:
        raise ValueError(f"{role} has type {indices.dtype}. Pass whole numbers, counted from 0.")
    return indices.astype(np.int64)


def wrap_observed(observed: MatrixLike) -> _core.Operator:
    """Masked entries are holes, stored zeros are observations, and repeats stay apart."""
    refuse_gpu(observed, "the matrix")
    Y: Any = observed.matrix if isinstance(observed, MatrixFile) else observed
    if hasattr(Y, "matvec") or isinstance(Y, str):
        return wrap(Y).core
    if np.iscomplexobj(Y):
        raise ValueError("the entries are complex. Completion takes real matrices.")
    double = np.dtype(np.float64)
    if not sp.issparse(Y):
        holes = np.ma.getmask(Y)
        values = cast(np.ma.getdata(Y), double, "the matrix")
        return wrap(np.where(holes, np.nan, values) if holes.any() else values).core
    if Y.format not in ("csr", "csc") and Y.ndim == 2:
        entries = Y.tocoo()
        Y = entries.tocsr()
        if Y.nnz < entries.nnz:
            Y = rows_with_repeats(entries.row, entries.col, entries.data, Y.shape)
    return wrap(type(Y)((Y.data.astype(double, copy=False), Y.indices, Y.indptr), Y.shape)).core


def rows_with_repeats(rows: Array, cols: Array, values: Array, shape: tuple[int, int]) -> Sparse:
    """SciPy's own conversion would add the repeats up."""
    order = np.argsort(rows, kind="stable")
    offsets = np.concatenate(([0], np.bincount(rows, minlength=shape[0]).cumsum()))
    return sp.csr_array((values[order], cols[order], offsets), shape)
