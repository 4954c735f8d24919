"""The paper's claims on random problems, checked in NumPy and against what the core reports."""

import brockett
import numpy as np
import pytest
from brockett import gaussian, polar, sym, with_values
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenscape import landscape as ls

SLACK = 1 + 1e-6


@st.composite
def problems(draw, ranks=(1, 2, 3, 4)):
    """A matrix whose gaps differ by up to 1e4, its spectrum, d_min, and a choice of Ω."""
    r = draw(st.sampled_from(ranks))
    n = draw(st.integers(r + 1, 8))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    gaps = 10 ** (draw(st.sampled_from([0, 1, 4])) * rng.random(n))
    gaps[r + 1 :] *= rng.choice([0, 1e-3, 1, 1], n - r - 1)  # Values may repeat below the gap.
    values = draw(st.sampled_from([0, 100])) - gaps.cumsum()
    M, V = with_values(rng, values, draw(st.sampled_from([float, complex])))
    pool = draw(st.sampled_from([0, r, n]))
    omega = rng.permutation(pool)[:r] if pool else np.arange(r)
    return rng, M, V, values, gaps[1 : r + 1].min(), omega


def with_gradient_norm(rng, M, X, target):
    """A point near the critical X, off along a random mix of flat and steep directions."""
    basis = brockett.tangent_basis(X)
    U = np.tensordot(rng.standard_normal(len(basis)) ** 5, basis, 1)
    j = rng.integers(X.shape[1])
    flat = ls.classify(M, X).escape
    U = U / np.linalg.norm(U) * 10.0 ** -rng.integers(5) + (0 if flat is None or j else flat)
    t = 1e-9
    while np.linalg.norm(ls.gradient(M, polar(X + 1.2 * t * U))) < target and t < 0.5:
        t *= 8 if np.linalg.norm(ls.gradient(M, polar(X + 10 * t * U))) < target / 2 else 1.2
    return polar(X + min(t, 0.5) * U)


def region_of(omega):
    r = len(omega)
    return "missed" if max(omega) >= r else "misordered" if any(np.diff(omega) < 0) else "minimum"


@given(problems(ranks=[1]))
def test_theorem_iii_1(problem):
    rng, M, V, _, d, omega = problem
    x = with_gradient_norm(rng, M, V[:, omega], 0.2 * d)
    found, least = ls.classify(M, x), brockett.hessian_spectrum(M, x)[0]
    assert found.gradient_norm <= found.epsilon == pytest.approx(0.2 * d)
    assert least >= 0.3 * d if found.region == "minimum" else least <= -0.3 * d
    assert found.region in ("minimum", "missed")
    assert found.bounds["curvature"].holds


@given(problems(ranks=[1]), st.sampled_from([0.01, 0.2, 3]))
def test_lemma_a_1(problem, size):
    rng, M, V, values, d, omega = problem
    x = with_gradient_norm(rng, M, V[:, omega], size * d)
    found = ls.classify(M, x)
    (k,), epsilon = found.indices, found.gradient_norm * SLACK
    squared = 2 - 2 * abs(np.vdot(V[:, 0], x))
    assert abs(values[k] - brockett.dot(x, M @ x)) <= epsilon + 1e-10
    if k == 0:
        assert squared <= 2 * epsilon / d + 1e-12
    elif epsilon < values[0] - values[k]:
        assert squared >= 2 * (1 - epsilon / (values[0] - values[k] - epsilon)) - 1e-12
    assert all(bound.holds for bound in found.bounds.values())


@given(problems())
def test_theorem_iii_2(problem):
    _, M, V, _, d, omega = problem
    point = ls.critical_point(M, omega)
    least = brockett.hessian_spectrum(M, V[:, omega])[0]
    assert (point.hessian_spectrum[0], point.gap) == pytest.approx((least, d), rel=1e-8)
    low, high = {"minimum": (0.5, np.inf), "misordered": (-np.inf, -0.5), "missed": (-np.inf, -1)}[
        region_of(omega)
    ]
    assert low - 1e-8 <= least / d <= high + 1e-8


@settings(max_examples=200)
@given(problems(ranks=[2, 3, 4]))
def test_theorem_iii_3(problem):
    rng, M, V, _, d, omega = problem
    X = with_gradient_norm(rng, M, V[:, omega], d / (72 * len(omega)))
    found, least = ls.classify(M, X), brockett.hessian_spectrum(M, X)[0]
    assert found.region == region_of(omega)
    assert found.curvature == pytest.approx(least, rel=1e-7)
    limit = {"minimum": 0.11, "misordered": -0.45, "missed": -0.88}[found.region]
    assert least / (limit * d) >= 1
    assert found.bounds["curvature"].holds


@settings(max_examples=200)
@given(problems(ranks=[2, 3, 4]), st.sampled_from([1e-4, 0.01, 0.3, 100]))
def test_lemma_c_1(problem, size):
    rng, M, V, values, d, omega = problem
    X = with_gradient_norm(rng, M, V[:, omega], size * d)
    found = ls.classify(M, X)
    nearby = values[list(found.indices)]
    misfit = X.conj().T @ M @ X - np.diag(nearby)
    claims = {
        "values": (abs(misfit.diagonal()).max(), 3),
        "matrix": (np.linalg.norm(misfit), 4),
        "residual": (np.linalg.norm(M @ X - X * nearby), 6),
    }
    if found.indices == tuple(range(len(omega))):
        claims["distance"] = (ls.distance(X, V[:, : len(omega)]), 12 / d)
    assert len(set(found.indices)) == len(omega)
    for name, (left, factor) in claims.items():
        assert left <= factor * found.gradient_norm + 1e-9
        assert found.bounds[name].left == pytest.approx(left, abs=1e-9)
        assert found.bounds[name].holds


@given(problems(), st.sampled_from([1e-6, 1e-2, 1]))
def test_corollary_iii_1_and_the_deviation_bounds(problem, size):
    rng, M, _, _, d, omega = problem
    r = len(omega)
    E = size * d * sym(gaussian(rng, M.shape, M.dtype))
    found = ls.compare(M, M + E, r)
    X = brockett.orthonormal(rng, len(M), r, M.dtype)
    gradient, hessian = found.gradient_deviation, found.hessian_deviation
    assert np.linalg.norm(ls.gradient(E, X)) <= SLACK * gradient.sharp <= SLACK * gradient.paper
    assert abs(brockett.hessian_spectrum(E, X)).max() <= SLACK * hessian.sharp
    assert found.distance <= found.davis_kahan_bound <= found.paper_bound
    if found.conditions["noise"].holds:
        assert found.conditions["gradient"].holds
        assert found.conditions["hessian"].holds
        assert ls.classify(M, found.empirical_minimum).region == "minimum"
        assert all(m.population_curvature * m.empirical_curvature > 0 for m in found.matches)
