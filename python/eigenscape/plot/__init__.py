"""Figures of a result. Each function draws on the given Matplotlib axes, or on new ones."""

from ._figures import convergence, embedding, scores, scree, spectrum, sphere
from ._pairs import ranking, residuals, trajectory

__all__ = [
    "convergence",
    "embedding",
    "ranking",
    "residuals",
    "scores",
    "scree",
    "spectrum",
    "sphere",
    "trajectory",
]
