"""The estimators."""

import warnings
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn import cluster, decomposition, manifold
from sklearn.metrics import pairwise_kernels
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import KernelCenterer
from sklearn.utils.extmath import svd_flip
from sklearn.utils.sparsefuncs import mean_variance_axis
from sklearn.utils.validation import _check_psd_eigenvalues, validate_data

from .. import _core
from .._arrays import vetted
from .._core.communities import CommunityOptions, laplacian_eigenmap
from .._core.pca import likeliest_rank
from .._core.scipy import EigshOptions, eigsh
from .._from_core import as_eigenpairs
from .._labelled import as_graph
from .._models.communities import Assignment, communities, wrap_weights
from .._models.pca import pca
from .._objects import is_frame, is_networkx, plain
from .._operators import wrap
from .._options import run_options
from .._places import HOST
from .._results import RoundingWarning, warn_if_lost, warn_unless_ok
from .._scipy.common import seed_of
from .._solve import solve_svd
from .._types import Array

_ASSIGNMENTS: dict[str, Assignment] = {
    "kmeans": "kmeans",
    "cluster_qr": "qr",
    "discretize": "discretise",
}
_ITERATED_SHARE = 0.1
"""For more of a kernel's spectrum than this, LAPACK is faster."""


def _checked(estimator: Any, X: Any, **checks: Any) -> Any:
    estimator._validate_params()
    types = [np.float64, np.float32]
    if not is_frame(X):  # scikit-learn keeps a frame's names.
        X = plain(X, "X")
        X = X if sp.issparse(X) else vetted(X, "X")
    return validate_data(estimator, X, accept_sparse=("csr", "csc"), dtype=types, **checks)


def _tolerance(tol: float | str) -> float | None:
    """scikit-learn's defaults, 0 and "auto", stand for ours."""
    return None if isinstance(tol, str) or tol == 0 else min(tol, 0.1)


