"""scikit-learn's spectral estimators on eigenscape's solvers. They need scikit-learn 1.6 or later.

Each is a subclass of its namesake that replaces the fit. Parameters that choose or tune
scikit-learn's own solvers are accepted, and have no effect.
"""

from ._estimators import PCA, SpectralClustering, SpectralEmbedding, TruncatedSVD

__all__ = ["PCA", "SpectralClustering", "SpectralEmbedding", "TruncatedSVD"]
