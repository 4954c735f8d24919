"""Limits inside MINRES, orderings and factorisations. No test here reads a clock."""

import _thread
import signal

import numpy as np
import pytest
import scipy.sparse as sp
from matrices import grid
from scipy.sparse.linalg import LinearOperator

import eigenscape as es


class Counted(LinearOperator):
    def __init__(self, A, interrupt_at=None):
        super().__init__(float, A.shape)
        self.A, self.count, self.interrupt_at = A, 0, interrupt_at

    def _matvec(self, x):
        self.count += 1
        if self.count == self.interrupt_at:
            _thread.interrupt_main()
        return self.A @ x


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
