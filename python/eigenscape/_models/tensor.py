"""The CP and Tucker decompositions of an array with three or more axes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp

from .._arrays import as_array, cast, refuse_gpu, vetted
from .._core import tensor as core
from .._estimate.fit import (
    FitReport,
    Rank,
    as_fit_report,
    checked_rank,
    save_fields,
    stage_options,
    warn_unless_converged,
)
from .._files.saved import as_text, labelled, save_array, save_table
from .._files.tensors import TensorEntries, TensorFile
from .._from_core import as_eigenpairs
from .._ids import as_floats
from .._objects import plain
from .._options import Callback, integer, real
from .._results import Eigenpairs
from .._tensors import like, on_arrays
from .._types import Array

__all__ = ["Cp", "TensorEntries", "Tucker", "cp", "tucker"]


@dataclass(frozen=True, eq=False)
class TensorFit:
    factors: tuple[Array, ...] = field(repr=False)
    """For each axis: a row for each slice, and columns of unit length."""
    lower_bound: float
    """No model of this rank has a lower misfit. It is 0 unless the data are complete."""
    spectral: tuple[Eigenpairs, ...] = field(repr=False)
    """For each axis, the leading pairs of its unfolding's Gram matrix."""
    report: FitReport

    @property
    def ok(self) -> bool:
        """Whether the fit has converged, and nothing shows it to be meaningless."""
        return self.report.status == "converged"

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.factors))

    def _evaluate(self, indices: Array | None) -> Array:
        raise NotImplementedError

    @on_arrays
    def toarray(self) -> Array:
        """All of the model, with the holes filled in."""
        return self._evaluate(None).reshape(self.shape)

    @on_arrays
    def predict(self, indices: Any) -> Array:
        """The model at some places: a row for each, with an index from 0 for each axis."""
        return self._evaluate(_places(indices))

    def _parts(self, ranks: Sequence[int]) -> list[Array]:
        if [A.shape[1:] for A in self.factors] != [(rank,) for rank in ranks]:
            raise ValueError("the factors do not match the weights or the core. Fit again.")
        return [cast(A, np.dtype(float), "factors") for A in self.factors]


@dataclass(frozen=True, eq=False)
class Cp(TensorFit):
    """X ≈ Σᵣ weights[r] · factors[0][:, r] ⊗ factors[1][:, r] ⊗ …"""

    _answer: ClassVar[tuple[str, ...]] = ("factors", "weights")

    weights: Array
    """Descending."""
    errors: Array | None = field(repr=False)
    """With `error_bar`, axes × rank: on the sine of each column's angle to the truth, at 95%."""
    ridge: float
    degenerate: bool
    """Whether, without a ridge, components grow or drift without end."""
    agreeing: int
    """How many starts have reached the best cost."""

    @property
    def rank(self) -> int:
        return len(self.weights)

    def _evaluate(self, indices: Array | None) -> Array:
        factors = self._parts([self.rank] * len(self.factors))
        return core.evaluate_cp(np.ascontiguousarray(self.weights, float), factors, indices)


@dataclass(frozen=True, eq=False)
class Tucker(TensorFit):
    """X ≈ the core, multiplied along each axis by its factor. Those are orthonormal."""

    _answer: ClassVar[tuple[str, ...]] = ("factors", "core")

    core: Array = field(repr=False)
    """Its slices along each axis are orthogonal, longest first."""

    def _evaluate(self, indices: Array | None) -> Array:
        entries = np.ascontiguousarray(self.core, float).ravel()
        return core.evaluate_tucker(entries, self._parts(self.core.shape), indices)


