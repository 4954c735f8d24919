import numpy as np
import pytest
import scipy.sparse as sp
from matrices import grid
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import eigenscape as es

A = grid(20, 2)[0]


def changed(i, j, value, dtype=float):
    dense = A.toarray().astype(dtype)
    dense[i, j] = value
    return dense


@pytest.mark.parametrize("storage", [np.array, np.asfortranarray, sp.csr_array, sp.csc_array])
@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        (changed(3, 17, 0.5), r"not symmetric: .*A\[3, 17\] = 0.5"),
        (changed(17, 3, 1e-8), r"not symmetric: .*A\[17, 3\] = 1e-08"),
        (changed(9, 9, 4 + 1j, complex), r"not Hermitian: A\[9, 9\] = 4\+1i is not real"),
        (changed(3, 17, np.nan), r"A\[3, 17\] .* NaN"),
        (changed(17, 3, np.inf), r"A\[17, 3\] .* infinite"),
        (np.ones((3, 4)), "3 x 4, not square"),
        (np.ones((0, 0)), "at least one row"),
    ],
)
def test_a_bad_matrix_is_refused_by_cause_and_place(matrix, words, storage):
    with pytest.raises(ValueError, match=words):
        es.eigenpairs(storage(matrix), 2)


def test_asymmetry_from_rounding_passes():
    rng = np.random.default_rng(0)
    Q = np.linalg.qr(rng.standard_normal((300, 300)))[0]
    B = (Q * np.arange(300)) @ Q.T
    assert not np.array_equal(B, B.T)
    np.testing.assert_allclose(es.eigenpairs(B, 2).values, [299, 298])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"k": 0}, "choose k from 1 to 400"),
        ({"k": 401}, "choose k from 1 to 400"),
        ({"k": 2.5}, "whole number"),
        ({"which": "LM"}, "largest, smallest, magnitude"),
        ({"method": "qr"}, "auto, lanczos, lobpcg"),
        ({"tol": -1}, "tol is -1"),
        ({"tol": np.nan}, "tol is nan"),
        ({"seed": -1}, "seed is -1"),
        ({"max_products": 0}, "max_products is 0"),
        ({"time_limit": -1}, "time_limit is -1"),
        ({"failure_probability": 0}, "failure_probability is 0"),
        ({"start": np.ones(7)}, "of length 400"),
        ({"start": np.full(400, np.nan)}, r"start\[0, 0\]"),
        ({"start": np.full(400, 1j)}, "start is complex"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(ValueError, match=words):
        es.eigenpairs(A, **{"k": 2, **options})


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        (np.ones(4), "2-D array"),
        ([["a", "b"], ["b", "a"]], "Convert them to numbers"),
        (np.ma.masked_equal(np.eye(2), 0), "masked"),
        (lambda x: x, "LinearOperator"),
        (aslinearoperator(changed(3, 17, 0.5)), "operator is not symmetric"),
    ],
)
def test_what_is_no_hermitian_matrix_is_refused(matrix, words):
    with pytest.raises(ValueError, match=words):
        es.eigenpairs(matrix, 1)


def test_broken_csr_arrays_are_refused():
    broken = A.copy()
    broken.indices[5] = 400
    with pytest.raises(ValueError, match="row 1 has the index 400"):
        es.eigenpairs(broken, 2)


def test_dependent_vectors_are_not_judged():
    with pytest.raises(ValueError, match=r"vector 1 .* depends"):
        es.certify(A, np.ones((400, 2)))


def test_a_job_beyond_memory_is_refused():
    with pytest.raises(ValueError, match="GB of memory"):
        es.eigenpairs(sp.eye_array(2_000_000, format="csr"), 1_900_000)


def failing_midway(failure):
    calls = iter(range(10**9))
    return LinearOperator(A.shape, lambda x: A @ x if next(calls) < 20 else failure(x), dtype=float)


def test_nan_from_a_callback_midway_is_refused():
    with pytest.raises(ValueError, match="returned NaN"):
        es.eigenpairs(failing_midway(lambda x: x * np.nan), 2)


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt()])
def test_a_callbacks_exception_arrives_intact(error):
    def fail(_):
        raise error

    for matrix, options in ((failing_midway(fail), {}), (A, {"callback": fail})):
        with pytest.raises(type(error)) as caught:
            es.eigenpairs(matrix, 2, **options)
        assert caught.value is error


def test_noisy_products_end_with_a_warning():
    rng = np.random.default_rng(0)
    noisy = failing_midway(lambda x: A @ x + 1e-6 * rng.standard_normal(400))
    with pytest.warns(es.ConvergenceWarning, match="stagnated"):
        assert not es.eigenpairs(noisy, 2).ok


@pytest.mark.parametrize("entry", [np.float32(3e36), np.float64(2e306)])
def test_an_eigenvalue_that_overflows_is_refused(entry):
    with pytest.raises(ValueError, match="overflow"):
        es.eigenpairs(np.full((200, 200), entry), 1)


def test_a_file_name_or_a_whole_result_names_what_to_pass():
    with pytest.raises(ValueError, match=r"eigenscape\.read"):
        es.eigenpairs("a.mtx", 2)
    with pytest.raises(ValueError, match=r"\.vectors"):
        es.certify(np.eye(3), es.eigenpairs(np.eye(3), 1))
