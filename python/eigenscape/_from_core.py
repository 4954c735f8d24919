"""The core's results as the public ones, which are plain data and so can be pickled."""

from typing import cast

import numpy as np

from . import _core
from ._places import HOST, Place
from ._results import Certificate, Eigenpairs, Path, Progress, Report, Status, Svd, Verdict
from ._types import Array, Names

Labels = Names | None


def as_progress(step: _core.Progress) -> Progress:
    return Progress(step.products, step.seconds, step.converged, step.excess, step.certifying)


def as_report(found: _core.Report) -> Report:
    return Report(
        status=cast(Status, found.status),
        message=found.message,
        method=found.method,
        products=found.products,
        passes=found.passes,
        seconds=found.seconds,
        history=found.history,  # type: ignore[arg-type]
    )


def as_certificate(
    found: _core.Certificate,
    which: str = "largest",
    near: float | None = None,
    place: Place = HOST,
    between: tuple[float, float] | None = None,
) -> Certificate:
    return Certificate(
        verdict=cast(Verdict, found.verdict),
        message=found.message,
        which="between" if between else which if near is None else "near",
        values=found.values,
        residuals=found.residuals,
        next_estimate=found.next_estimate,
        next_bound=found.next_bound,
        value_errors=found.value_errors,
        vector_errors=found.vector_errors,
        subspace_error=found.subspace_error,
        failure_probability=found.failure_probability,
        escape=place.give(found.escape),
        products=found.products,
        near=near,
        between=between,
    )


def as_eigenpairs(
    found: _core.Eigenpairs,
    vectors: Array,
    which: str = "largest",
    near: float | None = None,
    place: Place = HOST,
    labels: Labels = None,
    between: tuple[float, float] | None = None,
) -> Eigenpairs:
    """The vectors come apart, since the core may have written them to a GPU."""
    certificate, path = found.certificate, found.path
    return Eigenpairs(
        values=place.give(found.values),
        vectors=vectors,
        residuals=found.residuals,
        converged=found.converged,
        resolved=found.resolved,
        certificate=None
        if certificate is None
        else as_certificate(certificate, which, near, place, between),
        report=as_report(found.report),
        labels=labels,
        path=None if path is None else _as_path(path),
    )


def as_svd(
    found: _core.Svd,
    vectors: tuple[Array, Array],
    which: str,
    place: Place,
    labels: tuple[Labels, Labels],
) -> Svd:
    """Of the vectors and of the labels, the left come first."""
    certificate = found.certificate
    return Svd(
        left=vectors[0],
        values=place.give(found.values),
        right=vectors[1],
        residuals=found.residuals,
        converged=found.converged,
        resolved=found.resolved,
        certificate=None
        if certificate is None
        else as_certificate(certificate, which, None, place),
        report=as_report(found.report),
        left_labels=labels[0],
        right_labels=labels[1],
    )


def _as_path(found: _core.Path) -> Path:
    points = np.array(found.points) if found.points else None
    return Path(found.costs, found.gradient_norms, tuple(found.escapes.tolist()), points)
