"""Random measurements of known answers, drawn with NumPy and SciPy alone."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.signal import ShortTimeFFT

import eigenscape as es

from .case import Array

Rng = np.random.Generator


def distance(found: Array, truth: Array) -> float:
    """Relative, up to a common phase."""
    turn = np.vdot(found, truth)
    gap = found.ravel() * (turn / abs(turn)) - truth.ravel()
    return float(np.linalg.norm(gap) / np.linalg.norm(truth))


class Problem(NamedTuple):
    fit: Callable[..., es.Fit[Any]]
    """Takes the model's keywords."""
    factor: Array
    """F of M = FFᴴ."""
    right: Array | None = None
    """G, if M = FGᴴ."""

    def _pair(self, fit: es.Fit[Any]) -> tuple[Array, Array]:
        x = fit.solution
        found = np.outer(x, x.conj()) if isinstance(x, np.ndarray) else x.toarray()
        return found, self.factor @ (self.factor if self.right is None else self.right).conj().T

    def error(self, fit: es.Fit[Any]) -> float:
        """Relative, in the matrix M."""
        found, M = self._pair(fit)
        return float(np.linalg.norm(found - M) / np.linalg.norm(M))

    def error_where_fixed(self, fit: es.Fit[Any]) -> float:
        """The same, but for the lines that a completion names as loose."""
        found, M = self._pair(fit)
        if isinstance(fit.solution, es.Completion):
            rows, cols = fit.solution.loose_rows, fit.solution.loose_columns
            found[rows], found[:, cols] = M[rows], M[:, cols]
        return float(np.linalg.norm(found - M) / np.linalg.norm(M))

    def bounded_error(self, fit: es.Fit[Any]) -> float:
        """What `solution_bound` is about."""
        if isinstance(fit.solution, np.ndarray):
            return distance(fit.solution, self.factor)
        return self.error(fit)

    def sine(self, fit: es.Fit[Any]) -> float:
        """Of the warm start's largest angle to the truth."""
        assert fit.spectral is not None
        V, X = np.linalg.qr(self.factor)[0], fit.spectral.vectors
        return float(np.linalg.norm(X - V @ (V.conj().T @ X), 2))


def gaussian(rng: Rng, shape: tuple[int, ...], is_complex: bool = False) -> Array:
    draw = rng.standard_normal(shape)
    return (draw + 1j * rng.standard_normal(shape)) / np.sqrt(2) if is_complex else draw


def planted(rng: Rng, n: int, spectrum: tuple[float, ...], is_complex: bool = False) -> Array:
    basis: Array = np.linalg.qr(gaussian(rng, (n, len(spectrum)), is_complex))[0]
    return np.asarray(basis * np.sqrt(spectrum))


def unknowns(n: int, r: int) -> int:
    return n * r - r * (r - 1) // 2


def phase(rng: Rng, n: int, m: int, is_complex: bool = False, noise: float = 0) -> Problem:
    """`noise` is relative, on the amplitudes."""
    x, A = planted(rng, n, (1,), is_complex), gaussian(rng, (m, n), is_complex)
    y = (abs(A @ x[:, 0]) + noise * rng.standard_normal(m)) ** 2
    return Problem(lambda **options: es.phase_retrieval(A, y, **options), x)


def quadratic(rng: Rng, n: int, m: int, spectrum: tuple[float, ...], noise: float = 0) -> Problem:
    F, A = planted(rng, n, spectrum), gaussian(rng, (m, n))
    y = (np.linalg.norm(A @ F, axis=1) + noise * np.linalg.norm(F) * rng.standard_normal(m)) ** 2
    return Problem(lambda rank=F.shape[1], **o: es.quadratic_sensing(A, y, rank, **o), F)


def sensing(rng: Rng, n: int, m: int, spectrum: tuple[float, ...], noise: float = 0) -> Problem:
    F, A = planted(rng, n, spectrum), gaussian(rng, (m, n, n))
    y = np.tensordot(A, F @ F.T) + noise * np.linalg.norm(spectrum) * rng.standard_normal(m)
    return Problem(lambda rank=F.shape[1], **o: es.matrix_sensing(A, y, rank, **o), F)


