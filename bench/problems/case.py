"""One benchmark problem, its files, and the test that every solver's answer must pass."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, eigsh

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class Case:
    """The k largest eigenpairs of `matrix`, or of matrixᵀ diag(weights) matrix.

    A tall matrix without weights asks for singular triplets, which are checked as eigenpairs of its
    Gram matrix. A stack of matrices asks for the pairs of each.
    """

    matrix: Any
    k: int
    weights: Array | None = None
    expected: Array | None = None

    @property
    def size(self) -> int:
        return int(self.matrix.shape[-1])

    @property
    def is_sparse(self) -> bool:
        return bool(sp.issparse(self.matrix))

    @property
    def is_svd(self) -> bool:
        return self.weights is None and self.matrix.shape[-2] != self.size

    @property
    def is_batch(self) -> bool:
        return bool(self.matrix.ndim == 3)

    @property
    def is_gram(self) -> bool:
        return self.is_svd or self.weights is not None

    @property
    def is_complex(self) -> bool:
        return bool(self.matrix.dtype.kind == "c")

    @property
    def tolerance(self) -> float:
        """Of each residual, relative to its value."""
        return 1e-4 if self.matrix.dtype == np.float32 else 1e-8

    def times(self, X: Array) -> Any:
        image = self.matrix @ X
        if not self.is_gram:
            return image
        if self.weights is not None:
            image = (self.weights * image.T).T
        return (self.matrix.T @ image.conj()).conj()

    def formed(self) -> "Case":
        """The Gram matrix as a dense one, by a symmetric rank-k update."""
        scaled = self.matrix
        if self.weights is not None:
            scaled = scaled * np.sqrt(self.weights)[:, np.newaxis]
        return replace(self, matrix=scaled.conj().T @ scaled, weights=None)

    def fault(self, values: Array, vectors: Array) -> str | None:
        assert self.expected is not None
        if values.shape != self.expected.shape:
            return "not converged"
        vectors = vectors.astype(np.result_type(vectors, float))
        residuals = np.linalg.norm(self.times(vectors) - vectors * values[..., None, :], axis=-2)
        if not (residuals <= self.tolerance * np.abs(values)).all():
            return "residual too large"
        if (
            np.abs(vectors.conj().swapaxes(-1, -2) @ vectors - np.eye(self.k)).max()
            > 100 * self.tolerance
        ):
            return "not orthonormal"
        errors = np.abs(np.sort(values)[..., ::-1] - self.expected)
        return "wrong set" if (errors > 2 * self.tolerance * np.abs(self.expected)).any() else None

    def with_reference(self) -> "Case":
        if self.expected is not None:
            return self
        if self.is_batch:
            return replace(self, expected=np.linalg.eigvalsh(self.matrix)[:, ::-1][:, : self.k])
        if self.is_sparse and (self.is_svd or self.size > 3000):
            return replace(self, expected=self._values_by_deflation())
        dense = self.formed().matrix if self.is_gram else self.matrix
        values = scipy.linalg.eigvalsh(dense.toarray() if self.is_sparse else dense)
        return replace(self, expected=values[::-1][: self.k])

    def _values_by_deflation(self) -> Array:
        """ARPACK at full accuracy, rerun with all it has found moved down until nothing is new."""
        rng = np.random.default_rng(0)
        values, vectors = np.empty(0), np.empty((self.size, 0))
        while True:
            drops = values - values.min(initial=0) + np.abs(values).max(initial=0)

            def deflated(x: Array, V: Array = vectors, drops: Array = drops) -> Any:
                return self.times(x) - V @ (drops * (V.conj().T @ x))

            operator = LinearOperator((self.size,) * 2, deflated, dtype=self.matrix.dtype)
            start = rng.standard_normal(self.size)
            new, found = eigsh(
                operator, self.k, which="LA", v0=start, ncv=2 * self.k + 60, tol=1e-12
            )
            best = np.sort(values)[::-1][: self.k]
            if len(best) and new.max() <= best[-1] + 1e-11 * abs(best[-1]):
                return best
            values, vectors = np.append(values, new), np.hstack([vectors, found])

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"k": self.k, "expected": self.expected}
        if self.is_sparse:
            A = self.matrix
            arrays |= {"data": A.data, "indices": A.indices, "indptr": A.indptr, "shape": A.shape}
        else:
            arrays["matrix"] = self.matrix
        if self.weights is not None:
            arrays["weights"] = self.weights
        np.savez(path, **arrays)

    @staticmethod
    def load(path: Path) -> "Case":
        with np.load(path) as saved:
            if "matrix" in saved:
                matrix = saved["matrix"]
            else:
                arrays = (saved["data"], saved["indices"], saved["indptr"])
                matrix = sp.csr_array(arrays, tuple(saved["shape"]))
            return Case(matrix, int(saved["k"]), saved.get("weights"), saved["expected"])


def compact(matrix: Any) -> Any:
    """CSR with sorted 32-bit indices, which is every solver's best case."""
    A = sp.csr_array(matrix)
    A.sum_duplicates()
    A.indices, A.indptr = A.indices.astype(np.int32), A.indptr.astype(np.int32)
    return A