class PCA(decomposition.PCA):  # type: ignore[misc]
    """It takes every kind of `n_components` on sparse and on wide data too."""

    def fit(self, X: Any, y: Any = None) -> "PCA":
        self._fit_scores(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        scores = self._fit_scores(X)
        if self.whiten:
            scores /= np.maximum(np.sqrt(self.explained_variance_), np.finfo(scores.dtype).eps)
        return scores

    def _fit_scores(self, X: Any) -> Array:
        X = _checked(self, X, ensure_min_samples=2)
        wanted, most = self.n_components, min(X.shape)
        options: dict[str, Any] = {"tol": _tolerance(self.tol), "seed": seed_of(self.random_state)}
        needs_all = wanted in (None, "mle")
        is_share = not needs_all and 0 < wanted < 1
        k = most if needs_all else min(16, most) if is_share else wanted
        with warnings.catch_warnings():
            if wanted == "mle" or is_share:  # The components that are lost are not kept.
                warnings.simplefilter("ignore", RoundingWarning)
            found = pca(X, k, **options)
            while is_share and k < most and found.explained_variance_ratio.sum() <= wanted:
                found = pca(X, k := min(4 * k, most), **options)
        if wanted == "mle":
            variances, eps = found.explained_variance.tolist(), float(np.finfo(X.dtype).eps)
            k = likeliest_rank(variances, X.shape[0], X.shape[1], eps)
        if is_share:
            k = min(
                k,
                1 + int(np.searchsorted(found.explained_variance_ratio.cumsum(), wanted, "right")),
            )
        self.n_samples_, self.n_components_, self.mean_ = X.shape[0], k, found.mean
        self.components_ = np.ascontiguousarray(found.components[:, :k].T)
        self.singular_values_ = found.singular_values[:k]
        self.explained_variance_ = found.explained_variance[:k]
        self.explained_variance_ratio_ = found.explained_variance_ratio[:k]
        rest = max(found.total_variance - self.explained_variance_.sum(dtype=float), 0)
        self.noise_variance_ = X.dtype.type(rest / (most - k) if k < most else 0)
        self.certificate_ = found.certificate
        return found.scores[:, :k]


class KernelPCA(decomposition.KernelPCA):  # type: ignore[misc]
    """It iterates for many `n_components`, where scikit-learn's default does only below 10."""

    def fit(self, X: Any, y: Any = None) -> "KernelPCA":
        is_given = self.kernel == "precomputed"
        if is_given and self.fit_inverse_transform:
            raise ValueError(
                "Cannot fit_inverse_transform with a precomputed kernel. Name the kernel."
            )
        given, X = X, _checked(self, X, copy=self.copy_X)
        k = self.n_components or X.shape[0]
        if k > _ITERATED_SHARE * X.shape[0]:
            super().fit(given if is_frame(given) else X)
            self.certificate_ = None
            return self
        self.gamma_ = 1 / X.shape[1] if self.gamma is None else self.gamma
        self._centerer = KernelCenterer().set_output(transform="default")
        kernel = self._get_kernel(X)
        K = self._centerer.fit(kernel).transform(kernel, copy=is_given)
        options = run_options(
            EigshOptions, _tolerance(self.tol), seed_of(self.random_state), None, None, None
        )
        try:
            found = eigsh(wrap(K).core, k, options)
        except ValueError:
            if is_given:  # This refuses a kernel that was unsymmetric before it was centred.
                eigsh(wrap(kernel).core, 1, options)
            # Data far from the origin leave the centred kernel unsymmetric by rounding.
            found = eigsh(wrap((K + K.T) / 2).core, k, options)
        pairs = as_eigenpairs(found, found.vectors)
        warn_unless_ok(pairs)
        values = _check_psd_eigenvalues(pairs.values, enable_warnings=False)
        kept = values > 0 if self.remove_zero_eig else slice(None)
        self.eigenvalues_ = values[kept]
        self.eigenvectors_, _ = svd_flip(pairs.vectors[:, kept], None)
        self.certificate_ = pairs.certificate
        if self.fit_inverse_transform:
            self._fit_inverse_transform(self.eigenvectors_ * np.sqrt(self.eigenvalues_), X)
        self.X_fit_ = X
        return self


class TruncatedSVD(decomposition.TruncatedSVD):  # type: ignore[misc]
    """It is exact to `tol`, where scikit-learn's default is approximate."""

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        X = _checked(self, X, ensure_min_features=2)
        k = (
            self.n_components
            if self.n_components > X.shape[1]
            else min(self.n_components, X.shape[0])
        )
        options = run_options(
            _core.SvdOptions, _tolerance(self.tol), seed_of(self.random_state), None, None, None
        )
        found, lost = solve_svd(X, k, None, options, HOST)
        warn_unless_ok(found)
        warn_if_lost(lost)
        scores: Array = found.left * found.values
        total = (mean_variance_axis(X, 0)[1] if sp.issparse(X) else X.var(axis=0)).sum()
        self.components_ = np.ascontiguousarray(found.right.T)
        self.singular_values_ = found.values
        self.explained_variance_ = scores.var(axis=0)
        self.explained_variance_ratio_ = self.explained_variance_ / (total or 1)
        self.certificate_ = found.certificate
        return scores


def _neighbours(given: int | None, samples: int) -> int:
    """A point is its own first neighbour, so one would leave no edge."""
    return given or max(samples // 10, 2)


def _affinities(
    estimator: Any, X: Any, neighbours: int | None, takes_pairs: bool = False, **kernel: Any
) -> Any:
    """Sets `affinity_matrix_` and `nodes_`. A networkx graph is its own affinity."""
    affinity, jobs = estimator.affinity, estimator.n_jobs
    estimator.nodes_ = tuple(X.index) if hasattr(X, "columns") else None
    if is_networkx(X):
        default = "rbf" if isinstance(estimator, SpectralClustering) else "nearest_neighbors"
        if affinity not in ("precomputed", default):
            raise ValueError(
                f"affinity is {affinity!r}, but a networkx graph is its own affinity. "
                'Pass affinity="precomputed", or pass the graph as a matrix.'
            )
        affinity, (X, estimator.nodes_, *_) = "precomputed", as_graph(X)
    X = _checked(estimator, X, ensure_min_samples=2)
    if affinity in ("nearest_neighbors", "precomputed_nearest_neighbors"):
        metric = "minkowski" if affinity == "nearest_neighbors" else "precomputed"
        count = _neighbours(neighbours, X.shape[0])
        links = kneighbors_graph(X, count, metric=metric, include_self=True, n_jobs=jobs)
        X = (links + links.T) / 2
    elif callable(affinity) and not takes_pairs:
        X = affinity(X)
    elif affinity != "precomputed":
        X = pairwise_kernels(X, metric=affinity, filter_params=True, n_jobs=jobs, **kernel)
    estimator.affinity_matrix_ = X
    return X


class SpectralEmbedding(manifold.SpectralEmbedding):  # type: ignore[misc]
    """Laplacian eigenmaps. `nodes_` has the names of a graph's nodes or a frame's rows."""

    def fit(self, X: Any, y: Any = None) -> "SpectralEmbedding":
        weights = _affinities(self, X, self.n_neighbors, gamma=self.gamma)
        self.n_neighbors_ = _neighbours(self.n_neighbors, weights.shape[0])
        self.gamma_ = 1 / self.n_features_in_ if self.gamma is None else self.gamma
        tol = _tolerance(self.eigen_tol) or 1e-8
        options = run_options(CommunityOptions, tol, seed_of(self.random_state), None, None, None)
        found = laplacian_eigenmap(wrap_weights(weights), self.n_components + 1, options)
        pairs = as_eigenpairs(found, found.vectors)
        warn_unless_ok(pairs)
        self.embedding_, self.certificate_ = pairs.vectors[:, 1:], pairs.certificate
        return self


class SpectralClustering(cluster.SpectralClustering):  # type: ignore[misc]
    """`communities` on the affinities. Nodes that it leaves unlabelled join cluster 0."""

    def fit(self, X: Any, y: Any = None) -> "SpectralClustering":
        self._validate_params()
        if self.kernel_params and not callable(self.affinity):
            raise ValueError(
                f"kernel_params is for a callable affinity, but affinity is {self.affinity!r}. "
                "Set gamma, degree and coef0 themselves."
            )
        dimensions = self.n_components or self.n_clusters
        if self.assign_labels != "kmeans" and dimensions < self.n_clusters:
            raise ValueError(
                f"n_components is {dimensions}, but {self.assign_labels!r} needs one for each of "
                f'{self.n_clusters} clusters. Raise it, or pass assign_labels="kmeans".'
            )
        own = {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
        kernel = (self.kernel_params or {}) if callable(self.affinity) else own
        found = communities(
            _affinities(self, X, self.n_neighbors, takes_pairs=True, **kernel),
            self.n_clusters,
            assignment=_ASSIGNMENTS[self.assign_labels],
            dimensions=self.n_components,
            starts=self.n_init,
            tol=_tolerance(self.eigen_tol),
            seed=seed_of(self.random_state),
        )
        if self.verbose:
            print(
                f"{found.report}; regularised by {found.regularisation:g}", *found.notices, sep="\n"
            )
        self.labels_ = np.maximum(found.labels, 0)
        self.embedding_, self.certificate_ = found.embedding, found.certificate
        return self