def cp(
    X: Any,
    rank: Rank,
    *,
    nonnegative: bool = False,
    ridge: float | None = None,
    starts: int = 3,
    error_bar: bool = False,
    refine: bool = True,
    certify: bool = True,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Cp:
    """A sum of `rank` outer products that fits X by least squares (CANDECOMP/PARAFAC).

    Args:
        X: A real array with three or more axes, and NaN or a mask for holes. Or `TensorEntries`.
        rank: A number, or "auto" to let it grow while held-out entries are predicted better.
        nonnegative: Whether the factors must be.
        ridge: The λ of a penalty λ‖X‖^(2−2/axes) on the factors' squared norms. Default: 0, or
            up to 1e-3 if the fit is degenerate.
        starts: The spectral one, and random ones. The best fit is kept.
        error_bar: Whether to find `errors`.
        refine: If false, the result is the first start.
        certify: Whether to prove `lower_bound`, and to test that no other components fit as well.

    The other arguments are those of `eigenpairs`.

    Warns:
        ConvergenceWarning: The fit is cut short, not converged, or not unique; or it is degenerate
            with `ridge=0`.
    """
    options = stage_options(refine, certify, seed, max_products, time_limit, callback)
    options.error_bar = bool(error_bar)
    model = core.CpOptions()
    model.nonnegative, model.starts = bool(nonnegative), integer(starts, "starts")
    model.ridge = None if ridge is None else real(ridge, "ridge")
    found = core.cp(*_data(X), checked_rank(rank), options, model)
    own = ("weights", "errors", "ridge", "degenerate", "agreeing")
    result = Cp(*_shared(found), *(getattr(found, name) for name in own))
    warn_unless_converged(result.report)
    return like(X, result)


def tucker(
    X: Any,
    ranks: Sequence[int] | int,
    *,
    refine: bool = True,
    certify: bool = True,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Tucker:
    """A small core, and a basis along each axis, that fit X by least squares.

    Args:
        X: As for `cp`.
        ranks: One for each axis, or one for all.
        refine: If false, the bases are the leading vectors of the unfoldings (the HOSVD).
        certify: Whether to prove `lower_bound`, and to test that the data fix any holes.

    The other arguments are those of `eigenpairs`.

    Warns:
        ConvergenceWarning: The fit is cut short, has not converged, or leaves the holes open.
    """
    options = stage_options(refine, certify, seed, max_products, time_limit, callback)
    values, indices, shape = _data(X)
    given = np.array(ranks, object).ravel().tolist() * (1 if np.ndim(ranks) else len(shape))
    sides = [integer(rank, "each of the ranks") for rank in given]
    found = core.tucker(values, indices, shape, sides, options)
    result = Tucker(*_shared(found), found.core.reshape(sides))
    warn_unless_converged(result.report)
    return like(X, result)


def _shared(
    found: core.Cp | core.Tucker,
) -> tuple[tuple[Array, ...], float, tuple[Eigenpairs, ...], FitReport]:
    spectral = tuple(as_eigenpairs(pairs, pairs.vectors) for pairs in found.spectral)
    return tuple(found.factors), found.lower_bound, spectral, as_fit_report(found.report)


def _places(indices: Any) -> Array:
    given = np.atleast_2d(as_array(indices, "indices"))
    if given.ndim != 2 or (given.dtype.kind not in "iu" and given.size):
        raise ValueError(
            f"indices has shape {given.shape} and type {given.dtype}. Pass whole numbers, with a "
            "row for each entry and a column for each axis."
        )
    return cast(given, np.dtype(np.int64), "indices")


def _data(X: Any) -> tuple[Array, Array | None, list[int]]:
    """The values, any places, and the shape."""
    if isinstance(X, TensorEntries):
        places = _places(X.indices)
        values = np.ascontiguousarray(_with_holes(X.values), float).ravel()
        if len(places) != len(values) == places.shape[1]:  # As numpy.nonzero gives them.
            places = places.T
        lengths = places.max(axis=0, initial=0) + 1 if X.shape is None else X.shape
        return values, places, [integer(length, "each length of the shape") for length in lengths]
    X = plain(X, "X")
    if sp.issparse(X):
        raise ValueError(
            "X is a sparse array. If what it leaves out is missing, pass "
            "TensorEntries(numpy.transpose(X.coords), X.data, X.shape); if it is zero, X.toarray()."
        )
    values = _with_holes(X)
    return values, None, list(values.shape)


def _with_holes(X: Any) -> Array:
    """Single precision holds short integers exactly, in half the memory."""
    refuse_gpu(X, "X")
    X = vetted(plain(X, "X"), "X")
    given = np.ma.asanyarray(X) if isinstance(X, list | tuple) else np.asanyarray(X)
    if given.dtype.kind == "c" and given.imag.any():
        raise ValueError("X is complex. Pass its sizes, or its two parts along a further axis.")
    numbers = np.ma.getdata(given, subok=False).real
    if numbers.dtype.kind in "biuf" and np.can_cast(numbers.dtype, np.float32):
        numbers = cast(numbers, np.dtype(np.float32), "X")
    else:
        numbers = as_floats(numbers, "X")
    return np.where(np.ma.getmask(given), np.nan, numbers) if np.ma.is_masked(given) else numbers


def _factor_rows(result: Cp | Tucker, source: TensorFile) -> Iterator[list[Any]]:
    if isinstance(result, Cp):
        yield ["", "weight", *result.weights.tolist()]
    for name, labels, A in zip(source.axes, source.labels, result.factors, strict=True):
        yield from labelled(labels, A, as_text(name))


def save(path: Path, result: Cp | Tucker, source: TensorFile) -> None:
    """Everything as .npz, the factors as .csv, or the filled array as .npy."""
    suffix = path.suffix.lower()
    if suffix == ".npz":
        more: dict[str, Any] = {"factors": None, "axes": np.array(source.axes)}
        for n, (A, labels) in enumerate(zip(result.factors, source.labels, strict=True)):
            more |= {f"factor_{n}": A, f"labels_{n}": labels and np.array(labels)}
        save_fields(path, type(result).__name__.lower(), result, **more)
    elif suffix == ".csv":
        widest = max(A.shape[1] for A in result.factors)
        header = ["axis", "label", *(f"component {r + 1}" for r in range(widest))]
        rows = (row + [""] * (len(header) - len(row)) for row in _factor_rows(result, source))
        save_table(path, header, rows)
    else:
        save_array(path, result.toarray())
