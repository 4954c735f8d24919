"""CuPy's and PyTorch's arrays, against LAPACK on the host."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse.linalg import ArpackNoConvergence

import eigenscape as es

pytestmark = pytest.mark.filterwarnings("ignore:Sparse (CS.|invariant)")
TYPES = [np.float32, np.float64, np.complex64, np.complex128]
IS_EMULATED = "emulated" in sys.modules


@pytest.fixture
def cp(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture
def torch(gpu):
    if IS_EMULATED:
        pytest.skip("the emulator has no stand-in for PyTorch")
    return pytest.importorskip("torch")


class Arrays:
    def __init__(self, module):
        self.is_torch = module.__name__ == "torch"
        self.module = module

    def put(self, A):
        return self.module.as_tensor(A, device="cuda") if self.is_torch else self.module.asarray(A)

    def get(self, X):
        assert X.is_cuda if self.is_torch else isinstance(X, self.module.ndarray)
        return X.resolve_conj().cpu().numpy() if self.is_torch else X.get()

    def sparse(self, A, form="csr"):
        if self.is_torch:
            return self.put(A).to_sparse(layout=getattr(self.module, f"sparse_{form}"))
        return pytest.importorskip("cupyx.scipy.sparse").csr_matrix(sp.csr_matrix(A)).asformat(form)


@pytest.fixture(params=["cp", "torch"])
def arrays(request):
    return Arrays(request.getfixturevalue(request.param))


def noise(shape, dtype=np.float64, seed=0):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def hermitian(n=300, dtype=np.float64):
    """With few entries, on which the emulator is quick."""
    A = noise((n, n), dtype) * (abs(noise((n, n), seed=1)) > 2.3)
    return A + A.conj().T


def assert_pairs(A, values, vectors, expected):
    allowed = 2 * np.sqrt(np.finfo(A.dtype).eps) * abs(expected).max()
    np.testing.assert_allclose(values, expected, atol=allowed)
    assert np.linalg.norm(A @ vectors - vectors * values, axis=0).max() < allowed
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), 1, atol=1e-5)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("form", ["dense", "csr", "csc", "coo"])
def test_pairs_and_triplets_come_back_as_the_same_kind(arrays, dtype, form):
    put = arrays.put if form == "dense" else lambda A: arrays.sparse(A, form)
    A = hermitian(dtype=dtype)
    top = es.eigenpairs(put(A), 5)
    V = arrays.get(top.vectors)
    assert V.dtype == dtype
    assert_pairs(A, arrays.get(top.values), V, np.linalg.eigvalsh(A)[:-6:-1])
    for B in (A[:, :170], A[:170]):
        found = es.svd(put(B), 4)
        U, s, V = map(arrays.get, (found.left, found.values, found.right))
        np.testing.assert_allclose(s, scipy.linalg.svdvals(B)[:4], rtol=1e-5)
        np.testing.assert_allclose(B @ V, U * s, atol=1e-4 * s[0])


def test_views_and_other_types_are_solved_correctly(arrays):
    A = hermitian(400)
    there = arrays.put(A)
    cases = [
        (there[::2, ::2], A[::2, ::2]),
        (there[7:, 7:].T, A[7:, 7:]),
        (there > 1, 1.0 * (A > 1)),
    ]
    if arrays.is_torch:
        Z = hermitian(dtype=complex)
        cases += [(arrays.put(Z).conj(), Z.conj()), (there.clone().requires_grad_(), A)]
    else:
        cases += [(there[::-1, ::-1], A[::-1, ::-1])]
        np.testing.assert_allclose(es.svd(there[::-1], 1).values.get(), np.linalg.norm(A, 2))
    ones = arrays.module.broadcast_to(arrays.put(np.ones(200)), (200, 200))
    for view, same in [*cases, (ones, np.ones((200, 200)))]:
        top = es.eigenpairs(view, 1)
        assert_pairs(
            same, arrays.get(top.values), arrays.get(top.vectors), np.linalg.eigvalsh(same)[-1:]
        )
    np.testing.assert_array_equal(arrays.get(there), A)


def test_bfloat16_keeps_its_range(arrays):
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    A = (2.0**40 * hermitian()).astype(bfloat16)
    same = A.astype(np.float32)

    def put(X):
        return arrays.put(X.astype(np.float32)).bfloat16() if arrays.is_torch else arrays.put(X)

    top = es.eigenpairs(put(A), 2, start=put(A[0]), mass=put(np.full(300, 2**20, bfloat16)))
    assert arrays.get(top.values).dtype == np.float32
    expected = np.linalg.eigvalsh(same)[:-3:-1] / 2**20
    np.testing.assert_allclose(arrays.get(top.values), expected, rtol=1e-5)


def test_a_saddle_is_seen_and_escaped(arrays):
    A = hermitian()
    values, vectors = np.linalg.eigh(A)
    there, saddle = arrays.put(A), arrays.put(vectors[:, -3:-1].copy())
    certificate = es.certify(there, saddle)
    escape = arrays.get(certificate.escape)[:, 0]
    assert certificate.verdict == "saddle"
    assert escape @ A @ escape > values[-3]
    top = es.eigenpairs(there, 2, start=saddle)
    np.testing.assert_allclose(arrays.get(top.values), values[:-3:-1])
    np.testing.assert_allclose(es.plot.spectrum(top).lines[0].get_ydata(), values[:-3:-1])


def test_shifts_and_mass_matrices(arrays):
    A, masses = hermitian(), np.linspace(1, 2, 300)
    values = scipy.linalg.eigvalsh(A, np.diag(masses))
    for mass in (masses, arrays.put(masses), arrays.sparse(np.diag(masses))):
        near = es.eigenpairs(arrays.put(A), 3, near=1, mass=mass)
        np.testing.assert_allclose(arrays.get(near.values), values[np.argsort(abs(values - 1))[:3]])


def test_scipys_faces(arrays):
    A = hermitian()
    exact = np.linalg.eigvalsh(A)
    w, V = es.eigsh(arrays.sparse(A), 5, which="BE", v0=arrays.put(A[0]))
    assert_pairs(A, arrays.get(w), arrays.get(V), exact[[0, 1, -3, -2, -1]])
    with pytest.raises(ArpackNoConvergence) as raised:
        es.eigsh(arrays.put(hermitian(1500)), 5, maxiter=1)
    assert arrays.get(raised.value.eigenvectors).shape[0] == 1500
    B = noise((400, 200), complex)
    U, s, Vh = map(arrays.get, es.svds(arrays.put(B), 3))
    np.testing.assert_allclose(s, scipy.linalg.svdvals(B)[2::-1])
    np.testing.assert_allclose(U.conj().T @ B, s[:, None] * Vh, atol=1e-10)


@pytest.mark.parametrize("dtype", [np.float64, np.complex64])
def test_phase_retrieval_and_its_matrix(arrays, dtype):
    n = 140 if IS_EMULATED else 1400
    A, x = noise((10 * n, n), dtype), noise((n,), dtype, 1)
    y, there = abs(A @ x) ** 2, arrays.put(A)
    fit = es.phase_retrieval(there, arrays.put(y), error_bar=True)
    assert fit.report.recovered
    assert abs(np.vdot(arrays.get(fit.solution), x)) == pytest.approx(np.vdot(x, x).real, rel=1e-3)
    assert abs(np.vdot(arrays.get(fit.spectral.vectors), x)) > 0.8 * np.linalg.norm(x)
    gram, formed = es.weighted_gram(there, arrays.put(y)), (A.conj().T * y) @ A
    top = es.eigenpairs(gram, 1)
    assert_pairs(
        formed, arrays.get(top.values), arrays.get(top.vectors), np.linalg.eigvalsh(formed)[-1:]
    )
    np.testing.assert_allclose(
        arrays.get(gram @ arrays.put(x)), formed @ x, atol=1e-4 * abs(formed).max()
    )


def test_pca(arrays):
    X = noise((500, 120)) + 3
    U, s, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    for form in (arrays.put(X), arrays.sparse(X)):
        np.testing.assert_allclose(
            abs(arrays.get(es.pca(form, 3).scores)), abs(U * s)[:, :3], atol=1e-5
        )


@pytest.mark.parametrize("in_blocks", [False, True])
def test_a_cupy_linear_operator(cp, in_blocks):
    make = pytest.importorskip("cupyx.scipy.sparse.linalg").LinearOperator
    A = hermitian()
    there, shapes = cp.asarray(A), set()

    def times(x):
        shapes.add(x.ndim)
        return there @ x

    blocks = {"matmat": times, "rmatmat": times} if in_blocks else {}
    operator = make(A.shape, times, rmatvec=times, dtype=A.dtype, **blocks)
    top = es.eigenpairs(operator, 3)
    assert_pairs(A, top.values.get(), top.vectors.get(), np.linalg.eigvalsh(A)[:-4:-1])
    np.testing.assert_allclose(es.svd(operator, 2).values.get(), scipy.linalg.svdvals(A)[:2])
    assert shapes == {1 + in_blocks}
    with pytest.raises(ValueError, match="NaN or infinity in row 0"):
        es.eigenpairs(make(A.shape, lambda x: x * np.nan, dtype=A.dtype), 1)


def test_work_is_queued_on_the_callers_stream(arrays):
    n = 100 if IS_EMULATED else 2000
    cuda, A = arrays.module.cuda, hermitian(n)
    given, slow, there = arrays.put(A), arrays.put(noise((3 * n, 3 * n))), arrays.put(0 * A)
    es.eigenpairs(given, 1)
    stream = cuda.stream(cuda.Stream()) if arrays.is_torch else cuda.Stream(non_blocking=True)
    with stream:
        for _ in range(20):
            slow @ slow
        there += given
        value = arrays.get(es.eigenpairs(there, 1).values)
    assert value == pytest.approx(np.linalg.eigvalsh(A)[-1:])


def test_a_full_gpu_is_reported_and_a_matrix_is_not_copied(cp):
    n = 1000 if IS_EMULATED else 20_000
    A = cp.diag(1 / cp.arange(1.0, n + 1))
    es.eigenpairs(A, 30)
    cp.get_default_memory_pool().free_all_blocks()
    ballast = cp.empty(cp.cuda.Device().mem_info[0] - A.nbytes // 2, cp.uint8)
    with pytest.raises(ValueError, match="out of memory"):
        es.eigenpairs(np.zeros((2 * n, 2 * n)), 1, device="cuda")
    assert float(es.eigenpairs(A, 2).values[1]) == pytest.approx(0.5)
    del ballast
    cp.get_default_memory_pool().free_all_blocks()


def test_bad_input_is_named(arrays):
    A = hermitian()
    there = arrays.put(A)
    for call, words in [
        (lambda: es.eigenpairs(A, 1, start=there[0]), "start is on a GPU"),
        (lambda: es.eigenpairs(there, 1, device="cpu"), "on GPU 0, but device is 'cpu'"),
        (lambda: es.eigenpairs(there, 1, device="cuda:1"), "on GPU 0, but device is 'cuda:1'"),
        (lambda: es.eigenpairs(there, 0), "k is 0"),
        (lambda: es.svd(there, 10**12), "choose k from 1"),
        (lambda: es.eigenpairs(there[0], 1), "Pass a 2-D array"),
        (lambda: es.eigenpairs(there[:0, :0], 1), "at least one row"),
        (lambda: es.eigenpairs(there[None], 1), "batch runs on one CPU"),
        (lambda: es.eigenpairs(there, 1, start=1j * there[0]), "must be real"),
        (lambda: es.eigenpairs(arrays.put(np.triu(A)), 1), "not symmetric"),
        (lambda: es.matrix_completion(there, 1), "is on a GPU"),
        (lambda: es.landscape.classify(there, np.eye(300, 1)), "is on a GPU"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
    A[4, 9] = np.nan
    for broken in (arrays.put(A), arrays.sparse(A)):
        with pytest.raises(ValueError, match=r"A\[4, 9\]"):
            es.eigenpairs(broken, 1)


def test_two_libraries_are_not_mixed(cp, torch):
    with pytest.raises(ValueError, match="start comes from torch"):
        es.eigenpairs(cp.eye(9), 1, start=torch.ones(9, device="cuda"))


def test_an_array_on_another_gpu_is_refused(cp, monkeypatch):
    A, start = cp.eye(9), cp.ones(9)
    monkeypatch.setattr(es._gpu_arrays.CuPy, "gpu_of", lambda _, data: int(data is start))
    with pytest.raises(ValueError, match="start is on GPU 1, but the matrix on GPU 0"):
        es.eigenpairs(A, 1, start=start)


def test_the_example_in_the_docs_runs(cp, torch):
    page = (Path(__file__).parents[2] / "docs" / "gpu.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["top"].ok
