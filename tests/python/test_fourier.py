"""The Fourier operators, against NumPy's and SciPy's transforms."""

import numpy as np
import pytest
from bench.problems.measurements import distance, gaussian
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import ShortTimeFFT

import eigenscape as es


@given(
    st.lists(st.sampled_from([1, 2, 3, 7, 8, 9, 13, 17, 20, 22, 32]), min_size=1, max_size=3),
    st.sampled_from([np.complex64, np.complex128]),
)
def test_coded_diffraction_is_numpys_transform(shape, dtype):
    rng = np.random.default_rng(0)
    masks, x, y = (gaussian(rng, (count, *shape), True).astype(dtype) for count in (3, 1, 3))
    A, axes = es.coded_diffraction(masks), range(1, len(shape) + 1)
    close = {"atol": 100 * np.finfo(dtype).eps, "rtol": 0}
    forth = np.fft.fftn(masks * x, axes=axes, norm="ortho")
    back = (masks.conj() * np.fft.ifftn(y, axes=axes, norm="ortho")).sum(axis=0)
    np.testing.assert_allclose(A @ x.ravel(), forth.ravel(), **close)
    np.testing.assert_allclose(A.H @ y.ravel(), back.ravel(), **close)


@given(st.integers(40, 90), st.integers(4, 19), st.integers(1, 4), st.integers(0, 5), st.booleans())
def test_a_spectrogram_is_scipys(length, size, hop, padding, is_tapered):
    rng = np.random.default_rng(0)
    window = np.hanning(size) if is_tapered else 1 + rng.random(size)
    x, A = gaussian(rng, (length,), True), es.spectrogram(length, window, hop, size + padding)
    expected = ShortTimeFFT(window, hop, 1, fft_mode="twosided", mfft=size + padding).stft(x)
    assert A.grid == expected.shape
    np.testing.assert_allclose(A @ x, expected.ravel(), atol=1e-12)
    y = gaussian(rng, (A.shape[0],), True)
    assert np.vdot(y, A @ x) == pytest.approx(np.vdot(A.H @ y, x))
    half = ShortTimeFFT(window, hop, 1, mfft=size + padding).spectrogram(x.real)
    np.testing.assert_allclose(A.both_sides(half).ravel(), abs(A @ x.real) ** 2, atol=1e-10)


@pytest.mark.parametrize("zeros", range(0, 30, 3))
def test_a_padded_window_has_scipys_frames(zeros):
    window, x = np.pad(np.hamming(8), (0, zeros)), np.arange(50.0)
    expected = ShortTimeFFT(window, 2, 1, fft_mode="twosided").stft(x)
    np.testing.assert_allclose(es.spectrogram(50, window, 2) @ x, expected.ravel(), atol=1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_a_signal_is_recovered_from_its_spectrogram(seed):
    x = gaussian(np.random.default_rng(seed), (150,), True)
    A = es.spectrogram(150, np.hanning(16), 4)
    fit = es.phase_retrieval(A, abs(A @ x) ** 2)
    assert fit.report.recovered
    assert distance(fit.solution, x) < 1e-5


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((0, np.ones(4), 1), "0 samples"),
        ((9, np.zeros(4), 1), "window is empty, zero"),
        ((9, np.ones((2, 2)), 1), "one list"),
        ((9, np.ones(4), 5), "from 1 to 4"),
        ((9, np.ones(4), 1, 3), "at least 4"),
        ((10**14, np.ones(4), 1), "memory"),
    ],
)
def test_bad_frames_are_refused(arguments, words):
    with pytest.raises(ValueError, match=words):
        es.spectrogram(*arguments)
