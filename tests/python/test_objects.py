"""Frames, graphs and unknown objects. tests/ecosystem has those of heavier libraries."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import eigenscape as es
from eigenscape.sklearn import PCA

GRAPH = nx.les_miserables_graph()
W = nx.to_numpy_array(GRAPH)
SPECTRUM = np.linalg.eigvalsh(W)
FRAME = pd.DataFrame(W, list(GRAPH), list(GRAPH))
OBJECTS = {
    "graph": GRAPH,
    "nullable integers": FRAME.astype("Int64"),
    "nullable floats": FRAME.astype("Float64"),
    "mixed": FRAME.astype({"Valjean": "Int8", "Javert": object}),
    "sparse frame": FRAME.astype(pd.SparseDtype(float, 0)),
}


@pytest.mark.parametrize("A", OBJECTS.values(), ids=OBJECTS)
def test_every_solver_takes_them(A):
    top = es.eigenpairs(A, 3)
    assert top.labels == es.svd(A, 1).right_labels == tuple(GRAPH)
    for values in (
        top.values,
        es.certify(A, top.vectors).values,
        es.eigsh(A, 3, which="LA")[0][::-1],
        es.lobpcg(A, np.ones((len(W), 3)))[0],
    ):
        np.testing.assert_allclose(values, SPECTRUM[:-4:-1])
    for largest in (es.svds(A, 1)[1], es.eigenpairs(es.weighted_gram(A), 1).values ** 0.5):
        np.testing.assert_allclose(largest, SPECTRUM[-1])
    assert es.count(A, (10, np.inf)) == (SPECTRUM >= 10).sum()
    assert es.landscape.cost(A, top.vectors) == pytest.approx(es.landscape.cost(W, top.vectors))
    expected = np.linalg.svd(W - W.mean(axis=0))[1][:2]
    np.testing.assert_allclose(es.pca(A, 2).singular_values, expected)
    np.testing.assert_allclose(PCA(2).fit(A).singular_values_, expected)


def test_a_series_is_a_diagonal():
    degrees = FRAME.sum().astype("Int64")
    assert es.eigenpairs(GRAPH, 1, mass=degrees).values == pytest.approx(1)


@pytest.mark.parametrize(
    "call",
    [
        lambda: es.eigenpairs(GRAPH, 1, mass=FRAME.sum().sort_values()),
        lambda: es.eigsh(FRAME, 1, M=(FRAME @ FRAME).iloc[::-1, ::-1]),
        lambda: es.lobpcg(FRAME.iloc[:, ::-1], W[:, :1]),
        lambda: es.count(FRAME.iloc[::-1], (0, 1)),
    ],
)
def test_the_same_names_in_another_order_are_refused(call):
    with pytest.raises(ValueError, match="another order"):
        call()


def test_complex_weights_and_masks_are_kept():
    arcs = nx.DiGraph([(0, 1, {"weight": 3 + 4j}), (1, 0, {"weight": np.complex128(3 - 4j)})])
    assert es.eigenpairs(arcs, 1).values == pytest.approx(5)
    with pytest.raises(ValueError, match="masked"):
        es.svd(list(np.ma.masked_equal(W, 0)), 1)


def test_a_missing_value_does_not_make_a_column_text():
    frame = FRAME.astype({"Javert": object, "Valjean": pd.SparseDtype(float, pd.NA)})
    frame.loc["Myriel", "Javert"] = pd.NA
    fit = es.pca(frame, 1)
    assert (len(fit.samples), fit.features) == (len(W) - 1, tuple(GRAPH))


def test_a_missing_value_is_a_hole_or_an_error():
    rng = np.random.default_rng(0)
    truth = np.outer(rng.integers(1, 9, 30), rng.integers(1, 9, 20))
    frame = pd.DataFrame(truth).astype("Int64").mask(rng.random(truth.shape) < 0.3)
    np.testing.assert_allclose(es.matrix_completion(frame, 1).solution.toarray(), truth, 1e-6)
    with pytest.raises(ValueError, match="NaN"):
        es.svd(frame, 1)
    with pytest.raises(ValueError, match="no numbers in 'name'"):
        es.svd(frame.assign(name="a"), 1)


class Endless:
    shape, ndim = (10**6, 10**6), 2

    def __len__(self):
        return 10**6

    def __getitem__(self, index):
        pytest.fail("it was walked")


V = np.ones(len(W))
CALLS = {
    "eigenpairs": lambda A: es.eigenpairs(A, 1),
    "mass": lambda A: es.eigenpairs(W, 1, mass=A),
    "start": lambda A: es.eigenpairs(W, 1, start=A),
    "svd": lambda A: es.svd(A, 1),
    "certify": lambda A: es.certify(A, V),
    "count": lambda A: es.count(A, (0, 1)),
    "gram": es.weighted_gram,
    "lobpcg": lambda A: es.lobpcg(A, W[:, :1]),
    "v0": lambda A: es.eigsh(W, 1, v0=A),
    "v0 of svds": lambda A: es.svds(W, 1, v0=A),
    "pca": lambda A: es.pca(A, 1),
    "PCA": lambda A: PCA(1).fit(A),
    "communities": es.communities,
    "completion": lambda A: es.matrix_completion(A, 1),
    "phase": lambda A: es.phase_retrieval(A, V),
    "intensities": lambda A: es.phase_retrieval(W, A),
    "quadratic": lambda A: es.quadratic_sensing(A, V, 1),
    "sensing": lambda A: es.matrix_sensing(A, V, 1),
    "measurements": lambda A: es.matrix_sensing(W, A, 1),
    "coils": es.coil_maps,
    "deconvolution": lambda A: es.blind_deconvolution(V, A, 2),
    "cp": lambda A: es.cp(A, 1),
    "tucker": lambda A: es.tucker(A, 1),
    "synchronise": lambda A: es.synchronise([(0, 1)], A, "angle"),
    "classify": lambda A: es.landscape.classify(A, V),
    "masks": es.coded_diffraction,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("given", [Endless(), [Endless()], [[Endless()]]], ids=["0", "1", "2"])
def test_anything_else_is_refused_by_its_name(call, given):
    with pytest.raises(ValueError, match="type Endless"):
        call(given)


@pytest.mark.parametrize("solver", [es.eigsh, es.svds])
def test_scipys_faces_refuse_it_as_scipy_does(solver):
    with pytest.raises(TypeError, match="type Endless"):
        solver(Endless(), 1)


def test_a_chain_is_told_how_and_that_works():
    degrees = W.sum(axis=1)
    P = sp.csr_array(W / degrees[:, np.newaxis])
    with pytest.raises(ValueError, match=r"eigs.*svd.*diag\(p\) P, with p as the mass") as refusal:
        es.eigenpairs(P, 2)
    assert ")/2" not in str(refusal.value)
    p = degrees / degrees.sum()
    top = es.eigenpairs(sp.diags_array(p) @ P, 2, mass=p)
    np.testing.assert_allclose(top.values, np.sort(np.linalg.eigvals(P.toarray()).real)[:-3:-1])
    np.testing.assert_allclose(P @ top.vectors, top.vectors * top.values, atol=1e-7)


@pytest.mark.parametrize(("rare", "dtype"), [(1e-13, float), (1e-200, float), (1e-6, np.float32)])
def test_a_cycle_among_rare_states_is_not_taken_for_reversible(rare, dtype):
    P = np.zeros((5, 5))
    P[:2, :2], P[1, 2], P[2, 1], P[2, 3], P[3, 4], P[4, 2] = 0.5, rare, 0.1, 0.9, 1, 1
    P[1, 1] -= rare
    p = np.array([1, 1, 10 * rare, 9 * rare, 9 * rare])
    with pytest.raises(ValueError, match="not reversible"):
        es.eigenpairs((p[:, np.newaxis] * P).astype(dtype), 2, mass=p.astype(dtype))


def test_only_noise_is_told_to_average():
    walk = sp.diags_array([0.5, 0.5], offsets=[-1, 1], shape=(10**5, 10**5)).tolil()
    walk[0, 1] = 1  # In the whole matrix's norm, this is slight.
    with pytest.raises(ValueError, match="eigs") as refusal:
        es.eigenpairs(walk, 1)
    assert ")/2" not in str(refusal.value)
    with pytest.raises(ValueError, match=r"If that is noise, pass \(A \+ A\^T\)/2"):
        es.eigenpairs(W + 1e-7 * np.triu(W), 1)
