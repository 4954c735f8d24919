"""Small, seeded versions of `bench/run --recovery`, and the real data."""

import numpy as np
import pytest
from bench.applications import completion, optics, recovery, reliability
from bench.problems.measurements import distance

import eigenscape as es

LEVELS = [(name, t) for name, each in recovery.TRANSITIONS.items() for t in each.levels]


@pytest.mark.parametrize(("name", "amount"), LEVELS)
@pytest.mark.slow
def test_scarce_data_are_recovered(name, amount):
    transition = recovery.TRANSITIONS[name]
    found = recovery.recovery(transition, amount, 40)
    # So few draws vary by this much.
    assert found.recovered >= transition.levels[amount] - 0.075
    assert (found.false_recoveries, found.unflagged) == (0, 0)


@pytest.mark.parametrize("name", recovery.TRANSITIONS)
def test_a_failure_is_never_called_a_recovery(name):
    transition = recovery.TRANSITIONS[name]
    found = recovery.recovery(transition, transition.amounts[0], 8)
    assert found.recovered < 1
    assert (found.false_recoveries, found.unflagged) == (0, 0)


@pytest.mark.parametrize("name", reliability.RANKS)
def test_the_data_choose_the_right_rank(name):
    assert reliability.right_ranks(reliability.RANKS[name], 10) >= 0.9


@pytest.mark.parametrize("name", reliability.BARS)
@pytest.mark.slow
def test_the_solutions_bar_is_calibrated(name):
    found = reliability.solution_bar(reliability.BARS[name], 15)
    assert found.covered >= 0.8  # So few draws tell no more.
    assert found.ratio <= 1.8


@pytest.mark.parametrize("name", recovery.CALIBRATIONS)
@pytest.mark.slow
def test_the_error_bar_is_calibrated(name):
    model = recovery.CALIBRATIONS[name]
    ample, scarce = (recovery.coverage(model, model.amounts[i], n) for i, n in ((0, 30), (-1, 15)))
    assert min(ample.covered, scarce.covered) >= 0.93
    assert ample.ratio <= 1.7
    assert scarce.refused >= 0.9


@pytest.mark.parametrize(("is_complex", "level"), [(False, 0.93), (True, 0.82)])
def test_the_warm_start_is_close(is_complex, level):
    assert recovery.spectral_cosine(is_complex, 10) >= level


def test_no_planted_saddle_passes():
    assert recovery.saddles_passed(2) == 0


def test_coded_diffraction_takes_few_products():
    case = optics.Diffraction(96, 6)
    fit = es.phase_retrieval(es.coded_diffraction(case.masks), case.y, certify=False, tol=5e-7)
    assert distance(fit.solution, case.image) < 1e-6
    assert fit.report.products <= 80


def test_movielens_needs_no_tuning(data):
    case = completion.MovieLens(data)
    fit = es.matrix_completion(case.seen, 20)
    assert fit.ok
    assert case.error(fit.predict(case.rows, case.cols)) <= 0.845


def test_movielens_is_predicted_on_defaults_within_its_intervals(data):
    case = completion.MovieLens(data)
    fit = es.matrix_completion(case.seen, "auto")
    assert fit.ok
    assert case.error(fit.predict(case.rows, case.cols)) <= 0.840
    assert 0.94 <= case.coverage(fit.solution) <= 0.96


def test_a_large_matrix_is_completed():
    seen, left, right = completion.planted_entries(3000, 600, 5, 150_000)
    found = es.matrix_completion(seen, 5).solution
    assert completion.factor_error(found, left, right) < 1e-6
    np.testing.assert_allclose(found.toarray(), left @ right.T, atol=1e-4)
