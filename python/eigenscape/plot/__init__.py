"""Figures of a result. Each function draws on the given Matplotlib axes, or on new ones."""

from ._figures import convergence, embedding, scores, scree, spectrum, sphere

__all__ = ["convergence", "embedding", "scores", "scree", "spectrum", "sphere"]
