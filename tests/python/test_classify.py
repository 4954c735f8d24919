"""`critical_point` and `classify`."""

from itertools import permutations

import brockett
import numpy as np
import pytest
import scipy.sparse as sp
from brockett import dot, orthonormal, with_values
from matrices import on_bulk, planted
from numpy.testing import assert_allclose
from scipy.sparse.linalg import LinearOperator

import eigenscape as es
from eigenscape import landscape as ls

M4 = np.diag([4.0, 3, 1, 0])
X4 = np.array([[1, 1], [1, -1], [1, 1], [1, -1]]) / 2
both_fields = pytest.mark.parametrize("dtype", [float, complex])


@pytest.mark.parametrize(
    ("indices", "region", "cost", "spectrum"),
    [
        ((0, 1), "minimum", -5.5, [0.5, 2, 3, 6, 8]),
        ((1, 0), "misordered", -5, [-0.5, 3, 4, 4, 6]),
        ((0, 2), "missed", -4.5, [-2, 1, 1.5, 2, 8]),
        ((3, 2), "missed", -0.5, [-8, -6, -3, -2, -0.5]),
    ],
)
def test_reference_values(indices, region, cost, spectrum):
    point = ls.critical_point(M4, indices)
    assert_allclose([point.cost, *point.hessian_spectrum], [cost, *spectrum])
    found = ls.classify(M4, -point.vectors)
    assert (found.region, found.indices, found.distance) == (region, indices, 0)
    assert_allclose([found.gap, found.epsilon, found.eta], [1, 1 / 144, 0.11])
    assert_allclose([found.cost, found.curvature], [cost, spectrum[0]])


def test_reference_values_away_from_critical_points():
    found = ls.classify(M4, X4)
    assert found.region == "steep"
    assert_allclose([found.gradient_norm**2, found.curvature], [11.375, -2.82051712])


@both_fields
@pytest.mark.parametrize("weights", [None, (0.4, 5, 1.7)])
def test_the_closed_form_is_the_numerical_spectrum_at_every_critical_point(dtype, weights):
    M, V = with_values(np.random.default_rng(3), [3.1, 1.9, 1.2, 0.3, -0.8, -2.5], dtype)
    for indices in permutations(range(6), 3):
        point, X = ls.critical_point(M, indices, weights), V[:, indices]
        numerical = brockett.spectrum_of(lambda U, X=X: ls.hessian(M, X, U, weights), X)
        assert_allclose(point.hessian_spectrum, numerical, atol=1e-12)
        assert point.morse_index == (numerical < 0).sum()
        assert ls.distance(point.vectors, X) < 1e-13
        if weights is None:
            passed = sum(i - sum(j < i for j in indices[:s]) for s, i in enumerate(indices))
            assert point.morse_index == passed * (2 if dtype is complex else 1)
            assert ls.classify(M, X).curvature == pytest.approx(numerical[0], abs=1e-12)


def test_a_large_matrix_gets_the_lowest_curvatures_only():
    values = on_bulk([9, 7, 6, 4, 3, 2], n=2500)
    point = ls.critical_point(planted(values)[0], (4, 0))
    outside = np.delete(values, [4, 0])
    whole = np.sort(np.r_[(3 - 9) / 2, 2 * (3 - outside), 9 - outside])
    assert (point.complete, point.morse_index) == (False, 4)
    assert_allclose(point.hessian_spectrum, whole[: len(point.hessian_spectrum)])


@both_fields
@pytest.mark.parametrize("step", [0, 1e-4, 0.5])
def test_the_matrix_free_curvature_and_escape_are_right(dtype, step):
    rng = np.random.default_rng(4)
    M, V = with_values(rng, on_bulk([5, 4, 2.5], n=130), dtype)
    X = brockett.polar(V[:, [0, 2]] + step * orthonormal(rng, 130, 2, dtype))
    found = ls.classify(LinearOperator(M.shape, lambda x: M @ x, dtype=dtype), X)
    least = brockett.hessian_spectrum(M, X)[0]
    assert found.curvature == pytest.approx(least, abs=min(found.curvature_error, 1e-6))
    U = found.escape
    assert_allclose(ls.project(X, U), U, atol=1e-14)
    assert_allclose([dot(U, U), dot(U, ls.hessian(M, X, U))], [1, least], rtol=1e-6)
    assert ls.cost(M, ls.retract(X, 0.01 * U)) < found.cost


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
@pytest.mark.parametrize(
    ("indices", "region", "curvature"),
    [((0, 1, 2), "minimum", 0.5), ((0, 2, 1), "misordered", -0.5), ((0, 1, 4), "missed", -1.5)],
)
def test_a_large_sparse_matrix(dtype, indices, region, curvature):
    A, V = planted(on_bulk([5, 4, 3, 2, 1.5], n=5000), dtype=dtype)
    found = ls.classify(A, V[:, list(indices)].toarray())
    assert (found.region, found.indices) == (region, indices)
    assert found.curvature == pytest.approx(curvature, rel=1e-4)
    assert (found.escape is None) == (region == "minimum")
    assert all(bound.holds for bound in found.bounds.values())


