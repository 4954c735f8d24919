"""The estimators beside their namesakes."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn import cluster, datasets, decomposition, manifold
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import eigenscape as es

DIGITS = datasets.load_digits().data[:400]


@pytest.mark.parametrize("name", es.sklearn.__all__)
def test_scikit_learns_checks(name):
    check_estimator(getattr(es.sklearn, name)(), on_skip=None)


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


def test_mle_keeps_what_stands_above_the_noise():
    X = np.random.default_rng(0).standard_normal((900, 20)) * np.r_[5, 4, 3, np.ones(17)]
    assert es.sklearn.PCA("mle").fit(X).n_components_ == 3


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


@pytest.mark.parametrize("options", [{"gamma": 60}, {"gamma": 60, "assign_labels": "cluster_qr"}])
def test_clustering_agrees(options):
    X, moon = datasets.make_moons(300, noise=0.05, random_state=0)
    for module in (es.sklearn, cluster):
        labels = module.SpectralClustering(2, random_state=0, **options).fit_predict(X)
        assert adjusted_rand_score(moon, labels) == 1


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
