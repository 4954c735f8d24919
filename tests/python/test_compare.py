"""`compare`, against dense algebra."""

import brockett
import numpy as np
import pytest
import scipy.sparse as sp
from brockett import gaussian, sym, with_values
from matrices import on_bulk
from numpy.testing import assert_allclose

from eigenscape import landscape as ls

M4 = np.diag([4.0, 3, 1, 0])


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("n", [7, 140])
def test_every_figure(dtype, n):
    rng = np.random.default_rng(0)
    M, V = with_values(rng, on_bulk([5, 4, 2], n), dtype)
    E = 0.01 * sym(gaussian(rng, (n, n), dtype))
    Y = M + E + 30 * np.eye(n)
    found = ls.compare(M, Y, 2)

    low, high = np.linalg.eigvalsh(E)[[0, -1]]
    noise = (high - low) / 2
    assert_allclose([found.noise, found.shift], [noise, 30 + (high + low) / 2], rtol=1e-6)
    gradient, hessian = found.gradient_deviation, found.hessian_deviation
    assert gradient.at_minimum == pytest.approx(np.linalg.norm(ls.gradient(E, V[:, :2])))
    assert hessian.at_minimum == pytest.approx(abs(brockett.hessian_spectrum(E, V[:, :2])).max())
    bounds = [gradient.sharp, gradient.paper, hessian.sharp, hessian.paper]
    assert_allclose(bounds, noise * np.array([5**0.5, 1.5 * 8**0.5, 4, 2 * 8**0.5]), rtol=1e-6)
    assert found.paper_bound == pytest.approx(445 * 2**1.5 * noise, rel=1e-3)
    assert found.davis_kahan_bound == pytest.approx(4 * noise)

    W = np.linalg.eigh(Y)[1][:, ::-1]
    assert [match.indices for match in found.matches] == [(0, 1), (1, 0), (0, 2)]
    for match in found.matches:
        theirs, ours = V[:, match.indices], W[:, match.indices]
        assert match.distance == pytest.approx(ls.distance(ours, theirs))
        assert match.population_curvature == pytest.approx(brockett.hessian_spectrum(M, theirs)[0])
        assert match.empirical_curvature == pytest.approx(brockett.hessian_spectrum(Y, ours)[0])
    assert found.distance == pytest.approx(ls.distance(found.empirical_minimum, V[:, :2]))
    assert found.subspace_distance == pytest.approx(np.linalg.norm(V[:, 2:].conj().T @ W[:, :2]))
    assert "guarantees nothing" in found.message
    assert "no use" in found.message


def test_the_sharp_deviations_are_attained():
    swap = np.kron([[0, 1], [1, 0]], np.eye(2))
    gradient = ls.compare(M4, M4 + 1e-3 * swap, 2).gradient_deviation
    hessian = ls.compare(M4, M4 + 1e-3 * np.diag([1, 1, -1, -1]), 2).hessian_deviation
    assert gradient.at_minimum == pytest.approx(gradient.sharp)
    assert hessian.at_minimum == pytest.approx(hessian.sharp)


@pytest.mark.parametrize(
    ("noise", "holds"),
    [(8e-4, [True, True, True]), (1.5e-3, [True, True, False]), (0.01, [False, True, False])],
)
def test_conditions(noise, holds):
    found = ls.compare(M4, M4 + noise * np.fliplr(np.eye(4)), 2)
    names = ["gradient", "hessian", "noise", "lipschitz"]
    assert [found.conditions[name].holds for name in names] == [*holds, None]
    assert ("not checked" in found.message) == holds[0]


@pytest.mark.parametrize("n", [4, 400])
def test_equal_matrices(n):
    M = sp.diags_array(on_bulk([5, 4, 2], n))
    found = ls.compare(M, M.astype(complex), 2)
    assert max(found.noise, found.distance, found.hessian_deviation.at_minimum) < 1e-13
    assert "agree to within the solver's error" in found.message


def test_a_tie_in_the_surrogate_is_mentioned():
    assert "Y has many minima" in ls.compare(M4, np.diag([3.5, 3.5, 1, 0]), 1).message


@pytest.mark.parametrize(("n", "is_known"), [(5, True), (200, False)])
def test_a_saddle_in_a_repeated_eigenvalue_is_matched_with_its_eigenspace(n, is_known):
    rng = np.random.default_rng(1)
    M = np.diag(np.r_[1, np.zeros(n - 1)])
    Y = M + 1e-3 * sym(gaussian(rng, (n, n)))
    saddle = ls.compare(M, Y, 1).matches[1]
    expected = pytest.approx(abs(np.linalg.eigh(Y)[1][0, -2]), rel=1e-4)
    assert saddle.distance == (expected if is_known else None)


def test_without_a_gap_there_are_no_bounds():
    found = ls.compare(np.diag([2, 2, 1]), np.diag([2.1, 2, 1]), 2)
    assert (found.gap, found.conditions, found.paper_bound) == (0, {}, np.inf)
    assert found.noise == pytest.approx(0.05)
    assert "theorems do not apply" in found.message


@pytest.mark.parametrize(
    ("Y", "r", "words"),
    [
        (np.eye(3), 1, "M has size 4 but Y has size 3"),
        (np.triu(M4 + 1), 1, "empirical matrix Y: the matrix is not symmetric"),
        (M4, 5, "r is 5"),
        (M4, 0, "r is 0"),
    ],
)
def test_bad_input(Y, r, words):
    with pytest.raises(ValueError, match=words):
        ls.compare(M4, Y, r)
