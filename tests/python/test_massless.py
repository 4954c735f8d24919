"""Semidefinite mass matrices, and parts so stiff that factors blur them."""

import numpy as np
import pytest
import scipy.linalg as la
import scipy.sparse as sp
from matrices import planted, rod
from numpy.testing import assert_allclose
from scipy.sparse.linalg import LinearOperator

import eigenscape as es


def finite_values(K, M, k):
    return 1 / la.eigvalsh(M.toarray(), K.toarray())[::-1][:k]


def every_third(n):
    return sp.diags_array((np.arange(n) % 3 == 0) / n).tocsr()


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
def test_fixed_unknowns_without_mass_are_no_modes(dtype):
    K, M, _ = rod(160)
    fixed = sp.diags_array(np.geomspace(1e-21, 1e-19, 20))
    stiffness = sp.block_diag([K, fixed], "csr").astype(dtype)
    mass = sp.block_diag([M, 0 * fixed], "csr").astype(dtype)
    truth = finite_values(
        stiffness[:160, :160].astype(complex), mass[:160, :160].astype(complex), 5
    )
    rtol = 1e-4 if dtype == np.float32 else 1e-9
    assert_allclose(es.eigsh(stiffness, 5, M=mass, sigma=1e-4)[0], truth, rtol=rtol)
    for aim in ({"which": "smallest"}, {"near": 1e-4}):
        found = es.eigenpairs(stiffness, 5, mass=mass, **aim)
        assert found.certificate.verdict == "optimal"
        assert_allclose(found.values, truth, rtol=rtol)


@pytest.mark.parametrize("n", [30, 1200])
@pytest.mark.parametrize("is_operator", [False, True])
def test_lumped_masses_are_solved_and_certified(n, is_operator):
    K, M = rod(n)[0].tocsr(), every_third(n)
    A, B = (LinearOperator(X.shape, X.dot, dtype=float) if is_operator else X for X in (K, M))
    found = es.eigenpairs(A, 4, "smallest", mass=B)
    assert found.certificate.verdict == "optimal"
    assert_allclose(found.values, finite_values(K, M, 4), rtol=1e-9)
    assert_allclose(K @ found.vectors, M @ found.vectors * found.values, atol=1e-6)
    assert es.certify(A, found.vectors, "smallest", mass=B).verdict == "optimal"
    assert es.certify(A, found.vectors[:, 1:], "smallest", mass=B).verdict == "saddle"


def test_negative_values_are_found_beside_massless_unknowns():
    K, M = rod(90)[0], every_third(90)
    found = es.eigenpairs(K - 2 * M, 5, "smallest", mass=M)
    assert_allclose(found.values, finite_values(K, M, 5) - 2, rtol=1e-8)


def test_constraints_are_solved_near_a_shift():
    K, M, _ = rod(120)
    pin = sp.csr_array(([1.0], ([0], [40])), (1, 120))
    A, B = sp.block_array([[K, pin.T], [pin, None]]), sp.block_diag([M, [[0.0]]])
    free = np.arange(120) != 40
    found = es.eigenpairs(A, 4, near=0, mass=B)
    assert_allclose(found.values, finite_values(K[free][:, free], M[free][:, free], 4), rtol=1e-9)


def test_no_more_values_than_the_rank_are_finite():
    K, M = rod(30)[0], every_third(30)
    assert_allclose(es.eigenpairs(K, 10, "smallest", mass=M).values, finite_values(K, M, 10))
    with pytest.raises(ValueError, match="rank 10"):
        es.eigenpairs(K, 11, "smallest", mass=M)


@pytest.mark.filterwarnings("ignore::eigenscape.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("aim", [{"which": "smallest"}, {"near": 0.0}])
def test_a_value_of_a_stiff_part_is_not_missed_in_silence(seed, aim):
    """The part's entries are whole numbers, so its least value is exactly zero."""
    rng = np.random.default_rng(seed)
    F = rng.integers(-99, 100, (6, 5)).astype(float)
    A = sp.block_diag([sp.diags_array(np.linspace(1, 9, 200)), 2.0**55 * F @ F.T], "csr")
    found = es.eigenpairs(A, 3, **aim)
    truth = np.r_[0, np.linspace(1, 9, 200)[:2]]
    assert not found.ok or np.all(abs(found.values - truth) <= found.certificate.value_errors)


@pytest.mark.parametrize("seed", range(6))
def test_lapacks_vectors_are_accepted_with_the_shift_on_a_value(seed):
    rng = np.random.default_rng(seed)
    A = planted(np.repeat(rng.uniform(1, 2, 45), 4) + 3e-11 * rng.random(180), seed)[0]
    w, V = la.eigh(A.toarray())
    certificate = es.certify(A, V[:, 80:84], near=w[81])
    assert certificate.verdict == "optimal"
    assert np.all(abs(np.sort(certificate.values) - w[80:84]) <= certificate.value_errors.max())
    assert not es.certify(A, V[:, 81:85], near=w[81]).ok
    assert not es.certify(A, V[:, 80:84] + 1e-4 * V[:, :4], near=w[81]).ok


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_shift_on_a_repeated_value_is_a_tie_with_small_bounds(dtype):
    """Isolated nodes have no rounding of their own, and a hub has much."""
    star = np.diag(np.r_[300, np.ones(300)])
    star[0, 1:] = star[1:, 0] = -1
    L = sp.block_diag([star, sp.csr_array((6, 6))], "csr").astype(dtype)
    for shift in (0, 1):
        found = es.eigenpairs(L, 3, near=shift)
        assert found.certificate.verdict == "tie"
        assert np.all(abs(found.values - shift) <= found.certificate.value_errors)
        assert found.certificate.value_errors.max() < 10 * np.sqrt(np.finfo(dtype).eps)


def test_every_finite_value_of_a_mass_of_rank_one_blocks():
    K = rod(20)[0]
    for seed in range(6):
        rows = np.random.default_rng(seed).integers(1, 9, (10, 2)) / 4
        M = sp.block_diag([np.outer(row, row) for row in rows], "csr")
        found = es.eigenpairs(K, 10, "smallest", mass=M)
        assert found.certificate.verdict == "optimal"
        assert_allclose(found.values, finite_values(K, M, 10))
