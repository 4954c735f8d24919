"""Every claim of a result, against extended precision. EIGENSCAPE_DRAWS=5000 draws more."""

import contextlib
import os
import warnings

import numpy as np
import pytest
import scipy.sparse.linalg as sla
from hard_draws import draw

import eigenscape as es


def check_vectors(case, result):
    eps = np.finfo(case.A.dtype).eps
    X = (result.right if case.is_svd else result.vectors).astype(complex)
    MX = case.options["mass"] @ X if "mass" in case.options else X
    images = result.left.astype(complex) if case.is_svd else MX
    np.testing.assert_allclose(X.conj().T @ MX, np.eye(case.k), atol=1000 * eps)
    residuals = np.linalg.norm(case.A @ X - images * result.values, axis=0)
    probe = np.random.default_rng(0).standard_normal(len(X))
    norm = max(np.linalg.norm(case.A @ probe), abs(result.values).max())
    assert np.all(residuals <= 100 * np.sqrt(eps) * abs(result.values) + 2000 * eps * norm)


def check_certificate(case):
    result = (es.svd if case.is_svd else es.eigenpairs)(case.A, case.k, **case.options)
    certificate, truth = result.certificate, case.truth
    assert result.ok
    assert np.all(abs(result.values - truth[:-1]) <= certificate.value_errors)
    following = truth[-1] - case.options.get("near", 0)
    if case.options.get("which") == "largest":
        assert following <= certificate.next_bound
    else:
        assert following >= certificate.next_bound
    assert certificate.verdict == "tie" or truth[-1] != truth[-2]
    check_vectors(case, result)


def drop_in_errors(case, library, tol):
    """Of `library`'s eigsh or svds, most wanted first."""
    is_largest = case.options.get("which") == "largest"
    if case.is_svd:
        options = {"which": "LM" if is_largest else "SM", "return_singular_vectors": False}
        values = library.svds(case.A, case.k, tol=tol**0.5, maxiter=300, rng=0, **options)
    else:
        options = {"which": "LA" if is_largest else "SA"}
        if "mass" in case.options:
            options = {"M": case.options["mass"], "sigma": case.options.get("near", 0)}
        values = library.eigsh(case.A, case.k, tol=tol, maxiter=300, rng=0, **options)[0]
    values = np.sort(values)
    return abs((values[::-1] if is_largest else values) - case.truth[:-1])


def check_against_scipy(case):
    tol = 1e-4 if np.finfo(case.A.dtype).bits == 32 else 1e-8
    ours = drop_in_errors(case, es, tol)
    allowed = tol * abs(case.truth[:-1])
    if np.any(ours > allowed):
        with warnings.catch_warnings(), contextlib.suppress(sla.ArpackError):
            warnings.simplefilter("ignore")
            assert np.all(ours <= drop_in_errors(case, sla, tol) + allowed)


# An operator's noise can hide a value from the bounds. Its accuracy is checked all the same.
@pytest.mark.filterwarnings("ignore::eigenscape.RoundingWarning")
@pytest.mark.parametrize("seed", range(int(os.environ.get("EIGENSCAPE_DRAWS", "64"))))
def test_values_bounds_and_verdicts_are_true(seed):
    case = draw(seed)
    check_certificate(case)
    check_against_scipy(case)
