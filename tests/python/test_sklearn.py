"""The estimators beside their namesakes."""

import pickle
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.linalg import polar
from sklearn import cluster, datasets, decomposition, manifold
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.sparsefuncs import _implicit_column_offset

import eigenscape as es

DIGITS = datasets.load_digits().data[:400]


@pytest.mark.parametrize("name", es.sklearn.__all__)
def test_scikit_learns_checks(name):
    check_estimator(getattr(es.sklearn, name)(), on_skip=None)


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (DIGITS, {"n_components": 20, "kernel": "rbf", "gamma": 1e-3}),
        (DIGITS, {"n_components": 5, "kernel": "poly"}),
        (DIGITS / 16, {"n_components": 5, "kernel": "poly", "fit_inverse_transform": True}),
        (sp.csr_array(DIGITS), {"n_components": 5, "kernel": "cosine"}),
        (DIGITS[:, 1:6] + 1e6, {"n_components": 3}),
        (DIGITS @ DIGITS.T, {"n_components": 3, "kernel": "precomputed"}),
        (DIGITS.astype("f"), {"kernel": "rbf", "gamma": 1e-3, "n_components": 12, "tol": 1e-6}),
        ((DIGITS + 1e5) @ (DIGITS + 1e5).T, {"n_components": 3, "kernel": "precomputed"}),
    ],
)
def test_kernel_pca_agrees_with_the_dense_solver(X, options):
    ours = es.sklearn.KernelPCA(**options)
    theirs = decomposition.KernelPCA(eigen_solver="dense", **options)
    expected = theirs.fit_transform(X)
    allowed = 1e-4 * abs(expected).max()
    np.testing.assert_allclose(ours.fit_transform(X), expected, atol=allowed)
    np.testing.assert_allclose(ours.transform(X[:9]), theirs.transform(X[:9]), atol=allowed)
    assert ours.certificate_.ok
    if ours.fit_inverse_transform:
        back = theirs.inverse_transform(expected)
        np.testing.assert_allclose(ours.inverse_transform(expected), back, atol=1e-7)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_patched_sparse_pca_is_centred_in_the_core(dtype, monkeypatch):
    X = sp.csr_array(DIGITS.astype(dtype))
    expected = np.linalg.svd(DIGITS - DIGITS.mean(axis=0))[1][:5]
    np.testing.assert_allclose(
        es.svds(_implicit_column_offset(X, X[:9].mean(axis=0)), 1)[1],
        np.linalg.norm(DIGITS - DIGITS[:9].mean(axis=0), 2),
        rtol=1e-5,
    )
    monkeypatch.setattr("eigenscape._operators.callback", None)
    with es.patch() as patch:
        found = decomposition.PCA(5, svd_solver="arpack").fit(X).singular_values_
    np.testing.assert_allclose(found, expected, rtol=1e-5)
    assert patch.served == 1


@pytest.mark.parametrize("options", [{"n_components": 7, "whiten": True}, {"n_components": 0.93}])
@pytest.mark.parametrize("form", [np.array, sp.csr_array])
def test_pca_agrees(options, form):
    ours, theirs = es.sklearn.PCA(**options), decomposition.PCA(svd_solver="full", **options)
    np.testing.assert_allclose(
        ours.fit_transform(form(DIGITS)), theirs.fit_transform(DIGITS), atol=1e-5
    )
    for name, value in vars(theirs).items():
        if name.endswith("_"):
            np.testing.assert_allclose(getattr(ours, name), value, atol=1e-6, err_msg=name)
    assert ours.score(DIGITS) == pytest.approx(theirs.score(DIGITS))


@pytest.mark.parametrize("seed", range(12))
def test_mle_agrees(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((40 + 20 * seed, 12)) * (1 + rng.exponential(0.5, 12) ** 2)
    expected = decomposition.PCA("mle").fit(X).n_components_
    for form in (np.array, sp.csr_array):
        assert es.sklearn.PCA("mle").fit_transform(form(X)).shape[1] == expected


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("shape", [(200, 30), (50, 50), (30, 200)])
def test_mle_finds_a_planted_rank_in_any_shape(shape, noise, dtype):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((shape[0], 3)) @ rng.standard_normal((3, shape[1]))
    X += noise * rng.standard_normal(shape)
    assert es.sklearn.PCA("mle").fit(X.astype(dtype)).n_components_ == 3


def test_truncated_svd_agrees():
    X = sp.csr_array(DIGITS)
    ours, theirs = es.sklearn.TruncatedSVD(5), decomposition.TruncatedSVD(5, algorithm="arpack")
    np.testing.assert_allclose(ours.fit_transform(X), theirs.fit_transform(X), atol=1e-5)
    np.testing.assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)


@pytest.mark.parametrize("options", [{}, {"affinity": "rbf", "gamma": 1e-3}])
def test_the_embedding_agrees(options):
    X = DIGITS + np.random.default_rng(0).random(DIGITS.shape)
    theirs = manifold.SpectralEmbedding(3, random_state=0, **options).fit_transform(X)
    np.testing.assert_allclose(
        es.sklearn.SpectralEmbedding(3, **options).fit_transform(X), theirs, atol=1e-7
    )


@pytest.mark.parametrize("assign_labels", ["kmeans", "cluster_qr", "discretize"])
def test_clustering_agrees(assign_labels):
    options = {"gamma": 60, "assign_labels": assign_labels}
    X, moon = datasets.make_moons(300, noise=0.05, random_state=0)
    for module in (es.sklearn, cluster):
        labels = module.SpectralClustering(2, random_state=0, **options).fit_predict(X)
        assert adjusted_rand_score(moon, labels) == 1


