"""Matrix completion: a low-rank matrix from some of its entries."""

from dataclasses import dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._arrays import as_array, cast, refuse_gpu, vetted
from .._core import matrix_completion as core
from .._estimate.fit import (
    Bars,
    Fit,
    Rank,
    Surrogate,
    as_fit,
    checked_rank,
    read_fit,
    save_fit,
    set_stages,
)
from .._estimate.low_rank import LowRank
from .._files.binary import decoding
from .._files.ratings import Vocabulary
from .._files.read import naming
from .._objects import is_frame, plain
from .._operators import wrap
from .._options import Callback, integer, real, run_options, switch
from .._tensors import like, on_arrays
from .._types import Array, MatrixLike, Sparse

__all__ = ["Completion", "matrix_completion"]


_no_values = partial(np.empty, 0)
_no_lines = partial(np.empty, 0, np.int64)


@dataclass(frozen=True, eq=False)
class Completion(LowRank):
    """Entry (i, j) is mean + row_offsets[i] + column_offsets[j] + left[i] @ right[j]."""

    _answer: ClassVar[tuple[str, ...]] = ("left", "right", "row_offsets", "column_offsets")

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
    loose_rows: Array = field(repr=False, default_factory=_no_lines)
    """Those that an exact fit leaves open."""
    loose_columns: Array = field(repr=False, default_factory=_no_lines)
    column_scales: Array = field(repr=False, default_factory=_no_values)
    """What the columns were divided by. Empty unless they are in mixed units."""
    ranks: Array = field(repr=False, default_factory=_no_values)
    """A row for each rank that "auto" has tried: it, the misfit, and any held-out error."""
    widths: Array = field(repr=False, default_factory=_no_values)
    """With the leverages, the makings of `interval`."""
    row_leverages: Array = field(repr=False, default_factory=_no_values)
    column_leverages: Array = field(repr=False, default_factory=_no_values)

    @on_arrays
    def toarray(self) -> Array:
        entries = super().toarray()
        entries += self.mean + self.row_offsets[:, np.newaxis]
        entries += self.column_offsets
        return entries

    @on_arrays
    def predict(self, rows: Any, cols: Any) -> Array:
        """The entries at these indices, which broadcast. −1 is a row or column never seen."""
        i, j = _pairs(rows, cols)
        return _in_core(self).predict(i.flatten(), j.flatten()).reshape(i.shape)

    @on_arrays
    def interval(self, rows: Any, cols: Any) -> tuple[Array, Array]:
        """The lower and the upper ends of 95% intervals for new observations of these entries."""
        i, j = _pairs(rows, cols)
        lower, upper = _in_core(self).interval(i.flatten(), j.flatten())
        return lower.reshape(i.shape), upper.reshape(i.shape)

    @on_arrays
    def fold_in(self, observed: MatrixLike) -> "Completion":
        """The completion of new rows, with the columns' factors and offsets held fixed."""
        rows = _entries_of(observed)
        rows = np.ma.atleast_2d(rows) if getattr(rows, "ndim", 2) == 1 else rows
        return _as_completion(_in_core(self).fold_in(wrap_observed(rows)))

    @on_arrays
    def top(self, count: int, exclude: MatrixLike = None, least_count: int = 0) -> Array:
        """Each row's `count` best columns, but for its entries in `exclude`. −1 fills up.

        Columns with fewer than `least_count` entries in `exclude` are left out for all rows.
        """
        seen = None if exclude is None else wrap_observed(exclude)
        best = _in_core(self).top(
            integer(count, "count"), seen, integer(least_count, "least_count")
        )
        return best.reshape(len(self.left), -1)