@pytest.mark.parametrize(("n", "index"), [(300, 200), (2500, None)])
def test_a_deep_eigenvector_is_named_or_left_open(n, index):
    A, V = planted(on_bulk([5, 4, 3], n=n))
    found = ls.classify(A, V[:, [0, 200]].toarray())
    assert (found.region, found.indices) == ("missed", (0, index))
    assert "eigenvector 1 " in found.message


def test_the_edge_of_a_dense_bulk_is_not_resolved_further_than_needed():
    A, V = planted(on_bulk([3, 1.5], n=20_000))
    found = ls.classify(A, V[:, :2].toarray())
    assert (found.region, found.indices) == ("minimum", (0, 1))
    assert_allclose([found.gap, found.curvature], 0.5, rtol=1e-3)
    assert found.distance < 1e-9
    assert all(bound.holds for bound in found.bounds.values())


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_and_shifts_do_not_matter(scale):
    found = ls.classify(scale * (M4 - 1e4 * np.eye(4)), np.eye(4)[:, [0, 2]])
    assert found.region == "missed"
    assert_allclose([found.curvature / scale, found.gap / scale], [-2, 1])


@pytest.mark.parametrize("values", [[2, 2, 1, 0], [3, 2, 2, 0], [0, 0, 0], [1] + [0] * 300])
def test_without_a_gap_the_theorems_do_not_apply(values):
    M, V = with_values(np.random.default_rng(5), values)
    found, point = ls.classify(M, V[:, :2]), ls.critical_point(M, (0, 1))
    assert (found.region, found.gap, found.bounds, found.escape) == ("degenerate", 0, {}, None)
    assert found.curvature == pytest.approx(0, abs=1e-10)
    assert (point.gap, point.morse_index, point.hessian_spectrum[0]) == (0, 0, 0)
    assert "theorems do not apply" in found.message
    assert "theorems do not apply" in point.message


def test_a_gap_that_rounding_hides_is_undecided():
    M, V = with_values(np.random.default_rng(6), [1, 1 - 4e-5, 0.5, 0])
    with pytest.warns(es.ConvergenceWarning, match="double precision"):
        found = ls.classify(M.astype(np.float32), brockett.polar(V[:, :2] + 2e-6 * V[:, 2:]))
    assert found.region == "undecided"


@pytest.mark.parametrize(
    "limit", [{"max_products": 60}, {"time_limit": 0}, {"callback": lambda step: True}]
)
def test_a_run_cut_short_claims_nothing(limit):
    A, V = planted(on_bulk([5, 4, 3], n=2500))
    with pytest.warns(es.ConvergenceWarning):
        found = ls.classify(A, V[:, :3].toarray(), **limit)
    assert (found.region, found.indices, found.ok) == ("undecided", (None,) * 3, False)
    assert np.isnan([found.curvature, found.gap]).all()
    assert found.cost == pytest.approx(-13)
    with pytest.warns(es.ConvergenceWarning, match="not found"):
        assert ls.critical_point(A, (0, 3), **limit).morse_index is None
    with pytest.warns(es.ConvergenceWarning, match="not compared"):
        assert np.isnan(ls.compare(A, A + sp.eye_array(2500), 3, **limit).noise)


def test_a_small_budget_rules_out_the_whole_spectrum():
    point = ls.critical_point(planted(on_bulk([5, 4, 3]))[0], (1, 0), max_products=1000)
    assert (point.complete, point.morse_index) == (False, 1)
    assert point.report.products <= 1000


def test_a_curvature_lost_in_rounding_is_owned_up_to():
    point = ls.critical_point(np.diag([3, 2, 1.00001, 1]).astype(np.float32), (3,))
    assert "zero within their error" in point.message
    assert "double precision" in point.message


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ls.classify(M4, X4 + 0.01), "X is not orthonormal"),
        (lambda: ls.classify(M4, X4.T), "X is 2 x 4"),
        (lambda: ls.classify(M4[:3], X4), "not square"),
        (lambda: ls.classify([[1]], [1]), "1 x 1"),
        (lambda: ls.classify(M4, es.eigenpairs(M4, 2)), r"Pass its \.vectors"),
        (lambda: ls.critical_point(M4, (1, 0, 1)), "index 1 repeats"),
        (lambda: ls.critical_point(M4, (1, 4)), "no eigenvalue 4. Indices run from 0"),
        (lambda: ls.critical_point(M4, (-1,)), "no eigenvalue -1"),
        (lambda: ls.critical_point(M4, ()), "no indices"),
        (lambda: ls.critical_point(M4, 2), "one for each column"),
        (lambda: ls.critical_point(M4, (0.5,)), "whole number"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(ValueError, match=words):
        call()
