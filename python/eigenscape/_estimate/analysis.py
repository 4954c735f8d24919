"""What the analyses of a data matrix share: the verdicts on their vectors, and their file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._files.saved import (
    certificate_fields,
    flattened,
    save_archive,
)
from .._results import Certificate, Report, as_report, is_ok
from .._types import Array
from .error_bar import ErrorBar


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


def words(names: Iterable[Any] | None) -> tuple[str, ...] | None:
    return None if names is None else tuple(map(str, names))


def save_analysis(path: Path, model: str, result: Analysis, **changed: Any) -> None:
    fields = certificate_fields(result.certificate) if result.certificate else {}
    fields |= {**vars(result), "certificate": None, "report": None, **changed}
    fields |= {"model": model, "status": result.report.status}
    save_archive(path, flattened(fields | {"notices": np.array(result.notices, str)}))
