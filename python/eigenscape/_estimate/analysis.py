"""What the analyses of a data matrix share: the verdicts on their vectors, and their file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from .. import _core
from .._files.saved import (
    certificate_fields,
    flattened,
    save_archive,
)
from .._from_core import as_certificate, as_report
from .._results import Certificate, Report, is_ok
from .._types import Array
from .error_bar import ErrorBar, as_error_bar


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


class CoreAnalysis(Protocol):
    @property
    def significance(self) -> _core.Significance | None: ...
    @property
    def certificate(self) -> _core.Certificate | None: ...
    @property
    def report(self) -> _core.Report: ...
    @property
    def notices(self) -> list[str]: ...


def verdicts(
    found: CoreAnalysis, earlier_notices: tuple[str, ...]
) -> tuple[Significance | None, Certificate | None, Report, tuple[str, ...]]:
    """The fields of an `Analysis`, in their order."""
    return (
        None if found.significance is None else _as_significance(found.significance),
        None if found.certificate is None else as_certificate(found.certificate),
        as_report(found.report),
        (*earlier_notices, *found.notices),
    )


def _as_significance(found: _core.Significance) -> Significance:
    bounds, gaps_resolved = np.array(found.bounds), np.array(found.gaps_resolved)
    return Significance(found.count, bounds, gaps_resolved, as_error_bar(found.span))


def words(names: Iterable[Any] | None) -> tuple[str, ...] | None:
    return None if names is None else tuple(map(str, names))


def save_analysis(path: Path, model: str, result: Analysis, **changed: Any) -> None:
    fields = certificate_fields(result.certificate) if result.certificate else {}
    fields |= {**vars(result), "certificate": None, "report": None, **changed}
    fields |= {"model": model, "status": result.report.status}
    save_archive(path, flattened(fields | {"notices": np.array(result.notices, str)}))
