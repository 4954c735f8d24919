"""What `pca` and `communities` return."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._fits.results import ErrorBar
from .._results import Certificate, Report, as_report, is_ok
from .._types import Array

Names = tuple[Hashable, ...]


@dataclass(frozen=True, eq=False)
class Significance:
    """Which of the leading vectors are real, judged from random halves of the data."""

    count: int
    """How many stand above the noise. It may exceed k."""
    bounds: Array
    """For each vector, on the sine of its angle to the truth; 1 is a refusal."""
    gaps_resolved: Array
    """Whether the noise cannot swap it with a neighbour."""
    span: ErrorBar
    """For the span of all k."""


@dataclass(frozen=True, eq=False)
class Analysis:
    significance: Significance | None
    certificate: Certificate | None
    report: Report
    notices: tuple[str, ...]
    """What was left out, kept aside or changed."""

    @property
    def ok(self) -> bool:
        """Converged and, unless that was switched off, certified."""
        return is_ok(self.report, self.certificate)


@dataclass(frozen=True, eq=False)
class Pca(Analysis):
    """scores = ((X − mean) / scale) @ components, with the most variance first."""

    scores: Array = field(repr=False)
    components: Array = field(repr=False)
    """Orthonormal columns. Each one's largest entry is positive."""
    singular_values: Array
    explained_variance: Array
    explained_variance_ratio: Array
    total_variance: float
    mean: Array = field(repr=False)
    scale: Array = field(repr=False)
    samples: Names | None = field(repr=False)
    """The name of each row of `scores`, if the data have names."""
    features: Names | None = field(repr=False)
    annotations: dict[Hashable, Names] = field(repr=False)
    """The columns of text, for the rows of `scores`."""


@dataclass(frozen=True, eq=False)
class Communities(Analysis):
    """A community for each node."""

    labels: Array = field(repr=False)
    """From 0, largest first. −1 marks isolated nodes, and components too weak for a community."""
    sizes: Array
    embedding: Array = field(repr=False)
    """The point that was clustered for each node; zero for label −1."""
    values: Array
    """The eigenvalues behind it."""
    regularisation: float
    modularity: float
    nodes: Names | None = field(repr=False)
    """The name of each node, if the graph has names."""


def with_verdicts(fields: dict[str, Any], notices: tuple[str, ...]) -> dict[str, Any]:
    """The core's fields, with those of an `Analysis` as objects."""
    found, certificate = fields["significance"], fields["certificate"]
    if found is not None:
        count, bounds, gaps, span = found
        found = Significance(count, np.array(bounds), np.array(gaps), ErrorBar(*span))
    return fields | {
        "significance": found,
        "certificate": certificate and Certificate(which="largest", **certificate),
        "report": as_report(fields["report"]),
        "notices": notices + fields["notices"],
    }
