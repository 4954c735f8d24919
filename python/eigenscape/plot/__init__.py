"""Figures of a result. Each function draws on the given Matplotlib axes, or on new ones."""

from ._arrays import coils, components, deconvolution
from ._figures import convergence, embedding, scores, scree, spectrum, sphere
from ._pairs import ranking, residuals, trajectory

__all__ = [
    "coils",
    "components",
    "convergence",
    "deconvolution",
    "embedding",
    "ranking",
    "residuals",
    "scores",
    "scree",
    "spectrum",
    "sphere",
    "trajectory",
]
