"""Planted spectra: never a wrong set, never a false certificate, never a broken bound."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from matrices import most_wanted, on_bulk, planted
from scipy.sparse.linalg import LinearOperator

import eigenscape as es

seeds = st.integers(0, 2**32 - 1)
ends = st.sampled_from(["largest", "smallest", "magnitude"])
doubles = st.sampled_from([np.float64, np.complex128])


@st.composite
def clusters(draw):
    """Groups of up to 20 values above the bulk, each exactly repeated or barely spread."""
    level, top = 1.0, []
    for _ in range(draw(st.integers(1, 4))):
        level += draw(st.sampled_from([0.01, 0.1, 1.0, 30.0]))
        spread = draw(st.sampled_from([0, 0, 1e-13, 1e-9, 1e-6, 1e-4]))
        top += [level + spread * i for i in range(draw(st.integers(1, 20)))]
    return np.array(top[::-1])


def turned(values, which, seed):
    signs = np.random.default_rng(seed).choice([-1, 1], len(values))
    return values * {"largest": 1, "smallest": -1, "magnitude": signs}[which]


@example(np.array([1.01]), 16, "magnitude", np.float64, False, 0)  # An escape turns to a filter.
@given(clusters(), st.integers(1, 30), ends, doubles, st.booleans(), seeds)
def test_planted_spectra_never_give_a_wrong_set(top, k, which, dtype, certify, seed):
    values = turned(on_bulk(top, 4500), which, seed)
    A, _ = planted(values, seed, dtype)
    result = es.eigenpairs(A, k, which, certify=certify, seed=seed)

    expected = most_wanted(values, k + 1, which)
    assert result.report.method != "direct"
    np.testing.assert_allclose(abs(result.values), abs(expected[:k]), rtol=1e-7)
    V = result.vectors
    assert np.abs(V.conj().T @ V - np.eye(k)).max() < 1e-12
    residuals = np.linalg.norm(A @ V - V * result.values, axis=0)
    assert (residuals <= 1e-8 * abs(result.values)).all()
    np.testing.assert_allclose(result.residuals, residuals, atol=1e-14 * top[0])
    if certify:
        certificate = result.certificate
        assert (abs(abs(result.values) - abs(expected[:k])) <= certificate.value_errors).all()
        assert abs(expected[k]) <= abs(certificate.next_bound) + 1e-13 * top[0]
        gap = abs(expected[k - 1]) - abs(expected[k])
        if gap == 0 or gap > 1e-10 * top[0]:
            assert certificate.verdict == ("optimal" if gap else "tie")


@given(clusters(), st.integers(1, 12), st.sampled_from([np.float32, np.complex64]), seeds)
def test_single_precision_is_right_to_its_tolerance(top, k, dtype, seed):
    values = on_bulk(top, 600)
    result = es.eigenpairs(planted(values, seed, dtype)[0], k, seed=seed)
    assert result.vectors.dtype == dtype
    assert (abs(result.values - values[:k]) <= result.certificate.value_errors).all()
    np.testing.assert_allclose(result.values, values[:k], rtol=1e-3, atol=3e-5 * top[0])


@given(st.integers(2, 8), st.integers(1, 10), st.booleans(), seeds)
def test_one_vector_at_a_time_finds_every_copy(copies, k, certify, seed):
    values = on_bulk([3.0] * copies + [2.0] * copies, 500)
    A, _ = planted(values, seed)
    operator = LinearOperator(A.shape, lambda x: A @ x, dtype=float)
    result = es.eigenpairs(operator, k, certify=certify, method="lanczos", seed=seed)
    np.testing.assert_allclose(result.values, values[:k], rtol=1e-9)


@given(st.integers(1, 8), st.sampled_from([1e-6, 1e-3, 1.0]), ends, doubles, seeds, st.data())
def test_a_planted_saddle_is_caught_and_repaired(k, step, which, dtype, seed, data):
    values = turned(on_bulk(1.5 + step * np.arange(k + 1)[::-1]), which, seed)
    A, Q = planted(values, seed, dtype)
    skipped = data.draw(st.integers(0, k - 1))
    saddle = np.delete(Q[:, : k + 1].toarray(), skipped, axis=1)

    certificate = es.certify(A, saddle, which, seed=seed)
    assert certificate.verdict == "saddle"
    z = certificate.escape
    assert np.abs(saddle.conj().T @ z).max() < 1e-10
    assert abs(z.conj().T @ A @ z).item() > 1.5

    for certify in (True, False):
        repaired = es.eigenpairs(A, k, which, start=saddle, certify=certify, seed=seed)
        np.testing.assert_allclose(repaired.values, values[:k], rtol=1e-8)


@given(st.integers(1, 8), ends, seeds)
def test_random_vectors_are_never_certified(k, which, seed):
    A, _ = planted(on_bulk([]), seed)
    vectors = np.random.default_rng(seed).standard_normal((A.shape[0], k))
    certificate = es.certify(A, vectors, which, seed=seed)
    assert certificate.verdict == "unconverged"
    assert (
        abs(certificate.values - most_wanted(on_bulk([]), k, which)) <= certificate.value_errors
    ).all()


@given(st.integers(1, 6), st.sampled_from([1e-10, 1e-6, 1e-3]), doubles, seeds)
def test_angle_bounds_hold_and_are_not_vacuous(k, noise, dtype, seed):
    values = on_bulk(2.0 + np.arange(k)[::-1], 400)
    A, Q = planted(values, seed, dtype)
    truth = Q[:, :k].toarray()
    X = truth + noise / 20 * np.random.default_rng(seed).standard_normal(truth.shape)
    certificate = es.certify(A, X, tol=0.1, seed=seed)

    X = np.linalg.qr(X)[0]
    X = X @ np.linalg.eigh(X.conj().T @ A @ X)[1][:, ::-1]
    sine = np.linalg.norm(X - truth @ (truth.conj().T @ X), 2)
    sines = np.linalg.norm(X - truth * (truth.conj() * X).sum(axis=0), axis=0)
    assert certificate.verdict == "optimal"
    assert sine <= certificate.subspace_error <= 30 * sine
    assert (sines <= certificate.vector_errors).all()
    assert (abs(certificate.values - values[:k]) <= certificate.value_errors).all()


@pytest.mark.filterwarnings("ignore::eigenscape.ConvergenceWarning")
@pytest.mark.parametrize("method", ["lanczos", "direct"])
@pytest.mark.parametrize("decades", [3, 6, 10, 14, 20])
def test_small_values_of_an_ill_conditioned_matrix_are_right_or_flagged(decades, method):
    values = np.logspace(-decades, 0, 700)
    A, _ = planted(values)
    result = es.eigenpairs(A, 4, "smallest", method=method, max_products=40_000)
    errors = abs(result.values - values[:4])
    assert (errors <= result.certificate.value_errors).all()
    passed = result.resolved & result.ok
    assert (errors[passed] <= 0.01 * values[:4][passed]).all()
    assert passed.all() or decades > 3
    assert not passed.any() or decades < 14
