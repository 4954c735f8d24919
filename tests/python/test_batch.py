import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matrices import most_wanted

import eigenscape as es


def random_stack(count, n, dtype=np.float64, seed=0):
    draws = np.random.default_rng(seed).standard_normal((2, count, n, n))
    A = draws[0] + 1j * draws[1] if np.dtype(dtype).kind == "c" else draws[0]
    return (A + A.conj().swapaxes(1, 2)).astype(dtype)


@given(
    st.sampled_from([1, 5, 23, 64]),
    st.integers(1, 5),
    st.sampled_from(["largest", "smallest", "magnitude"]),
    st.sampled_from([np.float32, np.float64, np.complex64, np.complex128]),
    st.booleans(),
    st.booleans(),
)
def test_every_matrix_matches_lapack(n, k, which, dtype, certify, is_transposed):
    k = min(k, n)
    stack = random_stack(7, n, dtype, k)
    stack = stack.swapaxes(1, 2) if is_transposed else stack
    result = es.eigenpairs(stack, k, which, certify=certify)

    spectra = np.linalg.eigvalsh(stack.astype(complex))
    expected = np.array([most_wanted(spectrum, k, which) for spectrum in spectra])
    tol = 1e-4 if result.values.dtype == np.float32 else 1e-8
    V, norm = result.vectors, abs(spectra).max()
    assert result.ok
    assert V.shape == (7, n, k)
    np.testing.assert_allclose(result.values, expected, atol=tol * norm / 10)
    assert np.linalg.norm(stack @ V - V * result.values[:, None], axis=1).max() <= tol * norm
    assert abs(V.conj().swapaxes(1, 2) @ V - np.eye(k)).max() < tol / 100
    assert (np.take_along_axis(V, abs(V).argmax(axis=1)[:, None], 1).real > 0).all()
    if certify:
        assert (abs(result.values - expected) <= result.certificate.value_errors).all()


def test_the_certificate_finds_a_copy_that_one_vector_misses():
    Q = np.linalg.qr(np.random.default_rng(0).standard_normal((80, 80)))[0]
    tops = ([5, 4, 3], [5, 5, 3], [5, 4, 4], [0, 0, 0])
    stack = [(Q * np.r_[top, np.linspace(-1, 0, 77) * top[0]]) @ Q.T for top in tops]
    result = es.eigenpairs(stack, 2)
    np.testing.assert_allclose(result.values, [top[:2] for top in tops], atol=1e-12)
    assert result.certificate.verdicts == ("optimal", "optimal", "tie", "tie")
    assert result.certificate.verdict == "tie"
    assert 3 <= result.certificate.next_bound[0] < 4


def test_a_matrix_gives_the_same_bits_in_any_company():
    stack = random_stack(50, 40)
    together, alone = es.eigenpairs(stack, 2), es.eigenpairs(stack[37:38], 2)
    np.testing.assert_array_equal(together.vectors[37], alone.vectors[0])


@pytest.mark.parametrize(("entry", "words"), [(np.nan, r"A\[2, 3\].*NaN"), (9, "not symmetric")])
def test_the_faulty_matrix_is_named(entry, words):
    stack = random_stack(40, 30)
    stack[33, 2, 3] = entry
    with pytest.raises(ValueError, match=f"matrix 33 .*{words}"):
        es.eigenpairs(stack, 2)


@pytest.mark.parametrize(
    ("stack", "options", "words"),
    [
        (np.ones((0, 3, 3)), {}, "at least one matrix"),
        (np.ones((2, 3, 4)), {}, "not square"),
        ([np.eye(2), np.eye(3)], {}, "differ in shape"),
        (np.ones((2, 3, 3)), {"mass": np.eye(3)}, "takes no mass"),
        (np.ones((2, 3, 3)), {"callback": print}, "callback"),
    ],
)
def test_bad_batches_are_refused(stack, options, words):
    with pytest.raises(ValueError, match=words):
        es.eigenpairs(stack, 1, **options)


@pytest.mark.parametrize("apart", [0, 1e-12, 1e-10])
def test_bounds_hold_for_values_that_nearly_coincide(apart):
    rng = np.random.default_rng(0)
    Q = np.linalg.qr(rng.standard_normal((400, 64, 64)))[0]
    half = rng.standard_normal((400, 1, 32))
    A = (Q * np.concatenate([half, half + apart], axis=2)) @ Q.swapaxes(1, 2)
    A = (A + A.swapaxes(1, 2)) / 2
    result = es.eigenpairs(A, 2, "smallest")
    errors = abs(result.values - np.linalg.eigvalsh(A)[:, :2])
    assert (errors <= result.certificate.value_errors).all()


@pytest.mark.parametrize("place", [(0, 1), (5, 2), (3, 30), (30, 3), (41, 42)])
def test_one_asymmetric_entry_is_found_anywhere(place):
    A = random_stack(3, 43)
    A[1][place] += 1e-6
    with pytest.raises(ValueError, match="matrix 1"):
        es.eigenpairs(A, 2)


def planted_stack(count, spectrum, dtype):
    Q = np.linalg.qr(
        random_stack(count, len(spectrum), np.result_type(dtype, np.float64)),
    )[0]
    A = (Q * spectrum) @ Q.conj().swapaxes(1, 2)
    return ((A + A.conj().swapaxes(1, 2)) / 2).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
@pytest.mark.parametrize("which", ["largest", "smallest", "magnitude"])
@pytest.mark.parametrize("top", [[5, 5, 4.9], [9, 9, 9, 8], [2, 1.3, 1.3, 1.2], [1.1, 1.1, 1.05]])
def test_an_uncertified_batch_keeps_every_copy(dtype, which, top):
    spectrum = np.r_[top, np.linspace(-1, 1, 60)] * (1 if which == "largest" else -1)
    k = len(top) - 1
    result = es.eigenpairs(planted_stack(40, spectrum, dtype), k, which, certify=False)
    assert result.ok
    assert abs(result.values - spectrum[:k]).max() < 1000 * np.finfo(dtype).eps


@pytest.mark.parametrize("certify", [False, True])
@pytest.mark.parametrize(("dtype", "dominant"), [(np.float32, 3e2), (np.float64, 1e7)])
def test_a_value_far_below_the_norm_meets_its_own_tolerance(certify, dtype, dominant):
    stack = random_stack(20, 60, dtype) / 20
    stack[:, 0, 0] = dominant
    result = es.eigenpairs(stack, 3, certify=certify, tol=1e-4 if dtype == np.float32 else 1e-8)
    V = result.vectors.astype(np.longdouble)
    residuals = np.linalg.norm(stack @ V - V * result.values[:, None], axis=1)
    assert (residuals <= (1e-4 if dtype == np.float32 else 1e-8) * result.values).all()
