"""A pytest plugin that runs other libraries' shipped tests under `eigenscape.patch`."""

import pytest

import eigenscape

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
    "test_nonhermitian_warning": "demands the printed progress of SciPy's own LOBPCG",
    "test_fiedler_small_8": "demands the warning of SciPy's dense fallback",
    "test_verbosity": "demands a warning that three iterations are too few",
    "test_inplace_warning": "demands a warning about SciPy's own updates in place",
    "test_MikotaPair": "goes to SciPy for its B, and demands more digits than its tol asks for",
    "test_hits_not_convergent": "demands that one restart be too few",
    "test_singular_matrix": "demands an error for a shift on an eigenvalue",
}
# Anywhere else, a call that goes to SciPy is an error.
PASSED_ON = ("test_diagonal",)


def pytest_collection_modifyitems(items):
    # The rest of ARPACK's tests are for `eigs`.
    items[:] = [
        item
        for item in items
        if item.path.name != "test_arpack.py" or item.originalname.startswith(ABOUT_EIGSH)
    ]
    for item in items:
        if item.originalname in PASSED_ON:
            item.add_marker(pytest.mark.filterwarnings("ignore::eigenscape.FallbackWarning"))
        for name in (item.originalname, item.cls and item.cls.__name__):
            if name in QUIRKS:
                item.add_marker(pytest.mark.skip(reason=f"{name} {QUIRKS[name]}"))


@pytest.fixture
def num_parallel_threads():
    return 1


@pytest.fixture(autouse=True, scope="session")
def patch():
    with eigenscape.patch() as calls:
        yield
    assert calls.served > 0
