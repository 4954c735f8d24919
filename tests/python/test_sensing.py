"""Phase retrieval, quadratic sensing and matrix sensing."""

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse as sp
from bench.problems import measurements as draw
from bench.problems.measurements import distance
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import eigenscape as es

SCALES = st.sampled_from([1e-30, 1e-3, 1, 7e5, 1e30])


def intensities(n=20, m=160, is_complex=False, seed=0):
    rng = np.random.default_rng(seed)
    A, x = draw.gaussian(rng, (m, n), is_complex), draw.gaussian(rng, (n,), is_complex)
    return A, abs(A @ x) ** 2, x


@settings(max_examples=40)
@given(st.integers(1, 30), st.booleans(), SCALES, SCALES, st.integers(0, 99))
def test_units_do_not_matter(n, is_complex, of_A, of_x, seed):
    A, y, x = intensities(n, 8 * n + 4, is_complex, seed)
    fit = es.phase_retrieval(of_A * A, (of_A * of_x) ** 2 * y)
    assert fit.report.recovered
    assert distance(fit.solution / of_x, x) < 1e-6


@pytest.mark.parametrize("form", [np.asfortranarray, sp.csr_array, sp.csc_array, aslinearoperator])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
def test_every_form_and_precision_is_kept(form, dtype):
    A, y, x = intensities(is_complex=np.dtype(dtype).kind == "c")
    fit = es.phase_retrieval(form(A.astype(dtype)), y)
    assert fit.solution.dtype == dtype
    assert fit.spectral.certificate.ok
    assert distance(fit.solution, x) < (1e-6 if np.finfo(dtype).bits == 64 else 1e-3)


def test_the_plain_surrogate_is_the_papers():
    A, y, _ = intensities()
    fit = es.phase_retrieval(A, y, surrogate="plain", refine=False)
    assert distance(fit.spectral.vectors[:, 0], np.linalg.eigh(A.T * y @ A)[1][:, -1]) < 1e-6
    assert not fit.report.recovered


@pytest.mark.parametrize("noise", ["unknown", "gaussian", "poisson"])
def test_a_noisy_fit_is_the_minimum_of_its_loss(noise):
    A, y, x = intensities(10, 400)
    y, x = np.random.default_rng(1).poisson(9 * y).astype(float), 3 * x
    loss = {
        "unknown": lambda z: np.sum((abs(A @ z) - np.sqrt(y)) ** 2),
        "gaussian": lambda z: np.sum(((A @ z) ** 2 - y) ** 2),
        "poisson": lambda z: np.sum((A @ z) ** 2 - y * np.log((A @ z) ** 2)),
    }[noise]
    best = scipy.optimize.minimize(loss, x).x
    fit = es.phase_retrieval(A, y, noise=noise)
    assert fit.ok
    assert not fit.report.recovered
    assert distance(fit.solution, best) < 0.2 * distance(best, x)
    misfit = np.linalg.norm(abs(A @ fit.solution) - np.sqrt(y)) / np.sqrt(y.sum())
    assert fit.report.misfit == pytest.approx(misfit)


def test_slightly_negative_intensities_are_clamped_with_a_notice():
    A, y, x = intensities()
    y[y.argmin()] = -1e-3
    fit = es.phase_retrieval(A, y)
    assert "clamped" in " ".join(fit.report.notices)
    assert distance(fit.solution, x) < 1e-2


def test_a_start_takes_the_place_of_the_warm_start():
    A, y, x = intensities()
    fit = es.phase_retrieval(A, y, start=1e4 * (x + 0.1))
    assert fit.spectral is None
    assert distance(fit.solution, x) < 1e-6


@pytest.mark.parametrize(
    ("limit", "status"),
    [({"max_products": 10}, "product_limit"), ({"callback": lambda _: True}, "stopped")],
)
def test_an_interrupted_fit_is_not_ok(limit, status):
    A, y, _ = intensities(200, 1000)
    with pytest.warns(es.ConvergenceWarning):
        fit = es.phase_retrieval(A, y, **limit)
    assert (fit.ok, fit.report.recovered, fit.report.status) == (False, False, status)


def test_a_stall_is_reported():
    A, y, x = intensities(128, 140)
    with pytest.warns(es.ConvergenceWarning, match="stalled"):
        fit = es.phase_retrieval(A, y, error_bar=True)
    assert distance(fit.solution, x) > 0.1
    assert not fit.error_bar.recoverable


