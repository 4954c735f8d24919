"""`patch`, against SciPy's own solvers and LAPACK."""

import functools
import inspect
import pickle
import subprocess
import sys
import threading
import warnings

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from scipy.sparse.linalg import eigsh, lobpcg, svds
from sklearn.decomposition import KernelPCA

import eigenscape as es

N = 300
A = sp.diags_array([1.0, np.arange(1.0, N + 1), 1.0], offsets=[-1, 0, 1], shape=(N, N)).tocsr()
SPECTRUM = np.linalg.eigvalsh(A.toarray())
START = np.random.default_rng(0).standard_normal((N, 2))
SKEWED = A + 1e-2 * sp.eye_array(N, k=2)


def test_every_way_of_holding_a_solver_is_reached_and_given_back():
    held = functools.partial(eigsh, k=2, return_eigenvectors=False)
    signatures = list(map(inspect.signature, (eigsh, svds, lobpcg)))
    with es.patch() as patch:
        late = sla.svds
        np.testing.assert_allclose(held(A), SPECTRUM[-2:])
        np.testing.assert_allclose(late(A, 2, random_state=0)[1], SPECTRUM[-2:])
        np.testing.assert_allclose(lobpcg(A, START)[0], SPECTRUM[:-3:-1])
        KernelPCA(2).fit(START)
        thread = threading.Thread(target=held, args=(A,))
        thread.start()
        thread.join()
        assert list(map(inspect.signature, (eigsh, svds, lobpcg))) == signatures
        assert pickle.loads(pickle.dumps(svds)) is svds
    np.testing.assert_allclose(late(A, 2)[1], held(A))
    assert (patch.served, patch.passed) == (5, 0)
    assert "__signature__" not in vars(eigsh)
    assert "scipy" in eigsh.__code__.co_filename


def test_a_patch_by_hand_does_not_disturb_it(monkeypatch):
    monkeypatch.setattr(sla, "eigsh", es.eigsh)
    with es.patch() as patch:
        np.testing.assert_allclose(sla.eigsh(A, 1)[0], eigsh(A, 1)[0])
    assert patch.served == 1


def test_patches_end_in_any_order():
    first, second = es.patch(), es.patch()
    first.undo()
    first.undo()
    eigsh(A, 1)
    es.unpatch()
    eigsh(A, 1)
    assert (first.served, second.served) == (0, 1)


def test_what_we_cannot_serve_goes_to_scipy_with_one_warning():
    expected = eigsh(SKEWED, 2, v0=START[:, 0])
    with es.patch() as patch, pytest.warns(es.FallbackWarning, match="not symmetric") as caught:
        found = [eigsh(SKEWED, 2, v0=START[:, 0]) for _ in range(3)]
    assert [warning.filename for warning in caught] == [__file__]
    assert (patch.served, patch.passed) == (0, 3)
    np.testing.assert_array_equal(found[-1][1], expected[1])


def test_scipy_keeps_all_of_a_call_that_it_is_passed():
    """Its own `svds` never needs the block product, and calls `eigsh`."""

    def only_narrow(X):
        return A @ X.reshape(N, 1)

    operator = sla.LinearOperator((N, N), A.dot, A.dot, matmat=A.dot, rmatmat=only_narrow)
    with es.patch() as patch, pytest.warns(es.FallbackWarning):
        np.testing.assert_allclose(svds(operator, 2)[1], SPECTRUM[-2:])
    assert (patch.served, patch.passed) == (0, 1)


@pytest.mark.parametrize("options", [{"which": "LA"}, {"which": "SA"}, {"sigma": 7.3}])
@pytest.mark.parametrize("has_vectors", [True, False])
def test_complex_pairs_keep_scipys_order(options, has_vectors):
    def values():
        H = A + 1j * (sp.eye_array(N, k=1) - sp.eye_array(N, k=-1))
        found = eigsh(H, 3, v0=START[:, 0], return_eigenvectors=has_vectors, **options)
        return found[0] if has_vectors else found

    expected = values()
    with es.patch():
        np.testing.assert_allclose(values(), expected)


def test_a_rough_norm_takes_few_products():
    line = sp.diags_array([-1, 2, -1.0], offsets=[-1, 0, 1], shape=(3000, 3000)).tocsr()
    products = []
    operator = sla.LinearOperator(line.shape, lambda x: products.append(0) or line @ x, dtype=float)
    with es.patch():
        np.testing.assert_allclose(eigsh(operator, 1, tol=1e-2)[0], 4, rtol=1e-2)
    assert len(products) < 500


def test_a_history_is_scipys():
    with es.patch(), pytest.warns(es.FallbackWarning, match="history"):
        *_, history = lobpcg(A, START, tol=1e-3, maxiter=500, retLambdaHistory=True)
    assert len(history) > 10


def test_a_call_that_scipy_refuses_gets_its_error():
    with es.patch() as patch, pytest.raises(ValueError, match="expected square matrix"):
        eigsh(A[:, :5], 2)
    assert (patch.served, patch.passed) == (0, 0)


def test_a_product_may_end_the_run():
    def product(x):
        raise TimeoutError

    with es.patch(), pytest.raises(TimeoutError):
        eigsh(sla.LinearOperator((N, N), product, dtype=float), 1)


def test_the_patch_adds_no_warning_to_an_answer_as_good_as_scipys():
    F = np.random.default_rng(0).standard_normal((N, 3))
    with es.patch() as patch, warnings.catch_warnings():
        warnings.simplefilter("error")
        values = eigsh(F @ F.T, 6, return_eigenvectors=False)
    np.testing.assert_allclose(values[-3:], np.linalg.eigvalsh(F.T @ F))
    assert patch.served == 1


@pytest.mark.slow
@pytest.mark.parametrize("words", [["folder/job.py"], ["-m", "folder.job"]])
def test_a_script_runs_patched(words, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/job.py").write_text(
        "import sys, numpy as np; from scipy.sparse.linalg import eigsh\n"
        "print(__name__, sys.argv[1:], eigsh(np.diag(np.arange(9.0)), 1)[0].round(9))\n"
        + "import beside\n" * (len(words) == 1)
        + "sys.exit(7)"
    )
    (tmp_path / "folder/beside.py").touch()
    command = [sys.executable, "-m", "eigenscape", *words, "--help", "x"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (7, "__main__ ['--help', 'x'] [8.]\n")
    assert done.stderr == "eigenscape: served 1 call, and passed 0 to SciPy\n"
