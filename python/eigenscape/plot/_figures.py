"""The public figures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._gpu_arrays import on_host
from .._models.communities import Communities
from .._models.pca import Pca, pca
from .._results import Certificate, Eigenpairs, Svd
from .._tensors import with_arrays
from .._types import MatrixLike
from . import _scatter, _sphere

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def new_axes(given: Axes | None) -> Axes:
    if given is not None:
        return given
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def spectrum(result: Eigenpairs | Svd | Certificate, axes: Axes | None = None) -> Axes:
    """The values, and the certified bound on all the others."""
    values = on_host(result.values)
    if values.ndim > 1:
        raise ValueError("the result is a batch. Solve for the one matrix that is to be drawn.")
    axes = new_axes(axes)
    certificate = result if isinstance(result, Certificate) else result.certificate
    ranks = np.arange(1, len(values) + 1)
    axes.plot(ranks, values, "o", label="found")
    near = certificate.near if certificate else None
    if certificate is not None and certificate.between:
        for i, end in enumerate(filter(np.isfinite, certificate.between)):
            axes.axhline(end, color="C3", linestyle="--", label=None if i else "the band's ends")
    elif certificate is not None and np.isfinite(certificate.next_bound):
        centre, bound = near or 0, certificate.next_bound
        axes.axhline(centre + bound, color="C3", linestyle="--", label="bound on all the others")
        if near is not None or (certificate.which == "magnitude" and (values < 0).any()):
            axes.axhline(centre - bound, color="C3", linestyle="--")
    if near is not None:
        axes.axhline(near, color="grey", linestyle=":", label="shift")
    elif certificate is not None and np.isfinite(certificate.next_estimate):
        axes.plot(
            ranks[-1] + 1, certificate.next_estimate, "x", color="C1", label="next, estimated"
        )
    noun = "singular value" if isinstance(result, Svd) else "eigenvalue"
    verdict = certificate.verdict if certificate else "not certified"
    axes.set(title=f"Spectrum: {verdict}", xlabel="rank", ylabel=noun)
    axes.locator_params(axis="x", integer=True)
    axes.legend()
    return axes


def convergence(result: Eigenpairs | Svd, axes: Axes | None = None) -> Axes:
    """The worst residual against the products spent."""
    axes = new_axes(axes)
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


def scree(result: Pca, axes: Axes | None = None) -> Axes:
    """Each component's share of the variance. Those that may be noise are grey."""
    axes = new_axes(axes)
    shares = 100 * result.explained_variance_ratio
    ranks = np.arange(1, len(shares) + 1)
    real = result.significance.count if result.significance else len(shares)
    axes.bar(ranks[:real], shares[:real], label="above the noise")
    if real < len(shares):
        axes.bar(ranks[real:], shares[real:], color="silver", label="not clearly above it")
        axes.legend()
    axes.set(title="Scree plot", xlabel="component", ylabel="% of the variance")
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    return axes


def scores(result: Pca, axes: Axes | None = None, *, groups: Any = None) -> Axes:
    """The samples on the first two components.

    `groups` gives each its colour. Default: the first annotation that has 2 to 20 values.
    """
    axes = new_axes(axes)
    if groups is None:
        fitting = (cells for cells in result.annotations.values() if 1 < len(set(cells)) <= 20)
        groups = next(fitting, None)
    shares = result.explained_variance_ratio[:2]
    titles = [f"PC{j + 1} ({share:.1%})" for j, share in enumerate(shares)]
    _scatter.draw(axes, on_host(result.scores[:, :2]), titles, groups)
    axes.set(title="Scores")
    return axes


def embedding(result: Communities, axes: Axes | None = None) -> Axes:
    """The labelled nodes on the embedding's two principal axes, coloured by community."""
    axes, result = new_axes(axes), with_arrays(result)
    labelled = result.labels >= 0
    points = result.embedding[labelled]
    flat = pca(points, min(2, *points.shape), certify=False).scores
    _scatter.draw(axes, flat, ["first axis", "second axis"], result.labels[labelled])
    axes.set(title="Spectral embedding")
    return axes


def sphere(
    M: MatrixLike, axes: Axes | None = None, *, points: Any = None, population: MatrixLike = None
) -> Axes:
    """The cost −½xᵀMx of a real 3 x 3 matrix, with its critical points.

    Half the sphere shows all of it, since x and −x cost the same. `points` is a unit vector,
    several as rows, or a path's `points`. Given a `population` matrix, the view is the one that it
    would get, and its critical points are marked too.
    """
    entries = _sphere.entries(M)
    reference = entries if population is None else _sphere.entries(population)
    view = _sphere.viewpoint(reference)
    axes = new_axes(axes)
    _sphere.draw_cost(axes, entries, view)
    if points is not None:
        _sphere.draw_points(axes, points, view)
    _sphere.draw_critical_points(axes, entries, view)
    if population is not None:
        _sphere.draw_reference(axes, reference, view)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
    return axes
