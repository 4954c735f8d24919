"""Figures of a result. Each function draws on the given Matplotlib axes, or on new ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ._results import Certificate, Eigenpairs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["convergence", "spectrum"]


def _axes(given: Axes | None) -> Axes:
    if given is not None:
        return given
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def spectrum(result: Eigenpairs | Certificate, axes: Axes | None = None) -> Axes:
    """The eigenvalues, and the certified bound on all the others."""
    axes = _axes(axes)
    certificate = result if isinstance(result, Certificate) else result.certificate
    ranks = np.arange(1, len(result.values) + 1)
    axes.plot(ranks, result.values, "o", label="found")
    if certificate is not None and np.isfinite(certificate.next_bound):
        by_magnitude = certificate.which == "magnitude"
        bound = certificate.next_bound
        axes.axhline(bound, color="C3", linestyle="--", label="bound on all the others")
        if by_magnitude and (result.values < 0).any():
            axes.axhline(-bound, color="C3", linestyle="--")
    if certificate is not None and np.isfinite(certificate.next_estimate):
        axes.plot(
            ranks[-1] + 1, certificate.next_estimate, "x", color="C1", label="next, estimated"
        )
    verdict = certificate.verdict if certificate else "not certified"
    axes.set(title=f"Spectrum: {verdict}", xlabel="rank", ylabel="eigenvalue")
    axes.locator_params(axis="x", integer=True)
    axes.legend()
    return axes


def convergence(result: Eigenpairs, axes: Axes | None = None) -> Axes:
    """The worst residual against the products spent."""
    axes = _axes(axes)
    history = result.report.history
    for certifying, style, label in ((False, ".-", "solving"), (True, "s", "certifying")):
        excess = [
            max(step.excess, 1e-8) if step.certifying == certifying else np.nan for step in history
        ]
        if np.isfinite(excess).any():
            axes.plot([step.products for step in history], excess, style, markersize=3, label=label)
    axes.axhline(1, color="grey", linestyle=":", label="tolerance")
    axes.set(
        title=f"Convergence: {result.report.method}",
        xlabel="products with the matrix",
        ylabel="worst residual / tolerance",
        yscale="log",
    )
    axes.legend()
    return axes
