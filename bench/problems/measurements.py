"""Random measurements of known answers, drawn with NumPy alone."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

import eigenscape as es

from .case import Array

Rng = np.random.Generator


class Problem(NamedTuple):
    fit: Callable[..., es.Fit[Any]]
    """Takes the model's keywords."""
    factor: Array
    """F of M = FFᴴ."""

    def error(self, fit: es.Fit[Any]) -> float:
        """Relative, in the matrix M."""
        x = fit.solution
        found = np.outer(x, x.conj()) if isinstance(x, np.ndarray) else x.toarray()
        M = self.factor @ self.factor.conj().T
        return float(np.linalg.norm(found - M) / np.linalg.norm(M))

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
