"""What the analyses return."""

from dataclasses import dataclass, field
from typing import Literal

from .._results import Report
from .._types import Array

Region = Literal["minimum", "misordered", "missed", "steep", "degenerate", "undecided"]


@dataclass(frozen=True)
class Inequality:
    """The claim left ≤ right."""

    statement: str
    left: float
    right: float
    holds: bool | None
    """None if it cannot be checked."""


@dataclass(frozen=True, eq=False)
class Classification:
    """Where in the landscape a point lies."""

    _answer = ("escape",)

    region: Region
    message: str
    cost: float
    gradient_norm: float
    curvature: float
    """The Hessian's smallest eigenvalue, complex phases aside."""
    curvature_error: float
    values: Array
    """The r + 1 largest eigenvalues of M."""
    gap: float
    """d_min, the least difference between them."""
    epsilon: float
    """Of Theorem III.1 if r = 1, and else of Theorem III.3."""
    eta: float
    indices: tuple[int | None, ...]
    """The nearby critical point Ω. An entry is None if it lies below the eigenvalues found."""
    distance: float | None
    """To that point."""
    bounds: dict[str, Inequality]
    """What the theorem and the lemma promise here."""
    escape: Array | None = field(repr=False)
    """If the curvature is negative: its unit tangent, pointing downhill."""
    report: Report

    @property
    def ok(self) -> bool:
        """Whether the region is known. It may be a saddle's."""
        return self.region != "undecided"

    def __str__(self) -> str:
        return f"{self.region}: {self.message}"


@dataclass(frozen=True, eq=False)
class CriticalPoint:
    """A point whose columns are eigenvectors."""

    _answer = ("vectors", "values")

    message: str
    vectors: Array = field(repr=False)
    values: Array
    """The eigenvalue of each column."""
    cost: float
    gap: float
    hessian_spectrum: Array
    """Ascending. For complex data each value comes twice, and the phases' zeros are left out."""
    complete: bool
    """If False, only the lowest are given, with all the negative ones."""
    morse_index: int | None
    report: Report

    @property
    def ok(self) -> bool:
        """Whether the eigenpairs behind it are converged and certified."""
        return self.report.status == "converged"

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Deviation:
    """How far a derivative of the empirical cost lies from that of the population cost."""

    at_minimum: float
    """Measured at the population's minimum."""
    sharp: float
    """The bound over all points that can be attained."""
    paper: float


@dataclass(frozen=True)
class Match:
    """The critical points of both costs that have the same indices."""

    indices: tuple[int, ...]
    distance: float | None
    """None where the population's point lies in an eigenspace that is not wholly known."""
    population_curvature: float
    empirical_curvature: float


@dataclass(frozen=True, eq=False)
class Comparison:
    """The landscape of a population matrix M against that of its surrogate Y."""

    _answer = ("population_minimum", "empirical_minimum")

    message: str
    noise: float
    """‖E‖, where E = Y − M − shift · I."""
    shift: float
    """The one that makes ‖E‖ least."""
    gap: float
    """d_min of M. If it is zero, there are no conditions and no bounds."""
    epsilon: float
    eta: float
    gradient_deviation: Deviation
    hessian_deviation: Deviation
    conditions: dict[str, Inequality]
    """Of Corollary III.1."""
    matches: tuple[Match, ...]
    """The minimum, then the saddles of Morse index one."""
    distance: float | None
    """Between the two minima."""
    subspace_distance: float | None
    """‖sin Θ‖ between their spans, in Frobenius norm."""
    paper_bound: float
    """On `distance`; infinite if there is none."""
    davis_kahan_bound: float
    population_minimum: Array = field(repr=False)
    empirical_minimum: Array = field(repr=False)
    report: Report

    @property
    def ok(self) -> bool:
        """Whether the eigenproblems behind it are converged and certified."""
        return self.report.status == "converged"

    def __str__(self) -> str:
        return self.message
