"""Hubs and constant data, whose long sums would round the same way at every step."""

import numpy as np
import pytest
import scipy.sparse as sp

import eigenscape as es

TYPES = [np.float32, np.float64, np.complex64, np.complex128]


def star(leaves, dtype=np.float64, weight=1):
    spokes = sp.csr_array(np.full((1, leaves), weight, dtype))
    return sp.block_array([[None, spokes], [spokes.conj().T, None]], format="csr")


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_the_bound_covers_the_value_of_a_star(dtype, layout):
    weight = dtype(0.7 + 0.2j if np.dtype(dtype).kind == "c" else 0.7)
    top = es.eigenpairs(star(300**2, dtype, weight).asformat(layout), 1)
    assert top.ok
    assert abs(float(top.values[0]) - 300 * abs(complex(weight))) <= top.certificate.value_errors[0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_small_terms_after_a_large_one_leave_half_the_bound_unused(dtype):
    rng = np.random.default_rng(0)
    for seed in range(40):
        leaves, weight = int(rng.integers(100, 5000)), dtype(rng.uniform(0.5, 1))
        corner = dtype(np.sqrt(leaves) * rng.uniform(1, 30))
        A = star(leaves, dtype, weight)
        top = es.eigenpairs(A + sp.csr_array(([corner], ([0], [0])), A.shape), 1, seed=seed)
        half = np.longdouble(corner) / 2
        exact = half + np.sqrt(half**2 + leaves * np.longdouble(weight) ** 2)
        assert abs(top.values[0] - exact) <= top.certificate.value_errors[0] / 2


@pytest.mark.parametrize("seed", range(3))
def test_hubs_of_one_size_tie(seed):
    A = star(30_000)
    assert es.svd(A, 1, seed=seed).certificate.verdict == "tie"
    assert es.eigenpairs(sp.block_diag([A, A], "csr"), 1, seed=seed).certificate.verdict == "tie"


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("store", [np.asarray, np.asfortranarray, sp.csr_array, sp.csc_array])
def test_a_tall_constant_table_is_solved_to_rounding(dtype, store):
    found = es.svd(store(np.full((90_000, 16), 0.3, dtype)), 1, tol=0)
    assert found.ok
    assert float(found.values[0]) == pytest.approx(
        1200 * float(dtype(0.3)), rel=30 * float(np.finfo(dtype).eps), abs=0
    )


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("store", [np.asarray, np.asfortranarray, sp.csr_array])
def test_the_moments_of_many_samples_are_right_to_rounding(scale, store):
    m = 400_000
    halves, alternating = np.arange(m) < m // 2, np.arange(m) % 2
    X = np.column_stack([0.7 * halves, 0.7 * halves, 0.1 * alternating])
    found = es.pca(store(X), 1, scale=scale, tol=0)
    rounding = 50 * np.finfo(float).eps
    np.testing.assert_allclose(found.mean, [0.35, 0.35, 0.05], rtol=rounding)
    square = 2 * (m - 1) if scale else 2 * m * 0.35**2
    np.testing.assert_allclose(found.singular_values, [np.sqrt(square)], rtol=rounding)
