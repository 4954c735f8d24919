"""The three methods that descend the Brockett cost."""

import brockett
import numpy as np
import pytest
from matrices import grid, on_bulk, planted
from numpy.testing import assert_allclose

import eigenscape as es

pytestmark = pytest.mark.parametrize("method", ["gradient", "riemannian_cg", "trust_region"])
TOP = [5.0, 4, 3, 2]


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
@pytest.mark.parametrize(("which", "sign"), [("largest", 1), ("smallest", -1)])
def test_finds_the_certified_minimum(method, dtype, which, sign):
    A, _ = planted(sign * on_bulk(TOP), dtype=dtype)
    top = es.eigenpairs(A, 3, which, method=method)
    assert (top.certificate.verdict, top.report.method) == ("optimal", method)
    assert_allclose(top.values, sign * np.array(TOP[:3]), rtol=100 * np.finfo(dtype).eps)
    assert top.path.costs[-1] == pytest.approx(-(3 * 5 + 2 * 4 + 3) / 2, rel=1e-5)
    assert top.path.points is None


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("indices", [(1, 0, 2), (0, 1, 3), (3, 2, 1), (900, 0, 1499), (1,), (700,)])
def test_leaves_an_exact_saddle(method, dtype, indices):
    A, V = planted(on_bulk(TOP), dtype=dtype)
    top = es.eigenpairs(A, len(indices), start=V[:, list(indices)].toarray(), method=method)
    assert top.path.gradient_norms[0] < 1e-13
    assert top.path.escapes[0] == 1
    assert top.certificate.verdict == "optimal"
    assert_allclose(top.values, TOP[: len(indices)], rtol=1e-12)


def test_leaves_every_saddle_of_a_small_diagonal_matrix(method):
    M = np.diag([4.0, 3, 1, 0])
    for indices in [(i, j) for i in range(4) for j in range(4) if i != j]:
        top = es.eigenpairs(M, 2, start=np.eye(4)[:, indices], method=method)
        assert top.certificate.verdict == "optimal"
        assert_allclose(top.values, [4, 3])
        assert bool(top.path.escapes) == (indices != (0, 1))


def test_the_path_is_what_was_visited(method):
    rng = np.random.default_rng(0)
    M, _ = brockett.with_values(rng, 1e6 * np.arange(12.0))
    start = brockett.orthonormal(rng, 12, 3)
    top = es.eigenpairs(M, 3, start=start, method=method)
    points = top.path.points
    assert es.landscape.distance(points[0], start) < 1e-14
    assert es.landscape.distance(points[-1], top.vectors) < 1e-13
    assert_allclose(top.path.costs, [brockett.cost(M, X, [3, 2, 1]) for X in points])
    norms = [np.linalg.norm(es.landscape.gradient(M, X)) for X in points]
    assert_allclose(top.path.gradient_norms, norms, atol=1e-6)
    assert es.eigenpairs(M, 3).path is None


def test_repeated_values_and_ties(method):
    A, values = grid(7, 3)
    for k, verdict in ((4, "optimal"), (3, "tie")):
        top = es.eigenpairs(A, k, method=method)
        assert top.certificate.verdict == verdict
        assert_allclose(top.values, values[:k])


@pytest.mark.parametrize(
    ("values", "k"),
    [([2], 1), ([1, 2], 1), ([1, 3, 2], 3), ([0] * 30, 2), ([1] * 30, 2), ([1] + [0] * 40, 3)],
)
def test_tiny_and_degenerate_matrices(method, values, k):
    M, _ = brockett.with_values(np.random.default_rng(0), values)
    top = es.eigenpairs(M, k, method=method)
    assert top.ok
    assert_allclose(top.values, sorted(values)[::-1][:k], atol=1e-12)


def test_a_spent_budget_is_reported_and_can_be_resumed(method):
    A, values = grid(20, 2)
    with pytest.warns(es.ConvergenceWarning, match="max_products"):
        early = es.eigenpairs(A, 3, method=method, max_products=90)
    assert early.report.products <= 90
    assert_allclose(es.eigenpairs(A, 3, start=early.vectors, method=method).values, values[:3])


def test_magnitude_is_refused(method):
    with pytest.raises(ValueError, match="one end of the spectrum"):
        es.eigenpairs(np.eye(3), 1, "magnitude", method=method)
