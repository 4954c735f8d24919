"""Few products, counted beside a run without the certificate or beside SciPy's."""

import numpy as np
import pytest
import scipy.sparse as sp
from bench.problems.variants import spin_ring
from matrices import Counted, matrix_free, on_bulk, planted
from scipy.sparse.linalg import eigsh

import eigenscape as es
from eigenscape.sklearn import SpectralEmbedding


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize(("k", "which"), [(1, "largest"), (6, "largest"), (6, "magnitude")])
def test_the_start_block_proves_simple_values_in_a_tenth_more_passes(k, which, dtype):
    values = on_bulk(np.linspace(2, 1.3, 7), 900)
    A = planted(values, 1, dtype)[0].toarray()
    proved, plain = (es.eigenpairs(A, k, which, certify=certify) for certify in (True, False))
    assert (proved.certificate.verdict, proved.certificate.products) == ("optimal", 0)
    assert values[k] <= proved.certificate.next_bound < values[k - 1]
    assert proved.report.passes <= 1.1 * plain.report.passes


def test_a_matrix_made_from_an_answer_gets_a_new_start():
    """The first start has no part along the copies of a value that its run has left."""
    values = on_bulk([3.0] * 5 + [2.0], 900)
    A = planted(values)[0].toarray()
    first = es.eigenpairs(A, 4)
    rest = A - 3 * first.vectors @ first.vectors.T
    np.testing.assert_allclose(es.eigenpairs(rest, 2).values, [3, 2])


def test_a_matvec_takes_under_twice_the_products_of_scipy():
    H = spin_ring(12)
    ours, theirs = Counted(H), Counted(H)
    found = es.eigenpairs(ours, 1, "smallest")
    start = np.random.default_rng(0).standard_normal(H.shape[0])
    np.testing.assert_allclose(found.values, eigsh(theirs, 1, which="SA", v0=start, tol=1e-8)[0])
    assert ours.count < 2 * theirs.count


@pytest.mark.parametrize("certify", [True, False])
@pytest.mark.parametrize("wrap", [lambda H: H, matrix_free], ids=["stored", "matvec"])
def test_a_warm_sweep_follows_a_level_crossing(wrap, certify):
    """A field keeps every eigenvector, and lowers another sector's below the ground state."""
    H = spin_ring(10)
    field = sp.diags_array([bin(state).count("1") - 5.0 for state in range(1024)])
    start = None
    for strength in (0, 0.4, 0.45, 1.2):
        A = sp.csr_array(H + strength * field)
        found = es.eigenpairs(wrap(A), 1, "smallest", start=start, certify=certify)
        np.testing.assert_allclose(found.values, eigsh(A, 1, which="SA")[0])
        start = found.vectors


def test_an_exact_tie_that_probes_find_is_probed_once():
    found = es.eigenpairs(matrix_free(planted(on_bulk([2, 2]))[0]), 1)
    stages = np.array([step.certifying for step in found.report.history])
    assert found.certificate.verdict == "tie"
    assert np.count_nonzero(stages[1:] != stages[:-1]) == 1


def test_a_long_thin_graph_is_factorised_for_its_embedding():
    n = 3000
    path = sp.diags_array([np.ones(n - 1)] * 2, offsets=[-1, 1], format="csr")
    model = SpectralEmbedding(2, affinity="precomputed").fit(path)
    for j, column in enumerate(model.embedding_.T, 1):
        mode = np.cos(np.pi * j * np.arange(n) / (n - 1))
        assert abs(np.corrcoef(column, mode)[0, 1]) > 1 - 1e-8
    assert model.certificate_.ok
    assert es.communities(path, 3, regularisation=0).report.products < 3000
