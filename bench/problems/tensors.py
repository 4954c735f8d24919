"""Tensors whose components are known."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy.optimize import linear_sum_assignment

import eigenscape as es

from .case import Array


def collinear(rng: np.random.Generator, shape: Sequence[int], rank: int, c: float) -> list[Array]:
    """Factors in which all columns have unit length, and all pairs the cosine c."""
    mixing = np.linalg.cholesky(c + (1 - c) * np.eye(rank)).T
    return [np.linalg.qr(rng.standard_normal((n, rank)))[0] @ mixing for n in shape]


def whole(factors: Sequence[Array]) -> Array:
    rows = reduce(lambda rows, A: rows[..., np.newaxis, :] * A, factors[:-1])
    return np.asarray(rows @ factors[-1].T)


def with_noise(rng: np.random.Generator, X: Array, share: float) -> Array:
    """Relative to the root of the mean square."""
    return np.asarray(X + rng.normal(0, share * np.linalg.norm(X) / X.size**0.5, X.shape))


def scattered_entries(
    rng: np.random.Generator, factors: Sequence[Array], count: int
) -> es.TensorEntries:
    shape = [len(A) for A in factors]
    places = rng.integers(shape, size=(count, len(shape)))
    terms = np.prod([A[i] for A, i in zip(factors, places.T, strict=True)], axis=0)
    return es.TensorEntries(places, terms.sum(axis=1), shape)


def sines_to(factors: Sequence[Array], truth: Sequence[Array]) -> Array:
    """Axes × rank: of each column's angle to that of its true component."""
    found, true = ([A / np.linalg.norm(A, axis=0) for A in each] for each in (factors, truth))
    cosines = np.array([abs(A.T @ B) for A, B in zip(found, true, strict=True)])
    rows, columns = linear_sum_assignment(cosines.prod(axis=0), maximize=True)
    return np.asarray(np.sqrt(np.maximum(0, 1 - cosines[:, rows, columns] ** 2)))


def worst_sine(factors: Sequence[Array], truth: Sequence[Array]) -> float:
    return float(sines_to(factors, truth).max())
