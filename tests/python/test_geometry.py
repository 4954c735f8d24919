"""The cost, its derivatives and the manifold."""

import brockett
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from brockett import dot, gaussian, orthonormal, sym
from numpy.testing import assert_allclose
from scipy.sparse.linalg import aslinearoperator

from eigenscape import landscape as ls

M4 = np.diag([4.0, 3, 1, 0])
X4 = np.array([[1, 1], [1, -1], [1, 1], [1, -1]]) / 2
both_fields = pytest.mark.parametrize("dtype", [float, complex])


def scene(dtype, n=9, r=3):
    rng = np.random.default_rng(1)
    X = orthonormal(rng, n, r, dtype)
    U = ls.project(X, gaussian(rng, (n, r), dtype))
    return sym(gaussian(rng, (n, n), dtype)), X, U / np.linalg.norm(U)


def order_of(error):
    steps = np.logspace(-2.5, -3.5, 5)
    return np.polyfit(np.log(steps), np.log([abs(error(t)) for t in steps]), 1)[0]


@both_fields
@pytest.mark.parametrize("weights", [None, (0.3, 7, 2.5)])
def test_taylor_errors_have_the_right_order(dtype, weights):
    M, X, U = scene(dtype)
    mu = np.array(weights or (3, 2, 1))
    slope = dot(ls.gradient(M, X, weights), U)
    bend = dot(ls.hessian(M, X, U, weights), U)

    def change(t, method):
        return brockett.cost(M, ls.retract(X, t * U, method), mu) - ls.cost(M, X, weights)

    for method in ("polar", "qr"):
        assert order_of(lambda t, m=method: change(t, m) - t * slope) == pytest.approx(2, abs=0.05)
    second = order_of(lambda t: change(t, "polar") - t * slope - t * t * bend / 2)
    assert second == pytest.approx(3, abs=0.05)


@both_fields
def test_the_hessian_is_the_derivative_of_the_gradient(dtype):
    M, X, U = scene(dtype)

    def error(t):
        ahead, behind = (ls.gradient(M, ls.retract(X, step * U)) for step in (t, -t))
        return np.linalg.norm(ls.project(X, (ahead - behind) / (2 * t)) - ls.hessian(M, X, U))

    assert order_of(error) == pytest.approx(2, abs=0.05)


def test_reference_values():
    gradient = ls.gradient(M4, X4)
    assert ls.cost(M4, X4) == pytest.approx(-3)
    assert_allclose(8 * gradient, [[-13, -5], [-11, 7], [11, 7], [13, -5]])
    assert_allclose(16 * ls.hessian(M4, X4, gradient), [[21, -15], [-21, -15], [-21, 15], [21, 15]])
    spectrum = brockett.spectrum_of(lambda U: ls.hessian(M4, X4, U), X4)
    assert_allclose(spectrum, [-2.82051712, -0.211383933, 0, 0.211383933, 2.82051712], atol=1e-8)


@both_fields
def test_projection_and_retractions(dtype):
    _, X, U = scene(dtype)
    Z = gaussian(np.random.default_rng(2), X.shape, dtype)
    assert_allclose(ls.project(X, Z), Z - X @ sym(X.conj().T @ Z), atol=1e-14)
    for length in (1e-9, 1, 1e4):
        Y = X + length * U
        Q, R = np.linalg.qr(Y)
        assert_allclose(ls.retract(X, length * U), brockett.polar(Y), atol=1e-11)
        assert_allclose(ls.retract(X, length * U, "qr"), Q * np.sign(R.diagonal().real), atol=1e-11)


@both_fields
@pytest.mark.parametrize("step", [1e-12, 1e-3, 1])
def test_distances_ignore_signs_and_keep_small_angles(dtype, step):
    _, X, U = scene(dtype)
    V = ls.retract(X, step * U)
    phases = np.exp(1j * np.arange(3)) if dtype is complex else [1, -1, -1]
    overlaps = np.einsum("ij,ij->j", V.conj(), X)
    expected = np.linalg.norm(X - V * overlaps / abs(overlaps))
    assert ls.distance(X, V * phases) == pytest.approx(expected, abs=2e-15)
    assert_allclose(ls.sines(X, V[:, ::-1]), np.sin(scipy.linalg.subspace_angles(X, V)), atol=2e-15)


def test_a_shift_moves_only_the_cost():
    M, X, U = scene(float)
    shifted = M + 5 * np.eye(9)
    assert ls.cost(shifted, X) == pytest.approx(ls.cost(M, X) - 5 * 3 * 4 / 4)
    assert_allclose(ls.gradient(shifted, X), ls.gradient(M, X), atol=1e-13)
    assert_allclose(ls.hessian(shifted, X, U), ls.hessian(M, X, U), atol=1e-13)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, aslinearoperator])
@pytest.mark.parametrize(("dtype", "scale"), [(np.float32, 1e-20), (float, 1e200)])
def test_any_form_and_scale_of_a_real_matrix_takes_a_complex_point(form, dtype, scale):
    M, X = scene(float)[0], scene(complex)[1]
    found = ls.gradient(form((scale * M).astype(dtype)), X)
    assert found.real.dtype == dtype
    assert_allclose(found / scale, ls.gradient(M + 0j, X), atol=1e-5)


def test_a_vector_gives_a_vector():
    x = X4[:, 0]
    assert_allclose(ls.gradient(M4, x), (x @ M4 @ x) * x - M4 @ x)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ls.cost(M4, 2 * X4), r"X is not orthonormal: column 0 \(from 0\) has length 2"),
        (lambda: ls.cost(M4, X4[:, [0, 0]]), "columns 0 and 1 .* inner product 1"),
        (lambda: ls.cost(M4, X4[:3]), "X is 3 x 2. .* length 4"),
        (lambda: ls.cost(M4, X4 * np.nan), "NaN"),
        (lambda: ls.cost(M4, X4 * 1e200), "not orthonormal"),
        (lambda: ls.cost(np.triu(M4 + 1), X4), "not symmetric"),
        (lambda: ls.cost(M4, X4, [1, 1]), "weight 1 repeats"),
        (lambda: ls.cost(M4, X4, [1, 0]), "positive"),
        (lambda: ls.cost(M4, X4, [1]), "1 weights for 2 columns"),
        (lambda: ls.hessian(M4, X4, X4[:, :1]), "X is 4 x 2 but U is 4 x 1"),
        (lambda: ls.distance(X4, 2 * X4), "V is not orthonormal"),
        (lambda: ls.retract(X4, 1e12 * ls.gradient(M4, X4)), "so long"),
        (lambda: ls.retract(X4, X4, "cayley"), "polar, qr"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(ValueError, match=words):
        call()
