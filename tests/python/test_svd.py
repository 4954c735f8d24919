import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from matrices import dense, matrix_free, with_singular_values
from scipy.sparse.linalg import LinearOperator

import eigenscape as es

SPECTRA = {
    "slow": lambda n: 1 / np.sqrt(np.arange(1, n + 1)),
    "graded": lambda n: 0.2 ** np.arange(n),
    "low rank": lambda n: np.r_[3, 2, 2, np.zeros(n - 3)],
    "one huge": lambda n: np.r_[1e4, np.linspace(2, 1, n - 1)],
    "copies": lambda n: np.r_[np.ones(6), 1e-4, 1e-4, np.full(n - 8, 1e-9)],
}


def assert_triplets(result, A, expected, norm, residual=1e-12):
    is_single = result.values.dtype == np.float32
    rounding = (2e-5 if is_single else 1e-13) * norm
    U, s, V = dense(result.left), result.values, dense(result.right)
    assert result.ok
    assert abs(s - expected).max() <= rounding
    assert (abs(s - expected) <= result.certificate.value_errors + 1e-15 * norm).all()
    for R in (A @ V - U * s, A.conj().T @ U - V * s):
        assert np.linalg.norm(R, axis=0).max() <= (3e-4 if is_single else residual) * norm
    for Q in (U, V):
        assert abs(Q.conj().T @ Q - np.eye(len(s))).max() < (1e-4 if is_single else 1e-12)


@given(
    st.sampled_from(list(SPECTRA)),
    st.sampled_from([12, 130]),
    st.integers(1, 12),
    st.sampled_from(["largest", "smallest"]),
    st.sampled_from([np.float32, np.float64, np.complex64, np.complex128]),
    st.sampled_from([np.asarray, np.asfortranarray, sp.csr_array, sp.csc_array, matrix_free]),
    st.booleans(),
    st.sampled_from([1e-22, 1, 1e20]),
)
def test_any_matrix_matches_lapack(kind, n, k, which, dtype, form, is_wide, unit):
    A = with_singular_values(unit * SPECTRA[kind](n), n + 30, k, dtype)
    A = np.ascontiguousarray(A.T) if is_wide else A
    values = scipy.linalg.svdvals(dense(A))
    result = es.svd(form(A), k, which, tol=0)
    expected = (values if which == "largest" else values[::-1])[:k]
    assert_triplets(result, A, expected, values[0], 1e-12 if which == "largest" else 1e-10)


@pytest.mark.parametrize(("ratio", "method"), [(0.9, "lanczos"), (0.1, "golub_kahan")])
def test_bidiagonalisation_takes_over_where_squares_would_lose_values(ratio, method):
    values = ratio ** np.arange(300)
    result = es.svd(with_singular_values(values, 400), 12)
    assert (result.report.method, result.certificate.verdict) == (method, "optimal")
    np.testing.assert_allclose(result.values, values[:12], rtol=1e-4, atol=0)
    # Forming the matrix moves its planted values by a few roundings.
    assert values[12] - 1e-15 <= result.certificate.next_bound < values[11]


def test_values_beyond_the_rank_are_not_resolved():
    result = es.svd(with_singular_values(SPECTRA["low rank"](200), 300), 6)
    assert result.resolved.tolist() == [True] * 3 + [False] * 3
    assert result.certificate.verdict == "tie"


def test_the_small_end_of_a_long_difference_matrix():
    n = 20_000
    A = sp.csr_array(sp.eye_array(n - 1, n, k=1) - sp.eye_array(n - 1, n))
    result = es.svd(A, 3, "smallest")
    assert_triplets(result, A, 2 * np.sin(np.pi * np.arange(1, 4) / (2 * n)), 2, 1e-10)


@pytest.mark.parametrize("form", [sp.csr_array, matrix_free])
def test_a_zero_value_gets_a_left_vector(form):
    core = np.random.default_rng(0).standard_normal((60, 25)) * (np.arange(25) != 4)
    A = sp.block_diag([core, 15 * sp.eye_array(3000)], format="csr")
    result = es.svd(form(A), 3, "smallest")
    assert_triplets(result, A, scipy.linalg.svdvals(core)[::-1][:3], 15, 1e-8)


@pytest.mark.parametrize("is_wide", [False, True])
def test_a_start_that_misses_the_top_is_repaired(is_wide):
    values = SPECTRA["slow"](300)
    A = with_singular_values(values, 400)
    A = A.T if is_wide else A
    result = es.svd(A, 3, start=np.linalg.svd(A)[2][1:4].T)
    assert "escaped" in result.report.message
    np.testing.assert_allclose(result.values, values[:3], rtol=1e-12)
    assert (result.right[abs(result.right).argmax(axis=0), range(3)] > 0).all()


def test_a_spent_budget_warns():
    with pytest.warns(es.ConvergenceWarning, match="product_limit"):
        result = es.svd(np.random.default_rng(0).standard_normal((500, 400)), 3, max_products=30)
    assert not result.converged.any()


@pytest.mark.parametrize(
    ("A", "options", "words"),
    [
        (np.ones((5, 3)), {"k": 4}, "k from 1 to 3"),
        (np.ones((5, 3)), {"k": 1, "which": "magnitude"}, "largest, smallest"),
        (np.ones((5, 3)), {"k": 1, "start": np.ones(5)}, "length 3"),
        (np.array([[1, 2, np.nan], [0, 1, 2]]), {"k": 1}, r"A\[0, 2\]"),
        (LinearOperator((4, 4), lambda x: x, dtype=float), {"k": 1}, "rmatvec"),
        (LinearOperator((4, 4), lambda x: x, lambda x: 2 * x, dtype=float), {"k": 1}, "not match"),
    ],
)
def test_bad_input_is_refused(A, options, words):
    with pytest.raises(ValueError, match=words):
        es.svd(A, **options)


@pytest.mark.parametrize("seed", range(6))
def test_values_that_fall_through_every_digit(seed):
    values = np.maximum(0.1 ** np.arange(40), 1e-20)
    result = es.svd(with_singular_values(values, 350, seed), 20)
    assert result.ok
    np.testing.assert_allclose(result.values, values[:20], rtol=1e-8, atol=1e-13)
