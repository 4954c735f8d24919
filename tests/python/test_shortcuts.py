"""What large problems get for speed alone must not change their answers."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.sparse as sp

import eigenscape as es

N = 1500  # Large enough for a rounded copy.


def planted(values, dtype=float):
    """A dense matrix with this spectrum, in a Fourier or cosine basis."""
    basis = (
        scipy.linalg.dft(N, "sqrtn") if dtype is complex else scipy.fft.dct(np.eye(N), norm="ortho")
    )
    A = (basis * np.random.default_rng(0).permutation(values)) @ basis.conj().T
    return (A + A.conj().T) / 2


def gram_of_samples(weights):
    """One that is large enough for a copy, and its values."""
    A = np.random.default_rng(1).standard_normal((len(weights), 400))
    return es.weighted_gram(A, weights), np.linalg.eigvalsh((A.T * weights) @ A)[::-1]


def assert_true_pairs(times, top, expected, tol):
    assert top.ok
    residuals = np.linalg.norm(times(top.vectors) - top.vectors * top.values, axis=0)
    rounding = 1e-13 * abs(expected).max()
    assert (residuals <= tol * abs(top.values) + rounding).all()
    np.testing.assert_allclose(top.residuals, residuals, atol=rounding, rtol=1e-3)
    assert (abs(top.values - expected) <= top.certificate.value_errors + rounding).all()


@pytest.mark.parametrize(
    ("dtype", "tol"), [(float, 1e-8), (float, 1e-12), (float, 0), (complex, 1e-8)]
)
def test_a_rounded_copy_leaves_residuals_and_bounds_true(dtype, tol):
    values = np.arange(1, N + 1) ** -0.1
    A = planted(values, dtype)
    top = es.eigenpairs(A, 6, tol=tol)
    assert_true_pairs(A.__matmul__, top, values[:6], tol)
    assert top.certificate.verdict == "optimal"
    assert top.certificate.next_estimate <= values[6] + 1e-13 <= top.certificate.next_bound + 2e-13


@pytest.mark.parametrize("unit", [1e-200, 1e-120, 1e200])
def test_a_rounded_copy_does_not_depend_on_the_units(unit):
    values = np.arange(1, N + 1) ** -0.1
    top = es.eigenpairs(unit * planted(values), 4)
    assert top.ok
    np.testing.assert_allclose(top.values / unit, values[:4], rtol=1e-12)


def test_a_rounded_copy_hides_no_copy_of_a_value_and_no_narrow_gap():
    values = np.r_[[2.0] * 6, 1.5, 1.5 - 1e-9, np.linspace(1.2, -1, N - 8)]
    A = planted(values)
    top = es.eigenpairs(A, 7)
    assert_true_pairs(A.__matmul__, top, values[:7], 1e-8)
    assert top.certificate.next_bound >= values[7] - 1e-13


def test_a_budget_that_ends_among_rounded_probes_keeps_their_bound():
    A, values = gram_of_samples(np.random.default_rng(5).exponential(size=3000))
    whole = es.eigenpairs(A, 2).report.products
    with pytest.warns(es.ConvergenceWarning):
        found = es.eigenpairs(A, 2, max_products=whole - 24).certificate
    assert found.verdict == "undecided"
    assert values[2] <= found.next_bound < np.inf


@pytest.mark.parametrize(("k", "tol"), [(1, 1e-8), (3, 1e-3), (4, 1e-8), (2, 1e-13)])
def test_a_coarse_copy_leaves_residuals_and_bounds_true(k, tol):
    A, values = gram_of_samples(np.random.default_rng(k).exponential(size=3000) ** 3)
    top = es.eigenpairs(A, k, tol=tol)
    assert_true_pairs(lambda X: A @ X, top, values[:k], tol)
    assert top.certificate.next_bound >= values[k]


def test_a_rounded_gram_operator_with_weights_of_both_signs():
    rng = np.random.default_rng(1)
    A, weights = rng.standard_normal((3000, 400)), rng.standard_normal(3000)
    formed = (A.T * weights) @ A
    top = es.eigenpairs(es.weighted_gram(A, weights), 3)
    assert_true_pairs(formed.__matmul__, top, np.linalg.eigvalsh(formed)[:-4:-1], 1e-8)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("decay", [0.99, 0.1])
def test_svd_of_a_tall_table_by_its_formed_gram_matrix(transposed, decay):
    rng = np.random.default_rng(2)
    A = rng.standard_normal((8000, 130)) * decay ** np.arange(130).clip(max=12)
    expected = scipy.linalg.svdvals(A)[:9]
    A = A.T if transposed else A
    found = es.svd(A, 9)
    assert found.ok
    assert (found.report.method == "covariance") == (decay > 0.5)
    np.testing.assert_allclose(found.values, expected, atol=1e-13 * expected[0], rtol=0)
    errors = np.linalg.norm(A.T @ found.left - found.right * found.values, axis=0)
    assert (errors <= 1e-8 * found.values + 1e-13 * expected[0]).all()


@pytest.mark.parametrize("rows", [300, 20000])
@pytest.mark.parametrize("last", [0.5, 5e-3])
def test_svd_brackets_a_next_value_whose_square_is_rounding(rows, last):
    rng = np.random.default_rng(4)
    U, V = (np.linalg.qr(rng.standard_normal((size, 5)))[0] for size in (rows, 130))
    found = es.svd((U * [1, 0.9, 0.7, last, 1e-10]) @ V.T, 4)
    assert found.ok
    assert found.certificate.next_estimate <= 1.001e-10 <= found.certificate.next_bound
    np.testing.assert_allclose(found.left.T @ found.left, np.eye(4), atol=1e-13)


@pytest.mark.parametrize("normed", [False, True])
def test_a_laplacian_by_its_pattern(normed):
    edges = sp.random_array((400, 400), density=0.03, rng=np.random.default_rng(3))
    L = sp.csr_array(sp.csgraph.laplacian((edges + edges.T != 0).astype(float), normed=normed))
    expected = np.linalg.eigvalsh(L.toarray())
    assert_true_pairs(L.__matmul__, es.eigenpairs(L, 5), expected[:-6:-1], 1e-8)
    np.testing.assert_allclose(es.eigenpairs(L, 3, near=0.1).values, expected[:3], atol=1e-10)


def test_copies_can_be_switched_off(monkeypatch):
    A = planted(np.arange(1, N + 1) ** -0.1)

    def closing_products():
        """Only a run on a copy must measure its residuals afresh."""
        report = es.eigenpairs(A, 6, certify=False).report
        return report.products - report.history[-1].products

    assert closing_products() == 6
    monkeypatch.setenv("EIGENSCAPE_COPIES", "0")
    assert closing_products() == 0


def test_the_instruction_set_can_be_lowered():
    done = subprocess.run(
        [sys.executable, "-c", "import eigenscape; print(eigenscape.instruction_set())"],
        env=os.environ | {"EIGENSCAPE_INSTRUCTION_SET": "baseline"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.strip() == "baseline"
