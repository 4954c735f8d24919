"""What the models return."""

from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from .._results import Eigenpairs, Report
from .._types import Array
from .solutions import Completion

Solution = TypeVar("Solution", covariant=True)


@dataclass(frozen=True)
class ErrorBar:
    """How far the warm start may lie from the truth: a calibrated estimate, blind to bias."""

    bound: float
    """On the sine of the largest angle, at a nominal 95%."""
    recoverable: bool
    """Whether the bound is below 0.9."""
    gap_resolved: bool
    """Whether the noise cannot swap the last vector with the next."""
    message: str
    products: int
    seconds: float

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class FitReport(Report):
    """How the refinement ended; "stagnated" is a stall. Counts cover the whole fit."""

    misfit: float
    """The solution's residual, relative to the data."""
    recovered: bool
    """Whether it fits exactly, and the data are enough to determine it."""
    iterations: int
    notices: tuple[str, ...]
    """What was clamped, merged or left undetermined."""

    def __str__(self) -> str:
        return "; ".join((super().__str__(), *self.notices))


@dataclass(frozen=True, eq=False)
class Fit(Generic[Solution]):
    """An estimate from measurements."""

    spectral: Eigenpairs | None = field(repr=False)
    """The warm start. None if a `start` took its place."""
    solution: Solution = field(repr=False)
    report: FitReport
    error_bar: ErrorBar | None

    @property
    def ok(self) -> bool:
        """Whether the refinement has converged: exactly, or to the misfit of noisy data."""
        return self.report.status == "converged"

    def predict(self: "Fit[Completion]", rows: Any, cols: Any) -> Array:
        """The same as `solution.predict`, for a completion."""
        return self.solution.predict(rows, cols)
