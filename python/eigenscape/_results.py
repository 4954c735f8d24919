"""What the solvers return."""

import struct
import warnings
from dataclasses import dataclass, field
from typing import Literal, Protocol, cast

from ._types import Array, Names

Status = Literal["converged", "product_limit", "time_limit", "stopped", "stagnated"]
Verdict = Literal["optimal", "tie", "saddle", "unconverged", "undecided"]


class ConvergenceWarning(UserWarning):
    """The result is not converged or not certified."""


class RoundingWarning(UserWarning):
    """Some values are only the rounding of much larger entries."""


class FallbackWarning(UserWarning):
    """Under a patch, a call has gone to SciPy after all."""


@dataclass(frozen=True)
class Progress:
    """The state of a run after one of its steps."""

    products: int
    seconds: float
    converged: int
    """How many of the wanted pairs pass the convergence test."""
    excess: float
    """The worst estimated residual as a multiple of what the test allows: done at 1 or less."""
    certifying: bool


@dataclass(frozen=True)
class Report:
    """How a run ended and what it cost."""

    status: Status
    message: str
    method: str
    products: int
    """Counted per vector, input checks and certificate included."""
    passes: int
    """Products counted per block."""
    seconds: float
    history: tuple[Progress, ...] = field(repr=False)

    def __str__(self) -> str:
        return f"{self.status}: {self.message}"


def _history(report: Report) -> tuple[Progress, ...]:
    """The core's table of steps becomes objects when first read, as that can outlast a solve."""
    steps = vars(report)["history"]
    if isinstance(steps, bytes):
        steps = vars(report)["history"] = tuple(
            Progress(int(products), seconds, int(converged), excess, bool(certifying))
            for products, seconds, converged, excess, certifying in struct.iter_unpack("5d", steps)
        )
    return cast(tuple[Progress, ...], steps)


Report.history = property(  # type: ignore[assignment]
    _history, lambda report, steps: vars(report).update(history=steps)
)


@dataclass(frozen=True, eq=False)
class Path:
    """The points that a Riemannian method visits, from its start to its answer."""

    costs: Array = field(repr=False)
    """The Brockett cost with weights (k, …, 1); for the smallest values, that of −A."""
    gradient_norms: Array = field(repr=False)
    escapes: tuple[int, ...]
    """Which points were reached by leaving a saddle."""
    points: Array | None = field(repr=False)
    """One n × k matrix for each, if n · k ≤ 100."""


@dataclass(frozen=True, eq=False)
class Certificate:
    """Whether k vectors span the k wanted eigenvectors. A bound that is not known is infinite."""

    _answer = ("escape",)

    verdict: Verdict
    message: str
    which: str
    """The wanted end of the spectrum, "near" or "between"."""
    values: Array
    """The Rayleigh–Ritz values of the vectors, most wanted first."""
    residuals: Array
    next_estimate: float
    """The most wanted value outside the vectors' span lies between this and `next_bound`."""
    next_bound: float
    value_errors: Array
    """Bounds on each value's error."""
    vector_errors: Array
    """Bounds on the sine of each vector's angle to the truth."""
    subspace_error: float
    """The same for the whole span."""
    failure_probability: float
    escape: Array | None = field(repr=False)
    """At a saddle: a unit column that beats the last vector."""
    products: int
    near: float | None = None
    """The shift, if there is one. `next_estimate` and `next_bound` are then distances from it."""
    between: tuple[float, float] | None = None
    """The band, if there is one. `next_bound` is then a distance from it."""
    verdicts: tuple[str, ...] | None = field(default=None, repr=False)
    """In a batch: each matrix's verdict, of which `verdict` is the worst."""

    @property
    def ok(self) -> bool:
        """Whether nothing is missed."""
        return self.verdict in ("optimal", "tie")

    def __str__(self) -> str:
        return f"{self.verdict}: {self.message}"


@dataclass(frozen=True, eq=False)
class Eigenpairs:
    """Eigenpairs, most wanted first. In a batch every array has a first axis for the matrix."""

    _answer = ("values", "vectors", "certificate")

    values: Array
    vectors: Array = field(repr=False)
    """Columns, orthonormal in the mass matrix's product. Each one's largest entry is positive."""
    residuals: Array
    """‖Ax − λBx‖, measured."""
    converged: Array
    """Whether each passes the convergence test."""
    resolved: Array
    """Whether each value exceeds its error bound in size."""
    certificate: Certificate | None
    report: Report
    labels: Names | None = field(repr=False)
    """The name of each row of `vectors`, if the matrix has names."""
    path: Path | None = field(repr=False)
    """Only from a Riemannian method."""

    @property
    def ok(self) -> bool:
        """Converged and, unless that was switched off, certified."""
        return is_ok(self.report, self.certificate)


@dataclass(frozen=True, eq=False)
class Svd:
    """Singular triplets, most wanted first: A @ right = left * values."""

    _answer = ("left", "values", "right", "certificate")

    left: Array = field(repr=False)
    values: Array
    right: Array = field(repr=False)
    """Orthonormal columns, as `left` has. Each one's largest entry is positive."""
    residuals: Array
    """The norm of Av − σu and Aᴴu − σv together."""
    converged: Array
    """Whether each passes the convergence test."""
    resolved: Array
    """Whether each value exceeds its error bound."""
    certificate: Certificate | None
    report: Report
    left_labels: Names | None = field(repr=False)
    """The names of the matrix's rows, if it has any."""
    right_labels: Names | None = field(repr=False)

    @property
    def ok(self) -> bool:
        """Converged and, unless that was switched off, certified."""
        return is_ok(self.report, self.certificate)


def is_ok(report: Report, certificate: Certificate | None) -> bool:
    return report.status == "converged" and (certificate is None or certificate.ok)


class Outcome(Protocol):
    @property
    def report(self) -> Report: ...
    @property
    def certificate(self) -> Certificate | None: ...


def warn_if_lost(count: int, stacklevel: int = 3) -> None:
    """For results that have no `resolved`, where rounding errors could pass for values."""
    if count > 0:
        warnings.warn(
            f"{count} of the values cannot be told from zero: the rounding of much larger entries "
            "leaves them no digit. Ask for fewer, use double precision, or rescale the data.",
            RoundingWarning,
            stacklevel=stacklevel,
        )


def warn_unless_ok(result: Outcome) -> None:
    """The warning points at the caller of the caller."""
    if not is_ok(result.report, result.certificate):
        cause = result.certificate if result.report.status == "converged" else result.report
        warnings.warn(str(cause), ConvergenceWarning, stacklevel=3)
