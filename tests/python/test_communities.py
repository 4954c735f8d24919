"""`communities` on planted and on labelled graphs."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import eigenscape as es


def planted(sizes, inside=0.2, outside=0.01, seed=0):
    groups = np.arange(len(sizes)).repeat(sizes)
    chances = np.where(groups[:, None] == groups, inside, outside)
    upper = np.triu(np.random.default_rng(seed).random(chances.shape) < chances, 1)
    return sp.csr_array(1.0 * (upper | upper.T)), groups


def blobs(sizes, distance, neighbours=None):
    groups = np.arange(len(sizes)).repeat(sizes)
    points = np.random.default_rng(5).standard_normal((len(groups), 2))
    points[:, 0] += distance * groups
    if neighbours:
        return kneighbors_graph(points, neighbours), groups
    return np.exp(-np.square(points[:, None] - points).sum(axis=2)), groups


def with_dangling(piece, count):
    """Copies of a small graph, each hung on a planted one by a single edge."""
    A, groups = planted([350, 250, 200], 0.04, 0.003)
    roots = np.linspace(0, 799, count).astype(int)
    A = sp.block_diag([A] + [nx.to_scipy_sparse_array(piece)] * count, "lil")
    firsts = 800 + len(piece) * np.arange(count)
    A[roots, firsts] = A[firsts, roots] = 1
    return A.tocsr(), np.r_[groups, groups[roots].repeat(len(piece))]


def best_fixed(graph, groups, k):
    fits = (es.communities(graph, k, regularisation=t, certify=False) for t in (0, 0.1, 0.3, 1))
    return max(adjusted_rand_score(groups, fit.labels) for fit in fits)


UNEVEN = {
    "blobs": lambda: blobs([400, 60], 5),
    "lopsided blobs": lambda: blobs([25, 400, 40], 7),
    "neighbours": lambda: blobs([400, 60, 150], 7, neighbours=10),
    "planted": lambda: planted([500, 100, 50, 30], 0.3, 0.01),
    "sparse": lambda: planted([700, 300], 0.012, 0.001),
    "trees": lambda: with_dangling(nx.balanced_tree(2, 3), 12),
    "cliques": lambda: with_dangling(nx.complete_graph(6), 8),
}


@pytest.mark.parametrize("name", UNEVEN)
def test_the_chosen_strength_is_near_the_best(name):
    A, groups = UNEVEN[name]()
    k = groups.max() + 1
    score = adjusted_rand_score(groups, es.communities(A, k).labels)
    assert score > max(0.8, best_fixed(A, groups, k) - 0.05)


@pytest.mark.parametrize("name", UNEVEN)
def test_the_suggested_k_finds_uneven_groups(name):
    A, groups = UNEVEN[name]()
    assert len(es.communities(A).sizes) == groups.max() + 1


@pytest.mark.parametrize("assignment", ["kmeans", "qr", "discretise"])
@pytest.mark.parametrize("k", [4, None])
def test_planted_groups_are_found_largest_first(assignment, k):
    A, groups = planted([150, 120, 100, 80])
    found = es.communities(A, k, assignment=assignment)
    np.testing.assert_array_equal(found.labels, groups)
    assert list(found.sizes) == [150, 120, 100, 80]
    assert found.embedding.shape == (450, 4)
    parts = [np.flatnonzero(groups == g) for g in range(4)]
    assert found.modularity == pytest.approx(nx.community.modularity(nx.Graph(A), parts))


@pytest.mark.parametrize("regularisation", [0, 0.7])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_values_match_lapack(regularisation, is_weighted):
    A = planted([90, 70, 60])[0].toarray()
    A *= 1e-200 * np.add.outer(np.arange(220), np.arange(220)) if is_weighted else 3
    degrees = A.sum(axis=1)
    scaling = (degrees + regularisation * degrees.mean()) ** -0.5
    expected = np.linalg.eigvalsh(scaling[:, None] * A * scaling)[:-6:-1]
    found = es.communities(A, 5, regularisation=regularisation, tol=1e-9)
    np.testing.assert_allclose(found.values, expected)
    assert found.certificate.verdict == "optimal"


def test_components_and_isolated_nodes():
    A = sp.block_diag([planted([60, 50])[0], np.zeros((2, 2)), np.ones((9, 9)), [[0, 1], [1, 0]]])
    four = es.communities(A, 4, regularisation=0)
    assert list(four.labels) == [0] * 60 + [1] * 50 + [-1] * 2 + [2] * 9 + [3] * 2
    assert not four.embedding[110:112].any()
    assert {"dropped 9 self-loops", "2 isolated nodes have the label -1"} <= set(four.notices)
    exact = es.communities(A, 3, regularisation=0)
    assert (exact.report.products, list(exact.values), list(exact.sizes)) == (
        0,
        [1] * 3,
        [110, 9, 2],
    )
    three = es.communities(A, 3)
    assert list(three.labels) == [0] * 60 + [1] * 50 + [-1] * 2 + [2] * 9 + [-1] * 2


def test_many_equal_components():
    found = es.communities(np.kron(np.eye(30), np.ones((6, 6))), 30)
    np.testing.assert_array_equal(found.labels, np.arange(30).repeat(6))


@settings(max_examples=60)
@given(
    st.integers(2, 40),
    st.floats(0.02, 1),
    st.sampled_from(["kmeans", "qr", "discretise"]),
    st.data(),
)
def test_no_community_spans_two_components(n, density, assignment, data):
    A = planted([n], density, seed=data.draw(st.integers(0, 99)))[0].toarray()
    A[0, 1] = A[1, 0] = 1
    k = data.draw(st.none() | st.integers(1, int(A.any(axis=0).sum())))
    least = 1 if assignment == "kmeans" else k
    dimensions = k and data.draw(st.none() | st.integers(least, int(A.any(axis=0).sum())))
    found = es.communities(A, k, assignment=assignment, dimensions=dimensions)
    component = connected_components(A)[1]
    assert (found.labels[~A.any(axis=0)] == -1).all()
    assert list(found.sizes) == sorted(np.bincount(found.labels[found.labels >= 0]), reverse=True)
    assert all(len(set(component[found.labels == c])) == 1 for c in range(len(found.sizes)))


def test_directed_edges_are_made_undirected():
    A, _ = planted([60, 50])
    found = es.communities(sp.triu(A) + sp.tril(A, -30), 2)
    np.testing.assert_allclose(found.values, es.communities(A, 2).values)
    assert "directed" in found.notices[0]


def test_named_graphs_keep_their_names():
    graph = nx.relabel_nodes(nx.barbell_graph(5, 0), dict(enumerate("jihgfedcba")))
    square = nx.to_pandas_adjacency(graph)
    for form in (graph, square, square[sorted(square)], nx.to_pandas_edgelist(graph)):
        found = es.communities(form, 2)
        label = dict(zip(found.nodes, found.labels, strict=True))
        assert {name for name in label if label[name] == label["a"]} == set("abcde")


def test_the_error_bar_counts_the_real_groups():
    found = es.communities(planted([150, 120, 100])[0], 5, error_bar=True)
    assert found.significance.count == 3
    assert not found.significance.span.recoverable
    assert "does not stand out" in es.communities(planted([400], 0.05)[0]).notices[0]


def test_a_spent_budget_warns():
    with pytest.warns(es.ConvergenceWarning):
        assert not es.communities(planted([150, 120, 100])[0], 8, max_products=30).ok


@pytest.mark.parametrize(
    ("graph", "options", "words"),
    [
        (np.eye(3), {}, "no edge"),
        (nx.Graph(), {}, "no nodes"),
        (np.ones((3, 4)), {}, "square"),
        (np.ones((3, 3)), {"k": 4}, "choose k from 1 to 3"),
        (np.ones((3, 3)), {"regularisation": -1}, "regularisation is -1"),
        (np.ones((3, 3)), {"starts": 0}, "starts is 0"),
        (np.ones((3, 3)), {"dimensions": 4}, "4 dimensions.* from 1 to 3"),
        (np.ones((3, 3)), {"k": 2, "dimensions": 1, "assignment": "qr"}, "from 2 to 3"),
        (np.array([[0, -1], [-1, 0]]), {}, r"edge \[0, 1\] .* weight -1"),
        (np.full((2, 2), np.nan), {}, "must be finite"),
        (nx.Graph([("a", "b", {"weight": -2})]), {}, "edge 'a', 'b' has the weight -2"),
        (pd.DataFrame(np.ones((9, 5))), {}, "no graph"),
        (1j * np.ones((2, 2)), {}, "complex"),
    ],
)
def test_bad_input_is_named(graph, options, words):
    with pytest.raises(ValueError, match=words):
        es.communities(graph, **options)


@pytest.mark.parametrize(
    "name",
    [
        "cora_edgelist.txt",
        "email-Eu-core.txt",
        "facebook_edges.csv.gz",
        "football_edges.txt",
        "polblogs_edges.txt",
    ],
)
def test_labelled_graphs_reach_the_better_reference(data, name):
    entry = json.loads((data / "reference.json").read_text())["results"][f"graphs/{name}"]
    words = (data / entry["labels"]).read_text().replace(",", " ").split()
    truth, peers = dict(zip(words[::2], words[1::2], strict=True)), entry["clustering"]
    graph, k = es.read(data / "graphs" / name, largest_component=True), peers["clusters"]
    found = es.communities(graph, k)
    groups = [truth[node] for node in found.nodes]
    best = max(np.mean(peers[f"{peer}_ari_by_seed"]) for peer in ("sklearn", "regularised"))
    assert adjusted_rand_score(groups, found.labels) >= best - 0.03
    assert adjusted_rand_score(groups, found.labels) >= best_fixed(graph, groups, k) - 0.05


@pytest.mark.parametrize("distance", [8, 40])
def test_a_small_distant_cluster_beats_halving_a_large_one(distance):
    points = np.random.default_rng(0).standard_normal((330, 2))
    points[300:] += distance
    affinities = np.exp(-np.square(points[:, None] - points).sum(axis=2))
    assert list(es.communities(affinities, 2).sizes) == [300, 30]


def test_a_frame_is_read_by_its_names():
    graph = nx.karate_club_graph()
    expected = es.communities(graph, 2).modularity
    edges, square = nx.to_pandas_edgelist(graph), nx.to_pandas_adjacency(graph)
    for frame in (
        edges[["weight", "source", "target"]].assign(year=7),
        edges[["source", "target"]].assign(kind="friend", strength=edges["weight"]),
        square[::-1].rename(columns=str),
    ):
        assert es.communities(frame, 2).modularity == pytest.approx(expected)
    with pytest.raises(ValueError, match="no graph"):
        es.communities(square.rename(index=lambda node: node + 1), 2)


def test_unlabelled_nodes_are_one_more_group_in_the_modularity():
    assert es.communities(np.kron(np.eye(5), np.ones((6, 6))), 2).modularity == pytest.approx(0.56)
