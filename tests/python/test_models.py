"""The four measurement models."""

import gc

import numpy as np
import pytest
import scipy.stats
from brockett import gaussian, sym
from numpy.testing import assert_allclose, assert_array_equal

import eigenscape as es
from eigenscape import landscape as ls

MODELS = ["matrix_sensing", "matrix_completion", "phase_retrieval", "quadratic_sensing"]
every_model = pytest.mark.parametrize("model", MODELS)


def factor_for(model, dtype=float, n=5):
    shape = (n, 1 if model == "phase_retrieval" else 2)
    return gaussian(np.random.default_rng(0), shape, dtype).astype(dtype)


def amount(model, m=40, p=0.5):
    return {"p": p} if model == "matrix_completion" else {"m": m}


def dense(operator):
    return operator @ np.eye(operator.shape[0])


@every_model
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
def test_the_surrogate_is_the_papers_formula(model, dtype):
    F = factor_for(model, dtype)
    data = ls.simulate(model, F, **amount(model))
    M, A, y = F @ F.conj().T, data.design, data.measurements
    close = {"atol": 1000 * np.finfo(dtype).eps}
    if model == "matrix_completion":
        seen = data.observed.toarray()
        assert_allclose(seen, M * (seen != 0), **close)
        Y = sym(seen) / 0.5
    elif model == "matrix_sensing":
        assert_allclose(y, np.einsum("mij,ij->m", A.conj(), M), **close)
        Y = sym(np.einsum("m,mij->ij", y, A)) / 40
    else:
        assert_allclose(y, np.linalg.norm(A @ F, axis=1) ** 2, **close)
        Y = A.conj().T * y @ A / 40
    assert data.surrogate.dtype == dtype
    assert_allclose(dense(data.population), M, **close)
    assert_allclose(dense(data.surrogate), Y, **close)
    assert es.eigenpairs(data.surrogate, 1).values == pytest.approx(np.linalg.eigvalsh(Y)[-1], 1e-5)


@every_model
@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("design", [True, False])
def test_the_surrogates_mean_is_the_shifted_population(model, dtype, design):
    F = factor_for(model, dtype)
    draws = [ls.simulate(model, F, **amount(model), seed=s, design=design) for s in range(600)]
    Y = np.array([dense(data.surrogate) for data in draws])
    error = Y.mean(axis=0) - F @ F.conj().T - draws[0].shift * np.eye(5)
    assert (abs(error) < 4.5 * Y.std(axis=0) / np.sqrt(len(Y))).all()


@pytest.mark.parametrize("dtype", [float, complex])
def test_sensing_has_the_same_distribution_without_its_design(dtype):
    F = factor_for("matrix_sensing", dtype, n=3)
    M = F @ F.conj().T

    def statistics(seed, design):
        data = ls.simulate("matrix_sensing", F, m=3, seed=seed, design=design)
        Y, y = dense(data.surrogate), data.measurements
        assert np.vdot(Y, M).real == pytest.approx(np.mean(abs(y) ** 2))
        return [*np.linalg.eigvalsh(Y), Y[0, 1].real, y[0].real]

    slow, fast = ([statistics(2 * s + d, d) for s in range(2000)] for d in (True, False))
    assert (scipy.stats.ks_2samp(slow, fast).pvalue > 1e-3).all()


def test_completion_sees_entries_independently_and_at_any_size():
    F = factor_for("matrix_completion", n=200_000)
    seen = ls.simulate("matrix_completion", F, p=2e-5).observed
    for counts in (np.diff(seen.indptr), np.bincount(seen.indices)):
        assert_allclose([counts.mean(), counts.var()], 4, rtol=0.02)
    assert ls.simulate("matrix_completion", F[:9], p=1).observed.nnz == 81
    assert not dense(ls.simulate("matrix_completion", F[:9], p=1e-320).surrogate).any()


@every_model
def test_a_seed_fixes_the_draw(model):
    F = factor_for(model)
    first, again, other = (
        dense(ls.simulate(model, F, **amount(model), seed=seed).surrogate) for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert (first != other).any()


def test_the_parts_of_a_simulation_outlive_it_and_the_factor():
    F = factor_for("phase_retrieval", n=300)
    expected = ls.simulate("phase_retrieval", F, m=900).design.copy(), F @ F.T
    design = ls.simulate("phase_retrieval", F, m=900).design
    population = ls.simulate("phase_retrieval", F, m=900).population
    F[:] = 0
    gc.collect()
    assert_array_equal(design, expected[0])
    assert_allclose(dense(population), expected[1])
    assert not design.flags.writeable


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_sample_sizes(scale):
    # Eigenvalues 4 and 1, so d_min = 1; the heaviest row of V has squared norm 1/4.
    n, log = 8, np.log(8)
    F = scale * np.array([[1] * 8, [1, -1] * 4]).T / np.sqrt(8) * [2, 1] @ [[0.6, 0.8], [-0.8, 0.6]]
    expected = {
        "matrix_sensing": (32 * 16 * n * log, 100 * 2 * n * log),
        "matrix_completion": (32 * 16 * log / n, 100 * 4 * log / n),
        "quadratic_sensing": (16 * 25 * n * log**2, 100 * 2 * n * log**2),
        "phase_retrieval": (n * log, 100 * n * log),
    }
    for model, sizes in expected.items():
        factor = F[:, 0] if model == "phase_retrieval" else F
        rounded = sizes if model == "matrix_completion" else np.ceil(sizes)
        assert_allclose([ls.sample_size(model, factor, delta) for delta in (None, 0.1)], rounded)
    spiky = ls.sample_size("matrix_completion", scale * np.eye(8)[:, :2] * [2, 1])
    assert spiky == pytest.approx(4**2 * expected["matrix_completion"][0])


F5 = factor_for("matrix_sensing")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        *[
            (lambda p=p: ls.simulate("matrix_completion", F5, p=p), "above 0 and at most 1")
            for p in (0, -1, 1.5, np.nan)
        ],
        (lambda: ls.simulate("matrix_completion", F5, m=5), "takes p"),
        (lambda: ls.simulate("matrix_sensing", F5), "takes m"),
        (lambda: ls.simulate("matrix_sensing", F5, m=0), "m is 0"),
        (lambda: ls.simulate("matrix_sensing", F5, m=10**15), "GB of memory"),
        (lambda: ls.simulate("quadratic_sensing", F5, m=10**15), "GB of memory"),
        (lambda: ls.simulate("matrix_sensing", F5 @ F5.T, m=5), "not M itself"),
        (lambda: ls.simulate("matrix_sensing", F5 * np.nan, m=5), "NaN"),
        (lambda: ls.simulate("matrix_sensing", F5 * 1e200, m=5), "overflow"),
        (lambda: ls.simulate("phase_retrieval", F5, m=5), "one vector"),
        (lambda: ls.simulate("pca", F5, m=5), "Choose one of: matrix_sensing"),
        (lambda: ls.sample_size("matrix_sensing", np.eye(5)[:, :2]), "theorems do not apply"),
        (lambda: ls.sample_size("matrix_sensing", 0 * F5, 0.1), "theorems do not apply"),
        (lambda: ls.sample_size("matrix_sensing", F5, 0), "delta is 0"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(ValueError, match=words):
        call()
