import multiprocessing
import signal
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from matrices import grid, most_wanted, on_bulk, planted
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import eigenscape as es


def hermitian(n, dtype=np.float64):
    rng = np.random.default_rng(n)
    A = rng.standard_normal((n, n))
    A = A + 1j * rng.standard_normal((n, n)) if np.dtype(dtype).kind == "c" else A
    return (A + A.conj().T).astype(dtype)


def with_long_indices(A):
    A = sp.csc_array(A)
    A.indices, A.indptr = A.indices.astype(np.int64), A.indptr.astype(np.int64)
    return A


def duplicated(A):
    A = sp.csr_array(A)
    return sp.csr_array((A.data.repeat(2) / 2, A.indices.repeat(2), 2 * A.indptr), A.shape)


STORAGES = [
    np.ascontiguousarray,
    np.asfortranarray,
    lambda A: np.kron(A, np.ones((2, 2), A.dtype))[::2, ::2],
    lambda A: A[::-1, ::-1].copy()[::-1, ::-1],
    lambda A: A.astype(A.dtype.newbyteorder()),
    sp.csr_matrix,
    sp.coo_array,
    with_long_indices,
    duplicated,
    aslinearoperator,
]


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
@pytest.mark.parametrize("storage", STORAGES)
def test_every_storage_and_scalar_matches_lapack(storage, dtype):
    A = hermitian(211, dtype)
    values, vectors = np.linalg.eigh(A.astype(complex))
    result = es.eigenpairs(storage(A), 5, method="lanczos")
    assert (result.values.dtype, result.vectors.dtype) == (A.real.dtype, dtype)
    np.testing.assert_allclose(result.values, values[::-1][:5], rtol=1e3 * np.finfo(dtype).eps)
    assert abs(vectors[:, -1].conj() @ result.vectors[:, 0]) == pytest.approx(1, abs=1e-4)
    peaks = result.vectors[abs(result.vectors).argmax(axis=0), range(5)]
    np.testing.assert_allclose(peaks, abs(peaks), rtol=1e-6)


@pytest.mark.parametrize("method", ["auto", "lanczos", "direct"])
@pytest.mark.parametrize("which", ["largest", "smallest", "magnitude"])
@pytest.mark.parametrize(
    ("n", "k"), [(1, 1), (2, 2), (9, 1), (31, 6), (60, 20), (250, 50), (250, 249)]
)
def test_any_k_of_any_size(n, k, which, method):
    A = hermitian(n)
    result = es.eigenpairs(A, k, which, method=method)
    np.testing.assert_allclose(
        result.values, most_wanted(np.linalg.eigvalsh(A), k, which), atol=1e-11
    )
    assert result.certificate.verdict == "optimal"


@pytest.mark.parametrize("certify", [True, False])
@pytest.mark.parametrize("which", ["largest", "smallest", "magnitude"])
@pytest.mark.parametrize("k", [10, 17])
def test_grid_laplacian_keeps_every_copy(k, which, certify):
    A, values = grid(24, 3)
    result = es.eigenpairs(A, k, which, certify=certify)
    np.testing.assert_allclose(result.values, most_wanted(values, k, which), rtol=1e-10)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize(
    "storage",
    [np.ascontiguousarray, np.asfortranarray, sp.csr_array, sp.csc_array, aslinearoperator],
)
def test_weighted_gram_matches_the_formed_matrix(storage, dtype):
    A = hermitian(401, dtype)[:, :133]
    weights = np.linspace(-1, 2, 401)
    gram = es.weighted_gram(storage(A), weights)
    formed = A.conj().T @ (weights[:, None] * A)
    rtol = 1e3 * np.finfo(dtype).eps
    np.testing.assert_allclose(
        es.eigenpairs(gram, 3).values, np.linalg.eigvalsh(formed)[:-4:-1], rtol
    )
    x = np.exp(1j * np.arange(133))
    np.testing.assert_allclose(gram @ x, formed @ x, atol=rtol * abs(formed).max())


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [(float, 1e-150), (float, 1e150), (float, 1e-290), (np.float32, 1e-25), (np.float32, 1e25)],
)
@pytest.mark.parametrize("storage", [np.array, sp.csr_array, aslinearoperator])
def test_units_do_not_matter(storage, dtype, scale):
    values = on_bulk([3, 2, 2], 301)
    A = planted(values * scale, dtype=dtype)[0].toarray()
    result = es.eigenpairs(storage(A), 3)
    np.testing.assert_allclose(result.values / scale, values[:3], rtol=100 * np.finfo(dtype).eps)
    assert result.certificate.verdict == "optimal"
    assert es.certify(storage(A), result.vectors * dtype(scale)).verdict == "optimal"


@pytest.mark.parametrize("n", [1, 7, 5001])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, float])
def test_zero_and_identity(n, dtype):
    k = min(n, 3)
    zero = es.eigenpairs(sp.csr_array((n, n), dtype=dtype), k)
    assert zero.values.tolist() == [0] * k
    assert not zero.resolved.any()
    identity = es.eigenpairs(sp.eye_array(n, dtype=dtype), k)
    np.testing.assert_allclose(identity.values, 1)
    assert identity.certificate.verdict == ("tie" if k < n else "optimal")


def test_k_above_the_rank_reports_zeros_as_unresolved():
    F = np.random.default_rng(0).standard_normal((900, 3))
    result = es.eigenpairs(F @ F.T, 8)
    np.testing.assert_allclose(result.values[:3], np.linalg.svd(F)[1] ** 2)
    assert result.resolved.tolist() == [True] * 3 + [False] * 5
    assert "not resolved from zero" in result.report.message


