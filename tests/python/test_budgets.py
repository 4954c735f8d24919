"""Limits inside MINRES, orderings and factorisations. No test here reads a clock."""

import signal

import numpy as np
import pytest
import scipy.sparse as sp
from matrices import Counted, grid

import eigenscape as es


def plate():
    return sp.csr_array(grid(40, 2)[0])


def check_unfinished(found, A, status):
    assert (found.report.status, found.certificate.verdict) == (status, "unconverged")
    X = found.vectors
    np.testing.assert_allclose(X.T @ X, np.eye(X.shape[1]), atol=1e-12)
    np.testing.assert_allclose(found.residuals, np.linalg.norm(A @ X - X * found.values, axis=0))


@pytest.mark.parametrize("budget", [1, 50, 3000, 9000])
def test_max_products_counts_those_inside_minres(budget):
    A = Counted(plate())
    with pytest.warns(es.ConvergenceWarning, match="budget"):
        found = es.eigenpairs(A, 4, near=3.01, max_products=budget)
    assert A.count <= budget + 20
    check_unfinished(found, plate(), "product_limit")


@pytest.mark.parametrize("form", [sp.csr_array, Counted])
@pytest.mark.parametrize("mass", [None, sp.eye_array(1600)])
def test_a_passed_time_limit_is_a_status(form, mass):
    with pytest.warns(es.ConvergenceWarning, match="time limit"):
        found = es.eigenpairs(form(plate()), 4, near=3.01, mass=mass, time_limit=0)
    check_unfinished(found, plate(), "time_limit")


def test_a_spent_budget_starts_no_factorisation():
    with pytest.warns(es.ConvergenceWarning, match="budget"):
        found = es.eigenpairs(plate(), 4, near=3.01, max_products=2)
    check_unfinished(found, plate(), "product_limit")


def test_ctrl_c_reaches_into_minres(request):
    # A process in the background starts with the signal ignored.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))
    A = Counted(plate(), interrupt_at=100)
    with pytest.raises(KeyboardInterrupt):
        es.eigenpairs(A, 4, near=3.01)
    assert A.count == 100


def test_certify_does_not_blame_vectors_that_it_had_no_time_to_test():
    A, mass = sp.diags_array(np.arange(1.0, 301)), sp.diags_array(np.full(300, 2.0))
    certificate = es.certify(A, np.eye(300)[:, -3:], mass=mass, time_limit=0)
    assert certificate.verdict == "undecided"
    assert "time limit" in certificate.message


@pytest.mark.filterwarnings("ignore::eigenscape.ConvergenceWarning")
def test_a_callback_that_has_asked_to_stop_is_not_called_again():
    A, steps = np.random.default_rng(0).standard_normal((2000, 200)), []
    fit = es.phase_retrieval(A, A[:, 0] ** 2, callback=lambda step: steps.append(step) or True)
    assert (fit.report.status, len(steps)) == ("stopped", 1)


@pytest.mark.filterwarnings("ignore::eigenscape.ConvergenceWarning")
def test_a_tie_is_not_sharpened_past_the_limit():
    A, _ = grid(19, 2)
    for limit in range(20, 260, 3):
        assert es.eigenpairs(A, 5, tol=0.01, max_products=limit).report.products <= limit
