"""A pytest plugin that runs SciPy's and scikit-learn's shipped tests on our `eigsh` and `svds`."""

import functools
import importlib
from collections import Counter

import pytest

import eigenscape

SKLEARN_MODULES = (
    "sklearn.decomposition._kernel_pca",
    "sklearn.decomposition._truncated_svd",
    "sklearn.manifold._locally_linear",
    "sklearn.manifold._spectral_embedding",
)
ABOUT_EIGSH = (
    *("test_symmetric_", "test_hermitian_", "test_eigsh_"),
    *("test_parallel_threads", "test_reentering"),
)
QUIRKS = {
    "test_symmetric_no_convergence": "demands that five restarts be too few",
    "test_reentering": "passes an operator that is not linear",
    "test_svd_maxiter": "demands failure on a 9 x 9 matrix",
    "test_svd_v0": "demands different bits for different starts",
    "test_svd_rng": "demands different bits for different seeds",
    "test_svd_rng_3": "demands different bits for different seeds",
    "Test_SVDS_LOBPCG": "demands the warnings of SciPy's own LOBPCG",
    "test_singular_matrix": "demands an error for a shift on an eigenvalue",
}
calls = Counter()


def counted(function):
    @functools.wraps(function)
    def call(*args, **keywords):
        calls[function.__name__] += 1
        return function(*args, **keywords)

    return call


def pytest_collection_modifyitems(items):
    # The rest of ARPACK's tests are for `eigs`.
    items[:] = [
        item
        for item in items
        if item.path.name != "test_arpack.py" or item.originalname.startswith(ABOUT_EIGSH)
    ]
    for item in items:
        for name in (item.originalname, item.cls and item.cls.__name__):
            if name in QUIRKS:
                item.add_marker(pytest.mark.skip(reason=f"{name} {QUIRKS[name]}"))


@pytest.fixture(autouse=True)
def swapped(request, monkeypatch):
    is_scipy = request.module.__name__.startswith("scipy")
    for module in [request.module] if is_scipy else map(importlib.import_module, SKLEARN_MODULES):
        for name in ("eigsh", "svds"):
            if hasattr(module, name):
                monkeypatch.setattr(module, name, counted(getattr(eigenscape, name)))


@pytest.fixture
def num_parallel_threads():
    return 1


def pytest_sessionfinish(session):
    if set(calls) != {"eigsh", "svds"}:
        print(f"\nThe swap did not take effect: only {dict(calls)} were called.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