def completion(
    rng: Rng, n: int, pairs: int, spectrum: tuple[float, ...], noise: float = 0
) -> Problem:
    F = planted(rng, n, spectrum)
    rows, cols = np.array(np.triu_indices(n))[:, rng.choice(n * (n + 1) // 2, pairs, replace=False)]
    values = (F[rows] * F[cols]).sum(axis=1)
    values += noise * np.linalg.norm(spectrum) / n * rng.standard_normal(pairs)
    seen = sp.coo_array((values, (rows, cols)), shape=(n, n))
    return Problem(lambda rank=F.shape[1], **o: es.matrix_completion(seen, rank, **o), F)


def _table(rng: Rng, F: Array, G: Array, is_seen: Array, noise: float) -> Problem:
    M = F @ G.T
    Y = M + noise * np.sqrt(np.mean(M**2)) * rng.standard_normal(M.shape)
    seen = np.where(is_seen, Y, np.nan)
    return Problem(lambda rank=F.shape[1], **o: es.matrix_completion(seen, rank, **o), F, G)


def table(
    rng: Rng, plenty: float, condition: float, noise: float = 0, spread: float = 0
) -> Problem:
    """80 × 80 of rank 3, with `plenty` entries an unknown and at least 3 in each line.

    The lines' rates of entries are log-normal, with this spread.
    """
    n, rank = 80, 3
    F, G = (planted(rng, n, tuple(np.geomspace(1, 1 / condition, rank))) for _ in range(2))
    count = round(plenty * rank * (2 * n - rank))
    rates = np.outer(*np.exp(spread * rng.standard_normal((2, n)))).ravel()
    chances = rates / rates.sum() if spread > 0 else None
    while True:
        is_seen = np.zeros((n, n), bool)
        is_seen.flat[rng.choice(n * n, count, replace=False, p=chances)] = True
        if spread > 0 or min(is_seen.sum(axis=0).min(), is_seen.sum(axis=1).min()) >= rank:
            return _table(rng, F, G, is_seen, noise)


def panel(rng: Rng, noise: float) -> Problem:
    """120 × 80 of rank 3, without a corner of 80 × 56."""
    is_seen = np.ones((120, 80), bool)
    is_seen[40:, 24:] = False
    return _table(rng, gaussian(rng, (120, 3)), gaussian(rng, (80, 3)), is_seen, noise)


def band(rng: Rng, width: int, noise: float) -> Problem:
    """60 × 60 of rank 2, seen only this far from the diagonal."""
    is_seen = abs(np.subtract.outer(np.arange(60), np.arange(60))) <= width
    return _table(rng, gaussian(rng, (60, 2)), gaussian(rng, (60, 2)), is_seen, noise)


def diffraction(rng: Rng, side: int, masks: int, photons: float) -> Problem:
    """Poisson counts of this mean."""
    x = np.sqrt(photons) * gaussian(rng, (side, side), True)
    D = 1j ** rng.integers(4, size=(masks, side, side))
    y = rng.poisson(abs(np.fft.fft2(D * x, norm="ortho")) ** 2)
    return Problem(
        lambda **o: es.phase_retrieval(es.coded_diffraction(D), y, **o), x.reshape(-1, 1)
    )


def spectrogram(rng: Rng, n: int, window: int, noise: float = 0) -> Problem:
    """Under Hann's window, at a hop of a quarter of it."""
    x, weights = gaussian(rng, (n, 1), True), np.hanning(window)
    transform = ShortTimeFFT(weights, window // 4, 1, fft_mode="twosided")
    a = abs(transform.stft(x[:, 0]))
    y = (a + noise * np.sqrt(np.mean(a**2)) * rng.standard_normal(a.shape)) ** 2
    return Problem(
        lambda **o: es.phase_retrieval(es.spectrogram(n, weights, window // 4), y, **o), x
    )