def test_a_warm_start_saves_products():
    A, _ = planted(on_bulk(np.linspace(1.5, 1.05, 8), 5000))
    cold = es.eigenpairs(A, 8)
    nudged = A + 1e-6 * sp.diags_array(np.random.default_rng(0).standard_normal(5000))
    warm = es.eigenpairs(nudged, 8, start=cold.vectors)
    # Its probes in single precision count eight products a pass.
    assert warm.report.products < cold.report.products
    assert warm.report.passes < 0.5 * cold.report.passes
    np.testing.assert_allclose(warm.values, cold.values, atol=1e-5)


@pytest.mark.parametrize("start", [np.zeros(1500), np.ones((1500, 4)), np.eye(1500, 40)])
def test_useless_starts_do_no_harm(start):
    values = on_bulk([4, 3, 2])
    np.testing.assert_allclose(es.eigenpairs(planted(values)[0], 3, start=start).values, values[:3])


@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ({"max_products": 100}, "product_limit"),
        ({"time_limit": 0}, "time_limit"),
        ({"callback": lambda step: step.products > 30}, "stopped"),
    ],
)
def test_a_run_cut_short_warns_and_can_be_resumed(limit, status):
    A, values = grid(70, 2)
    with pytest.warns(es.ConvergenceWarning, match=status):
        partial = es.eigenpairs(A, 4, **limit)
    assert (partial.ok, partial.certificate.verdict) == (False, "unconverged")
    assert partial.report.products <= 100
    np.testing.assert_allclose(es.eigenpairs(A, 4, start=partial.vectors).values, values[:4])


def test_an_undecided_certificate_is_no_pass_and_keeps_its_bound():
    values = on_bulk([1.0001])
    A, Q = planted(values)
    certificate = es.certify(A, Q[:, [0]], max_products=60)
    assert (certificate.verdict, certificate.ok) == ("undecided", False)
    assert certificate.next_estimate <= values[1] <= certificate.next_bound < 2


def test_matvec_gets_only_plain_vectors_even_inside_a_sum():
    values = on_bulk([3, 2], 300)

    def matvec(x):
        assert x.shape == (300,)
        x *= values  # Changing the argument must be harmless.
        return x

    operator = LinearOperator((300, 300), matvec, dtype=float)
    np.testing.assert_allclose(es.eigenpairs(2 * operator, 2).values, [6, 4])


def test_input_is_neither_copied_nor_changed():
    A = hermitian(600)
    S = duplicated(A)
    arrays = (A, S.data, S.indices)
    before = [array.copy() for array in arrays]
    for array in arrays:
        array.flags.writeable = False
    tracemalloc.start()
    for matrix in (A, A.T, S):
        es.eigenpairs(matrix, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < A.nbytes / 10
    assert all(map(np.array_equal, arrays, before))


def test_threads_and_repeats_give_the_same_bits():
    A, _ = grid(80, 2)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: es.eigenpairs(A, 3).vectors, range(3)))
    assert all(np.array_equal(vectors, results[0]) for vectors in results)


def top_of_grid():
    return es.eigenpairs(grid(100, 2)[0], 1).values[0]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_solve():
    mine = top_of_grid()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(top_of_grid).get(120) == pytest.approx(mine)


def test_ctrl_c_from_another_thread_ends_a_long_solve(request):
    # A background job inherits SIGINT as ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    A, _ = grid(400_000, 1)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        es.eigenpairs(A, 4, time_limit=120)


def test_the_residual_of_a_large_value_does_not_hide_a_saddle():
    vectors = np.eye(5)[:, [0, 2]]
    vectors[4, 0] = 9e-9
    assert es.certify(np.diag([1e8, 2, 1.5, 1, 0]), vectors).verdict == "saddle"


def test_a_tie_below_the_rounding_floor_names_the_remedy():
    A = (1e8 + planted(np.linspace(1, 40, 300))[0].toarray()).astype(np.float32)
    top = es.eigenpairs(A, 3)
    assert top.resolved.tolist() == [True, False, False]
    assert "double precision" in top.certificate.message


def test_residuals_show_the_noise_of_weights_that_cancel():
    rng = np.random.default_rng(0)
    C, weights = np.linalg.qr(rng.standard_normal((900, 700)))[0], 0.5 ** np.arange(900)
    gram = es.weighted_gram(np.vstack([C, C]), np.r_[1e3 + weights, np.full(900, -1e3)])
    top = es.eigenpairs(gram, 3, certify=False)
    fresh = np.linalg.norm(gram @ top.vectors - top.vectors * top.values, axis=0)
    assert (top.residuals > fresh / 3).all()


def test_a_gram_operator_lets_go_of_its_matrix():
    A = np.eye(5)
    watch, gram = weakref.ref(A), es.weighted_gram(A)
    del A, gram
    assert watch() is None


@pytest.mark.parametrize("seed", range(6))
def test_copies_that_noise_splits_within_the_tolerance_are_a_tie(seed):
    values = np.r_[9.0, [4.0] * 8, np.zeros(500)]
    A, _ = planted(values)
    noisy = LinearOperator(A.shape, lambda x: A @ x.astype(np.float32), dtype=float)
    found = es.eigenpairs(noisy, 3, tol=1e-3, seed=seed)
    assert found.certificate.verdict == "tie"
    assert (abs(found.values - values[:3]) <= found.certificate.value_errors).all()