def matrix_completion(
    observed: MatrixLike,
    rank: Rank,
    *,
    symmetric: bool | None = None,
    offsets: bool = True,
    ridge: float | None = None,
    surrogate: Surrogate = "improved",
    error_bar: Bars = False,
    refine: bool = True,
    certify: bool = True,
    tol: float | None = None,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Fit[Completion]:
    """A low-rank matrix from some of its entries: exact if they allow that, else regularised.

    Args:
        observed: A sparse matrix, whose stored zeros count, or an array with NaN or a mask for
            each hole. Repeated entries are averaged.
        rank: A number, or "auto" for the lowest that leaves only noise.
        symmetric: Whether (i, j) and (j, i) are one entry. Default: if the entries say so.
        offsets: Whether a regularised fit has a mean, and an offset for each row and column.
        ridge: The penalty on the factors' squared norms, in the entries' units. 0 asks for an
            exact fit. Default: an exact fit if there is one, or else chosen by validation.

    The other arguments are those of `phase_retrieval`.
    """
    options = run_options(_core.FitOptions, tol, seed, max_products, time_limit, callback)
    set_stages(options, surrogate, error_bar, refine, certify)
    r = checked_rank(rank)
    model = core.CompletionOptions()
    model.symmetric, model.offsets = switch(symmetric, "symmetric"), bool(offsets)
    model.ridge = None if ridge is None else real(ridge, "ridge")
    found, solution = core.matrix_completion(wrap_observed(observed), r, options, model)
    return like(observed, as_fit(found, _as_completion(solution)))


def _as_completion(found: core.Completion) -> Completion:
    parts: dict[str, Any] = {each.name: getattr(found, each.name) for each in fields(Completion)}
    trials = [(each.rank, each.misfit, each.validation_error) for each in found.ranks]
    parts["ranks"] = np.array(trials, float).reshape(-1, 3)
    return Completion(**parts)


def _in_core(solution: Completion) -> core.Predictor:
    return core.Predictor(**{k: v for k, v in vars(solution).items() if k != "ranks"})


def _pairs(rows: Any, cols: Any) -> tuple[Array, Array]:
    i, j = _indices(rows, "rows"), _indices(cols, "cols")
    try:
        i, j = np.broadcast_arrays(i, j)
    except ValueError:
        raise ValueError(
            f"rows has shape {i.shape} but cols has {j.shape}. Give one of each for an entry."
        ) from None
    return i, j


def _indices(given: Any, role: str) -> Array:
    indices = as_array(given, role)
    if indices.dtype.kind not in "iu" and indices.size > 0:
        raise ValueError(f"{role} has type {indices.dtype}. Pass whole numbers, counted from 0.")
    return indices.astype(np.int64)


def _entries_of(observed: MatrixLike) -> MatrixLike:
    """A frame's holes are its missing values, even if it does not store its zeros."""
    refuse_gpu(observed, "the matrix")
    Y = as_array(observed, "the matrix") if is_frame(observed) else plain(observed)
    is_ready = sp.issparse(Y) or hasattr(Y, "matvec") or isinstance(Y, str | np.ndarray)
    return Y if is_ready else np.ma.asarray(vetted(Y, "the matrix"))


def wrap_observed(observed: MatrixLike) -> _core.Operator:
    """Masked entries are holes, stored zeros are observations, and repeats stay apart."""
    Y = _entries_of(observed)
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


class Predictor(NamedTuple):
    """A completion, with all that predictions under the user's ids need."""

    solution: Completion
    names: Vocabulary
    seen: Sparse
    status: str
    message: str
    value_range: tuple[float, float] | None
    """Of the values, if they are ratings on a bounded scale."""


def save(path: Path, fit: Fit[Completion], known: Predictor) -> None:
    parts = {name: np.array(value, str) for name, value in known.names._asdict().items()}
    parts |= {"seen_offsets": known.seen.indptr, "seen_columns": known.seen.indices}
    save_fit(
        path, "matrix_completion", fit, **vars(fit.solution), **parts, value_range=known.value_range
    )


def read_predictor(path: Path) -> Predictor | None:
    saved = read_fit(path, "matrix_completion")
    if saved is None:
        return None
    with naming(path), decoding("a saved completion"):
        parts: dict[str, Any] = {"offset_ridge": None, "validation_error": None}
        parts |= {name: value if value.ndim else value.item() for name, value in saved.items()}
        solution = Completion(
            **{f.name: parts[f.name] for f in fields(Completion) if f.name in parts}
        )
        rows, cols, titles = (tuple(map(str, saved[name])) for name in Vocabulary._fields)
        places = saved["seen_columns"], saved["seen_offsets"]
        seen = sp.csr_array((np.ones(len(places[0])), *places), shape=(len(rows), len(cols)))
        seen.check_format()
        if seen.shape != solution.shape:
            raise ValueError("its ids and factors disagree")
        return Predictor(
            solution,
            Vocabulary(rows, cols, titles),
            seen,
            str(parts["status"]),
            str(parts["message"]),
            tuple(parts["value_range"].tolist()) if "value_range" in parts else None,
        )
