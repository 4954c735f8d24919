"""scikit-learn's spectral estimators on eigenscape's solvers. They need scikit-learn 1.6 or later.

Each is a subclass of its namesake that replaces the fit. Each parameter is heeded or refused,
but for those that only choose or tune scikit-learn's own solvers for the same answer.
"""

from ._estimators import PCA, KernelPCA, SpectralClustering, SpectralEmbedding, TruncatedSVD

__all__ = ["PCA", "KernelPCA", "SpectralClustering", "SpectralEmbedding", "TruncatedSVD"]
