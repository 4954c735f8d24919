"""What the measurement models share: their stages, their result and its file."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Protocol, TypeVar

import numpy as np

from .. import _core
from .._arrays import cast
from .._files.archive import check_version
from .._files.binary import decoding
from .._files.read import naming
from .._files.saved import save_archive
from .._from_core import as_eigenpairs, as_report
from .._options import Callback, choice, integer, run_options
from .._places import HOST, Place
from .._results import ConvergenceWarning, Eigenpairs, Report
from .._types import Array
from .error_bar import ErrorBar, as_error_bar

Surrogate = Literal["improved", "plain"]
Bars = bool | Literal["solution"]
Rank = int | Literal["auto"]
Solution = TypeVar("Solution", covariant=True)
Found = TypeVar("Found")


class Predicts(Protocol):
    def predict(self, rows: Any, cols: Any) -> Array: ...


@dataclass(frozen=True)
class FitReport(Report):
    """Of the whole fit. "stagnated" is one that is unconfirmed, or not unique."""

    misfit: float
    """The solution's residual, relative to the data."""
    recovered: bool
    """Whether it fits exactly, and has passed the test of uniqueness."""
    iterations: int
    notices: tuple[str, ...]
    """What was clamped, merged or left undetermined."""

    def __str__(self) -> str:
        return "; ".join((super().__str__(), *self.notices))


@dataclass(frozen=True, eq=False)
class Fit(Generic[Solution]):
    """An estimate from measurements."""

    _answer: ClassVar[tuple[str, ...]] = ("solution",)

    spectral: Eigenpairs | None = field(repr=False)
    """The warm start. None if a `start` took its place."""
    solution: Solution = field(repr=False)
    report: FitReport
    error_bar: ErrorBar | None

    @property
    def ok(self) -> bool:
        """Whether the fit is exact and unique, or is confirmed to leave only noise."""
        return self.report.status == "converged"

    def predict(self: "Fit[Predicts]", rows: Any, cols: Any) -> Array:
        """The same as `solution.predict`, for a completion."""
        return self.solution.predict(rows, cols)


def set_stages(
    options: _core.FitOptions, surrogate: Surrogate, error_bar: Bars, refine: bool, certify: bool
) -> None:
    options.surrogate = choice(surrogate, _core.Surrogate, "surrogate")
    if isinstance(error_bar, str) and error_bar != "solution":
        raise ValueError(f'error_bar is {error_bar!r}. Pass True, False or "solution".')
    options.bounds_warm_start = not isinstance(error_bar, str)
    options.error_bar, options.refine, options.certify = (
        bool(error_bar),
        bool(refine),
        bool(certify),
    )


def stage_options(
    refine: bool,
    certify: bool,
    seed: int,
    max_products: int | None,
    time_limit: float | None,
    callback: Callback | None,
) -> _core.FitOptions:
    """For a model that has no choice of surrogate, error bar or tolerance."""
    options = run_options(_core.FitOptions, None, seed, max_products, time_limit, callback)
    options.refine, options.certify = bool(refine), bool(certify)
    return options


def checked_rank(rank: Rank) -> int | None:
    """None asks the core to choose."""
    if isinstance(rank, str) and rank != "auto":
        raise ValueError(f'rank is {rank!r}. Pass a whole number, or "auto".')
    return None if isinstance(rank, str) else integer(rank, "rank")


def measurements(y: Any, dtype: np.dtype[Any]) -> Array:
    """Masked values become NaN."""
    given = np.where(y.mask, np.nan, y.data) if np.ma.is_masked(y) else y
    return cast(given, dtype, "y").ravel()


def as_fit_report(report: _core.FitReport, earlier_notices: tuple[str, ...] = ()) -> FitReport:
    return FitReport(
        **vars(as_report(report)),
        misfit=report.misfit,
        recovered=report.recovered,
        iterations=report.iterations,
        notices=(*earlier_notices, *report.notices),
    )


def as_start(start: _core.Eigenpairs | None, place: Place = HOST) -> Eigenpairs | None:
    return None if start is None else as_eigenpairs(start, place.give(start.vectors), place=place)


def warn_unless_converged(report: FitReport, stacklevel: int = 3) -> None:
    if report.status != "converged":
        warnings.warn(str(report), ConvergenceWarning, stacklevel=stacklevel)


def as_fit(found: _core.Fit, solution: Found, place: Place = HOST) -> Fit[Found]:
    """Warns the caller of the caller."""
    bar = None if found.error_bar is None else as_error_bar(found.error_bar)
    fit = Fit(as_start(found.spectral, place), solution, as_fit_report(found.report), bar)
    warn_unless_converged(fit.report, stacklevel=4)
    return fit


def save_fields(path: Path, model: str, result: Any, **changed: Any) -> None:
    """For a result that is its own solution. Names that are not numbers are saved as text."""
    report = result.report
    fields = vars(result) | {"model": model, "spectral": None, "report": None, **changed}
    fields |= {name: getattr(report, name) for name in ("status", "message", "misfit")}
    for name, value in fields.items():
        if isinstance(value, np.ndarray) and value.dtype == object:
            fields[name] = np.array(value.tolist())
            if fields[name].dtype == object:
                fields[name] = value.astype(str)
    save_archive(path, fields | {"notices": np.array(report.notices, str)})


def save_fit(path: Path, model: str, fit: Fit[Any], **solution: Any) -> None:
    """`solution` holds the arrays that the model keeps of it."""
    report, bar = fit.report, fit.error_bar
    found = {"model": model, **solution}
    found |= {name: getattr(report, name) for name in ("status", "message", "misfit", "recovered")}
    if fit.spectral:
        found |= {"spectral.values": fit.spectral.values, "spectral.vectors": fit.spectral.vectors}
    if bar:
        names = () if np.isnan(bar.bound) else ("bound", "recoverable", "gap_resolved")
        found |= {f"error_bar.{name}": getattr(bar, name) for name in (*names, "solution_bound")}
    save_archive(path, found)


def read_fit(path: Path, *models: str) -> dict[str, Array] | None:
    """The arrays of a saved fit, or None for any other file."""
    if path.suffix.lower() != ".npz":
        return None
    with naming(path):
        with decoding("an .npz file"), path.open("rb") as file, np.load(file) as archive:
            if "format_version" not in archive or "model" not in archive:
                return None
            saved, version = dict(archive), int(archive["format_version"])
        check_version(version)
        if str(saved["model"]) not in models:
            raise ValueError(f"it is a fit of {saved['model']}. Pass one of {models[0]}.")
    return saved