def cluster_digits(**options):
    return es.sklearn.SpectralClustering(10, affinity="nearest_neighbors", **options).fit(DIGITS)


@pytest.mark.parametrize("count", [3, 25])
def test_clustering_heeds_n_components(count):
    fit = cluster_digits(n_components=count)
    assert (np.linalg.matrix_rank(fit.embedding_), len(set(fit.labels_))) == (count, 10)


def test_more_starts_give_tighter_clusters():
    def scatter(starts, seed):
        fit = cluster_digits(n_components=30, n_init=starts, random_state=seed)
        groups = (fit.embedding_[fit.labels_ == c] for c in range(10))
        return sum(len(points) * points.var(axis=0).sum() for points in groups)

    assert sum(scatter(30, seed) - scatter(1, seed) for seed in range(3)) < 0


def test_discretize_ends_on_the_axes_that_fit_its_labels():
    X = np.random.default_rng(0).random((300, 2))
    fit = es.sklearn.SpectralClustering(7, gamma=20, assign_labels="discretize").fit(X)
    axes = polar(fit.embedding_.T @ np.eye(7)[fit.labels_])[0]
    np.testing.assert_array_equal(abs(fit.embedding_ @ axes).argmax(axis=1), fit.labels_)


def test_clustering_prints_only_if_verbose(capsys):
    cluster_digits()
    assert not capsys.readouterr().out
    cluster_digits(verbose=True)
    assert "converged" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "X", "words"),
    [
        ({"kernel_params": {"gamma": 2}}, DIGITS, "for a callable affinity"),
        ({"n_components": 2, "assign_labels": "cluster_qr"}, DIGITS, "n_components is 2"),
        ({"affinity": "nearest_neighbors"}, nx.path_graph(9), "its own affinity"),
    ],
)
def test_a_parameter_that_cannot_be_heeded_is_refused(options, X, words):
    with pytest.raises(ValueError, match=words):
        es.sklearn.SpectralClustering(3, **options).fit(X)


@pytest.mark.parametrize("name", es.sklearn.__all__)
def test_every_parameter_is_read_or_only_tunes_a_solver(name):
    """It fails when scikit-learn adds a parameter."""
    read = set()

    def noting(self, attribute):
        if sys._getframe(1).f_globals["__name__"].startswith("eigenscape"):
            read.add(attribute)
        return object.__getattribute__(self, attribute)

    estimator = type(name, (getattr(es.sklearn, name),), {"__getattribute__": noting})()
    estimator.set_params(n_components=2)
    getattr(estimator, "fit_transform", estimator.fit)(DIGITS[:60] / 50)
    solvers = {"svd_solver", "algorithm", "eigen_solver", "copy"}
    tuning = {"n_iter", "iterated_power", "n_oversamples", "power_iteration_normalizer"}
    # KernelPCA leaves these to scikit-learn's own methods.
    inherited = {"alpha", "coef0", "degree", "kernel_params", "n_jobs", "max_iter"}
    inherited = inherited if name == "KernelPCA" else set()
    assert set(estimator.get_params()) <= read | solvers | tuning | inherited


def test_a_pickled_pipeline_keeps_a_frames_labels():
    frame = pd.DataFrame(DIGITS, index=[f"d{i}" for i in range(400)]).add_prefix("pixel")
    steps = make_pipeline(es.sklearn.PCA(9), es.sklearn.TruncatedSVD(2)).set_output(
        transform="pandas"
    )
    scores = steps.fit_transform(frame)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(steps)).transform(frame), scores)
    assert (scores.index[3], steps.feature_names_in_[3]) == ("d3", "pixel3")


def test_a_graph_is_its_own_affinity():
    graph = nx.relabel_nodes(nx.barbell_graph(5, 0), dict(enumerate("abcdefghij")))
    clustering = es.sklearn.SpectralClustering(2).fit(graph)
    assert (clustering.nodes_, list(clustering.labels_)) == (tuple(graph), [0] * 5 + [1] * 5)
    line = es.sklearn.SpectralEmbedding(1).fit_transform(graph)[:, 0]
    assert (line[:5] * line[5:] < 0).all()


def test_a_slight_asymmetry_changes_the_embedding_slightly():
    A = nx.to_numpy_array(nx.karate_club_graph())
    embed = es.sklearn.SpectralEmbedding(affinity="precomputed").fit_transform
    np.testing.assert_allclose(embed(A + 1e-6 * np.triu(A)), embed(A), atol=1e-6)


@pytest.mark.parametrize("weight", [1e-12, 1e-16, 1e-40])
@pytest.mark.parametrize("reach", [1, 60], ids=["deep", "shallow"])
def test_an_embedding_separates_parts_with_a_weak_link(reach, weight):
    parts = [
        sp.diags_array([1.0] * reach, offsets=range(1, reach + 1), shape=(n, n)) for n in (300, 500)
    ]
    A = sp.block_diag(parts, format="lil")
    A[299, 300] = weight
    A = sp.csr_array(A + A.T)
    found = es.sklearn.SpectralEmbedding(2, affinity="precomputed").fit_transform(A)[:, 0]
    volumes = A[:300].sum(), A[300:].sum()
    np.testing.assert_allclose(found[:300] / found[-1], -volumes[1] / volumes[0], rtol=1e-3)
