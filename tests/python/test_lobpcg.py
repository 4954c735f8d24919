"""`lobpcg`, against LAPACK."""

import inspect

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as sla

import eigenscape as es

N = 700
A = sp.diags_array([-1.0, 2 + np.arange(N) / N, -1.0], offsets=[-1, 0, 1], shape=(N, N)).tocsr()
B = sp.diags_array([0.2, 1.0, 0.2], offsets=[-1, 0, 1], shape=(N, N)).tocsr()
X = np.random.default_rng(0).standard_normal((N, 3))
FORMS = [lambda M: M, sp.csr_array.toarray, sla.aslinearoperator, lambda M: lambda V: M @ V]


def test_the_signature_is_scipys():
    ours, theirs = (inspect.signature(f).parameters.values() for f in (es.lobpcg, sla.lobpcg))
    assert [(p.name, p.default) for p in ours] == [(p.name, p.default) for p in theirs]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("mass", [None, B])
def test_the_most_wanted_come_first(form, largest, mass):
    dense = np.eye(N) if mass is None else mass.toarray()
    expected = scipy.linalg.eigvalsh(A.toarray(), dense)[:: -1 if largest else 1][:3]
    w, V = es.lobpcg(form(A), X, None if mass is None else form(mass), largest=largest)
    np.testing.assert_allclose(w, expected, rtol=1e-7)
    np.testing.assert_allclose(V.T @ dense @ V, np.eye(3), atol=1e-9)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e5])
def test_the_tolerance_is_absolute(scale):
    w, V = es.lobpcg(scale * A, X, tol=1e-5)
    assert np.linalg.norm(scale * A @ V - V * w, axis=0).max() <= 1e-5
    np.testing.assert_allclose(w / scale, np.linalg.eigvalsh(A.toarray())[:-4:-1], rtol=1e-7)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("matrix", [A, sla.aslinearoperator(A)])
def test_a_preconditioner_of_any_form(matrix, form):
    inverse = sp.csr_array(np.linalg.inv(A.toarray()))
    w, _ = es.lobpcg(matrix, X, M=form(inverse), largest=False, maxiter=60)
    np.testing.assert_allclose(w, np.linalg.eigvalsh(A.toarray())[:3], rtol=1e-7)


@pytest.mark.parametrize("mass", [None, B])
@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("is_invariant", [True, False])
@pytest.mark.parametrize("matrix", [A, A - sp.diags_array(np.arange(N) / N)])
def test_constraints_need_not_be_eigenvectors(matrix, mass, largest, is_invariant):
    K, M = matrix.toarray(), np.eye(N) if mass is None else mass.toarray()
    order = slice(None, None, -1 if largest else 1)
    Y = np.cos(np.outer(np.arange(N), [0.001, 0.1]))
    Y = scipy.linalg.eigh(K, M)[1][:, order][:, :2] @ [[1, 2], [3, 4]] if is_invariant else Y
    Z = scipy.linalg.null_space(Y.T @ M)
    w, V = es.lobpcg(matrix, X, mass, Y=Y, largest=largest, tol=1e-7)
    np.testing.assert_allclose(w, scipy.linalg.eigvalsh(Z.T @ K @ Z, Z.T @ M @ Z)[order][:3], 1e-7)
    assert abs(Y.T @ M @ V).max() < 1e-9


def test_the_precision_is_the_widest_given():
    single = A.astype(np.float32)
    assert es.lobpcg(single, X.astype(np.float32))[1].dtype == np.float32
    assert es.lobpcg(single, X)[1].dtype == np.float64
    assert es.lobpcg(A, 1j * X)[1].dtype == np.complex128


def test_a_tolerance_below_the_rounding_warns():
    with pytest.warns(UserWarning, match="not reaching the requested tolerance"):
        es.lobpcg(1e12 * A, X, tol=1e-8)


def test_a_spent_budget_warns_in_scipys_words():
    with pytest.warns(UserWarning, match="not reaching the requested tolerance"):
        w, V, values, norms = es.lobpcg(
            lambda V: A @ V, X, None, None, None, 1e-12, 1, True, 0, True, True
        )
    np.testing.assert_array_equal(values[-1], w)
    np.testing.assert_allclose(norms[-1], np.linalg.norm(A @ V - V * w, axis=0), rtol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [((A, X[:, 0]), "2-D"), ((A, X[1:]), "699 rows"), ((A, X, None, None, X[1:]), "699 x 3")],
)
def test_shapes_must_agree(arguments, words):
    with pytest.raises(ValueError, match=words):
        es.lobpcg(*arguments)
