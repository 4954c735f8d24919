"""Blind deconvolution with a known code, against the kernel and the message that were sent."""

import warnings

import numpy as np
import pytest
from bench.problems.scans import coded_message
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import hadamard

import eigenscape as es

Y, CODE, KERNEL, MESSAGE = coded_message(np.random.default_rng(0), 90, 12, 10, False)
KINDS = pytest.mark.parametrize("is_complex", [False, True])


def error(fit, kernel, message):
    found, truth = np.outer(fit.solution.kernel, fit.solution.message), np.outer(kernel, message)
    return np.linalg.norm(found - truth) / np.linalg.norm(truth)


def quietly(*arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", es.ConvergenceWarning)
        return es.blind_deconvolution(*arguments, **options)


@settings(max_examples=40)
@given(st.integers(1, 20), st.integers(1, 20), st.booleans(), st.integers(0, 1000))
def test_ample_samples_are_deconvolved(taps, symbols, is_complex, seed):
    samples = 3 * (taps + symbols) + 5
    y, code, *truth = coded_message(np.random.default_rng(seed), samples, taps, symbols, is_complex)
    fit = es.blind_deconvolution(y, code, taps)
    assert fit.report.recovered
    assert error(fit, *truth) < 1e-6
    kernel = fit.solution.kernel
    assert_allclose([np.linalg.norm(kernel), kernel[abs(kernel).argmax()]], [1, abs(kernel).max()])


@KINDS
@pytest.mark.parametrize(("samples", "least"), [(150, 19), (125, 0)])
def test_scarce_samples_are_recovered_or_not_ok(is_complex, samples, least):
    recovered = 0
    for rng in map(np.random.default_rng, range(20 if least else 6)):
        y, code, *truth = coded_message(rng, samples, 50, 50, is_complex)
        fit = quietly(y, code, 50)
        assert not fit.ok or error(fit, *truth) < 1e-6
        recovered += fit.report.recovered
    assert recovered >= least


@KINDS
@pytest.mark.parametrize("options", [{}, {"certify": False}])
@pytest.mark.parametrize(("taps", "symbols"), [(2, 2), (3, 9), (8, 8)])
def test_a_code_of_plain_shifts_is_never_recovered(is_complex, options, taps, symbols):
    for rng in map(np.random.default_rng, range(4)):
        _, code, kernel, message = coded_message(rng, 60, taps, symbols, is_complex)
        for pulse in (np.eye(60)[0], code[:, 0]):
            shifts = np.transpose([np.roll(pulse, j) for j in range(symbols)])
            y = sum(tap * np.roll(shifts @ message, j) for j, tap in enumerate(kernel))
            assert not quietly(y, shifts, taps, **options).report.recovered


def test_a_code_with_structure_leaves_no_wrong_fit_ok():
    pulse = np.exp(-((np.arange(32) - 16) ** 2) / 8)
    for rng in map(np.random.default_rng, range(12)):
        pilot = np.c_[rng.standard_normal(32), np.eye(32)[:, 1:8]]
        rows = hadamard(128)[:, rng.choice(128, 32, replace=False)]
        for code, kernel in ((pilot, rng.standard_normal(8)), (rows, pulse)):
            message = rng.standard_normal(code.shape[1])
            y = sum(tap * np.roll(code @ message, j) for j, tap in enumerate(kernel))
            fit = quietly(y, code, len(kernel), max_products=100_000)
            assert not fit.ok or error(fit, kernel, message) < 1e-3


def test_spare_taps_come_out_as_zero():
    fit = es.blind_deconvolution(Y, CODE, 20)
    assert error(fit, np.r_[KERNEL, np.zeros(8)], MESSAGE) < 1e-6


def test_the_units_do_not_matter():
    gains = np.logspace(-6, 6, 10)
    found = es.blind_deconvolution(Y * 1e-150, np.asfortranarray(CODE * gains * 1e100), 12).solution
    assert_allclose(
        np.outer(found.kernel, found.message * gains * 1e250), np.outer(KERNEL, MESSAGE)
    )


@KINDS
def test_the_error_bar_covers_the_truth_and_little_more(is_complex):
    ratios = []
    for rng in map(np.random.default_rng, range(20)):
        y, code, *truth = coded_message(rng, 160, 20, 20, is_complex)
        noise = rng.standard_normal((160, 2)) @ [1, 1j if is_complex else 1]
        fit = es.blind_deconvolution(y + 0.03 * y.std() * noise, code, 20, error_bar="solution")
        assert not fit.report.recovered
        ratios.append(error(fit, *truth) / fit.error_bar.solution_bound)
    assert np.mean(np.less(ratios, 1)) >= 0.9
    assert np.median(ratios) > 0.6


def test_noise_or_another_code_is_not_ok():
    with pytest.warns(es.ConvergenceWarning):
        es.blind_deconvolution(Y, CODE[::-1], 12)


@pytest.mark.parametrize("products", [1, 30, 300])
def test_a_budget_cuts_it_short(products):
    with pytest.warns(es.ConvergenceWarning):
        fit = es.blind_deconvolution(Y, CODE, 12, max_products=products)
    assert np.isfinite(fit.solution.message).all()


@pytest.mark.parametrize(
    ("y", "code", "taps", "words"),
    [
        (Y, CODE, 81, "90 samples cannot determine 81 taps and 10 symbols"),
        (Y, CODE, 0, "taps is 0"),
        (Y[1:], CODE, 12, "89 samples"),
        (Y.reshape(9, 10), CODE, 12, "one list"),
        (np.r_[Y[1:], np.nan], CODE, 12, "89"),
        (Y * 1e300, CODE * 1e-300, 12, "Rescale"),
        (0 * Y, CODE, 12, "zero"),
        (Y, CODE * np.inf, 12, "infinite"),
        (Y, np.c_[CODE, CODE[:, 0] - CODE[:, 1]], 12, "column 10.*combination"),
    ],
)
def test_bad_input_is_refused(y, code, taps, words):
    with pytest.raises(ValueError, match=words):
        es.blind_deconvolution(y, code, taps)