@pytest.mark.parametrize(("m", "trials"), [(140, 5), (640, 50), (5000, 5)])
@pytest.mark.slow
def test_measurements_out_of_order_are_no_success(m, trials):
    for seed in range(trials):
        A, y, _ = intensities(128, m, seed=seed)
        with pytest.warns(es.ConvergenceWarning, match="stalled"):
            es.phase_retrieval(A, np.roll(y, 1))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda A, y: (A, y[1:]), "160 measurements, but y has 159"),
        (lambda A, y: (A, np.where(np.arange(160) == 7, np.inf, y)), "measurement 7"),
        (lambda A, y: (np.where(A[3, 4] == A, np.inf, A), y), r"\[3, 4\]"),
        (lambda A, y: (A, 0 * y), "all measurements are zero"),
        (lambda A, y: (A, np.nan * y), "all measurements are missing"),
        (lambda A, y: (0 * A, y), "A is zero"),
        (lambda A, y: (A, A[:, 0]), "too far below zero"),
        (lambda A, y: (A, 1j * y), "complex"),
        (lambda A, y: (A[:15], y[:15]), "too few"),
        (lambda A, y: (LinearOperator(A.shape, A.dot, (2 * A).T.dot), y), "adjoint"),
        (lambda A, y: (LinearOperator(A.shape, A.dot), y), "adjoint|rmatvec"),
    ],
)
def test_bad_measurements_are_refused(spoil, words):
    with pytest.raises(ValueError, match=words):
        es.phase_retrieval(*spoil(*intensities()[:2]))


@pytest.mark.parametrize("rank", [0, 21, 12, 1.5, "best"])
def test_an_impossible_rank_is_refused(rank):
    A, y, _ = intensities()
    with pytest.raises(ValueError, match="rank"):
        es.quadratic_sensing(A, y, rank)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: draw.sensing(rng, 20, 2000, (1, 0.8, 0.6)),
        lambda rng: draw.quadratic(rng, 20, 5000, (1, 0.8, 0.6)),
        lambda rng: draw.completion(rng, 200, 10_000, (1, 0.8, 0.6)),
    ],
)
def test_the_data_choose_the_rank(make):
    problem = make(np.random.default_rng(0))
    fit = problem.fit(rank="auto")
    assert fit.solution.rank == 3
    assert problem.error(fit) < 1e-6


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("shape", [(6, 9), (7, 7)])
def test_a_general_matrix_is_sensed_through_a_stack_or_an_operator(shape, is_complex):
    rng = np.random.default_rng(0)
    left, right = (draw.gaussian(rng, (side, 2), is_complex) for side in shape)
    M, stack = left @ right.T, draw.gaussian(rng, (130, *shape), is_complex)
    y = [np.vdot(each, M) for each in stack]
    operator = aslinearoperator(stack.conj().reshape(130, -1))
    for A in (stack, list(map(sp.csr_array, stack)), operator):
        fit = es.matrix_sensing(A, y, 2, rows=shape[0], semidefinite=False)
        np.testing.assert_allclose(fit.solution, M, atol=1e-6)


def test_a_simulated_pupil_is_recovered_through_focus():
    A = es.through_focus(32, [-1.5, -0.5, 0, 0.5, 1.5], wavelength=0.5, pixel=0.2, aperture=0.8)
    flat = np.ones(A.shape[1])
    assert abs(A @ flat).reshape(5, 32, 32).argmax() == np.ravel_multi_index(
        (2, 16, 16), (5, 32, 32)
    )
    pupil = np.exp(1j * np.linspace(-1, 1, len(flat)) ** 2)
    fit = es.phase_retrieval(A, abs(A @ pupil) ** 2, start=flat)
    assert distance(fit.solution, pupil) < 1e-5


@pytest.mark.parametrize("hide", [np.ma.array, lambda y, mask: np.where(mask, np.nan, y)])
@pytest.mark.parametrize("side", [8, 24])
def test_a_beamstop_and_dead_pixels_are_left_out(side, hide):
    rng = np.random.default_rng(0)
    x, masks = draw.gaussian(rng, (side, side), True), 1j ** rng.integers(4, size=(6, side, side))
    is_missing = rng.random(masks.shape) < 0.03
    is_missing[:, :3, :3] = True
    y = np.where(is_missing, 1e6, abs(np.fft.fft2(masks * x, norm="ortho")) ** 2)
    fit = es.phase_retrieval(es.coded_diffraction(masks), hide(y, mask=is_missing))
    assert fit.report.recovered
    assert f"left out {is_missing.sum()} missing" in " ".join(fit.report.notices)
    assert distance(fit.solution, x) < 1e-6


@pytest.mark.parametrize("noise", ["unknown", "gaussian", "poisson"])
def test_a_missing_intensity_counts_as_no_row(noise):
    A, y, _ = intensities(10, 300)
    y = np.random.default_rng(1).poisson(30 * y).astype(float)
    without = es.phase_retrieval(A[100:], y[100:], noise=noise, error_bar="solution")
    y[:100] = np.nan
    fit = es.phase_retrieval(A, y, noise=noise, error_bar="solution")
    assert distance(fit.solution, without.solution) < 2e-3
    assert fit.report.misfit == pytest.approx(without.report.misfit, rel=1e-2)
    assert fit.error_bar.solution_bound == pytest.approx(without.error_bar.solution_bound, rel=0.3)
