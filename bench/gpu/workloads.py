"""The GPU's seeded workloads, made on the GPU, and the test that every answer must pass."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cupy as cp
import cupyx.scipy.sparse as sp
from cupyx.scipy.sparse.linalg import LinearOperator, eigsh


@dataclass(frozen=True)
class Workload:
    """The k largest eigenpairs of `matrix` or of matrixᵀ diag(weights) matrix, or the k largest
    singular triplets of a tall matrix without weights."""

    matrix: Any
    k: int
    weights: Any = None
    expected: Any = None
    """The values, ascending."""

    @property
    def size(self) -> int:
        return int(self.matrix.shape[1])

    @property
    def is_svd(self) -> bool:
        return self.weights is None and self.matrix.shape[0] != self.size

    @property
    def tolerance(self) -> float:
        """Of each residual, relative to the norm of the matrix."""
        return 1e-8 if self.matrix.dtype == cp.float64 else 1e-4

    def in_single_precision(self) -> "Workload":
        weights = None if self.weights is None else self.weights.astype(cp.float32)
        return replace(self, matrix=self.matrix.astype(cp.float32), weights=weights)

    def symmetric(self) -> Any:
        """The matrix, or its Gram operator. A sparse transpose is stored."""
        A, weights = self.matrix, self.weights
        if A.shape[0] == self.size:
            return A
        transpose = A.T.tocsr() if sp.issparse(A) else A.T

        def times(X: Any) -> Any:
            return transpose @ (A @ X if weights is None else (weights * (A @ X).T).T)

        return LinearOperator((self.size,) * 2, times, matmat=times, dtype=A.dtype)

    def with_reference(self) -> "Workload":
        if self.expected is not None:
            return self
        operator = self.symmetric()
        norm = float(eigsh(operator, 1, which="LA", ncv=12, maxiter=12)[0][0])
        values = eigsh(
            operator, self.k, which="LA", ncv=4 * self.k + 32, tol=1e-12 * norm, maxiter=3000
        )[0]
        return replace(self, expected=cp.sqrt(values) if self.is_svd else values)

    def fault(self, tolerance: float, values: Any, vectors: Any, left: Any = None) -> str | None:
        s, V = (cp.from_dlpack(X).astype(cp.float64) for X in (values, vectors))
        if self.is_svd:
            U = cp.from_dlpack(left).astype(cp.float64)
            residuals = cp.vstack([self.matrix @ V - U * s, self.matrix.T @ U - V * s])
        else:
            residuals = self.symmetric() @ V - V * s
        allowed = tolerance * self.expected[-1]
        if not (cp.linalg.norm(residuals, axis=0) <= allowed).all():
            return "residual too large"
        if not cp.abs(V.T @ V - cp.eye(self.k)).max() <= 100 * tolerance:
            return "not orthonormal"
        return None if (cp.abs(cp.sort(s) - self.expected) <= allowed).all() else "wrong set"


def _directions(rng: Any, n: int, k: int) -> Any:
    return cp.linalg.qr(rng.standard_normal((n, k)))[0]


def _shuffled(rng: Any, n: int) -> Any:
    return cp.argsort(rng.random(n))


def _drawn(rng: Any, weights: Any, count: int) -> Any:
    marks = cp.cumsum(weights)
    return cp.searchsorted(marks, marks[-1] * rng.random(count))


def _compressed(keys: Any, values: Any, shape: tuple[int, int]) -> Any:
    """CSR from the sorted places row · columns + column."""
    offsets = cp.searchsorted(keys, cp.arange(shape[0] + 1) * shape[1]).astype(cp.int32)
    return sp.csr_matrix((values, (keys % shape[1]).astype(cp.int32), offsets), shape=shape)


def spiked(n: int = 30_000, k: int = 16) -> Workload:
    """Spikes of strength 10 to 3 on Wigner noise that fills [−2, 2]."""
    rng = cp.random.default_rng(1)
    U = _directions(rng, n, k)
    A = (2 / n) ** 0.5 * rng.standard_normal((n, n)) + (U * cp.linspace(10, 3, k)) @ U.T
    return Workload(cp.ascontiguousarray((A + A.T) / 2), k)


def slow_decay(n: int = 30_000, k: int = 16) -> Workload:
    """Eigenvalues i^−0.25, reflected in a random subspace of dimension n/8."""
    rng = cp.random.default_rng(2)
    spectrum = cp.arange(1, n + 1) ** -0.25
    U = _directions(rng, n, n // 8)
    mirror = cp.eye(n) - 2 * U @ U.T
    A = (mirror * spectrum) @ mirror
    return Workload(cp.ascontiguousarray((A + A.T) / 2), k, expected=cp.sort(spectrum[:k]))


def communities(groups: int, n: int = 2_000_000, edges: int = 40_100_000) -> Workload:
    """The model of the CPU's graph, with 80 million entries."""
    rng = cp.random.default_rng(3)
    group_of = cp.sort(_drawn(rng, cp.arange(1, groups + 1) ** -0.5, n))
    marks = cp.append(cp.zeros(1), cp.minimum(rng.random(n) ** (-1 / 1.5), 300).cumsum())
    borders = marks[cp.searchsorted(group_of, cp.arange(groups + 1))]
    tails = _drawn(rng, cp.diff(marks), edges)
    home = group_of[tails]
    stays = rng.random(edges) >= (0.15 + 0.2 * rng.random(groups))[home]
    low, high = stays * borders[home], cp.where(stays, borders[home + 1], marks[-1])
    heads = cp.searchsorted(marks, low + (high - low) * rng.random(edges), side="right") - 1
    ends = _shuffled(rng, n)[cp.stack([tails, heads])[:, tails != heads]]
    keys = cp.unique(n * ends + ends[::-1])
    scaling = cp.maximum(cp.bincount(keys // n, minlength=n), 1) ** -0.5
    return Workload(_compressed(keys, scaling[keys // n] * scaling[keys % n], (n, n)), 16)


def documents(m: int = 500_000, n: int = 20_000, entries: int = 50_000_000) -> Workload:
    """Word counts. Words follow Zipf's law: half in the common order, and half in that of the
    document's topic, which is one of 100."""
    rng = cp.random.default_rng(4)
    draws = 127 * entries // 100
    orders = cp.stack([_shuffled(rng, n) for _ in range(101)])
    rows = rng.integers(0, m, draws)
    order = cp.where(rng.random(draws) < 0.5, 100, rng.integers(0, 100, m)[rows])
    words = orders[order, _drawn(rng, 1 / cp.arange(1, n + 1), draws)]
    keys, counts = cp.unique(rows * n + words, return_counts=True)
    return Workload(_compressed(keys, cp.log1p(counts.astype(cp.float64)), (m, n)), 50)


def sensing(m: int = 200_000, n: int = 10_000) -> Workload:
    """The spectral start of phase retrieval, with the intensities above 9 left out."""
    rng = cp.random.default_rng(5)
    A = rng.standard_normal((m, n))
    y = cp.square(A @ _directions(rng, n, 1)[:, 0])
    return Workload(A, 1, y * (y <= 9) / m)


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "spikes": spiked,
    "decay": slow_decay,
    "graph50": partial(communities, 50),
    "graph16": partial(communities, 16),
    "documents": documents,
    "gram": sensing,
}
