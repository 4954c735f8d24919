"""Matrices whose spectra are known."""

import _thread

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator


def planted(values, seed=0, dtype=np.float64):
    """A sparse matrix with these eigenvalues, and its eigenvectors: layers of plane rotations."""
    rng = np.random.default_rng(seed)
    n = len(values)
    Q = sp.eye_array(n, format="csr")
    for _ in range(2):
        order = rng.permutation(n)
        i, j, idle = order[: n // 2], order[n // 2 : n // 2 * 2], order[n // 2 * 2 :]
        angle = rng.uniform(0.3, 1.2, n // 2)
        phase = np.exp(1j * rng.uniform(0, 6, n // 2)) if np.dtype(dtype).kind == "c" else 1
        c, s = np.cos(angle), np.sin(angle) * phase
        entries = np.r_[c, c, s, -np.conj(s), np.ones(len(idle))]
        Q = sp.csr_array((entries, (np.r_[i, j, i, j, idle], np.r_[i, j, j, i, idle]))) @ Q
    A = Q @ sp.diags_array(np.asarray(values, float)) @ Q.conj().T
    return sp.csr_array((A + A.conj().T) / 2).astype(dtype), Q.tocsc()


def on_bulk(top, n=1500):
    return np.r_[top, np.linspace(1, -1, n - len(top))]


def grid(side, dimensions):
    """The Dirichlet Laplacian and its eigenvalues, descending."""
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    modes = 2 - 2 * np.cos(np.pi * np.arange(1, side + 1) / (side + 1))
    A = line
    for _ in range(dimensions - 1):
        A = sp.kronsum(A, line)
    return sp.csr_array(A), np.sort(sum(np.ix_(*[modes] * dimensions)), axis=None)[::-1]


def most_wanted(values, k, which):
    rank = {"largest": values, "smallest": -values, "magnitude": np.abs(values)}[which]
    return values[np.argsort(-rank, kind="stable")[:k]]


def dense(A):
    entries = A.toarray() if sp.issparse(A) else A
    return entries.astype(np.result_type(entries.dtype, float))


def matrix_free(A):
    """An operator that insists on the vectors of shape (n,) that SciPy passes."""

    def product(B):
        def multiply(x):
            assert x.ndim == 1
            return B @ x

        return multiply

    return LinearOperator(A.shape, product(A), product(A.conj().T), dtype=A.dtype)


class Counted(LinearOperator):
    def __init__(self, A, interrupt_at=None):
        super().__init__(float, A.shape)
        self.A, self.count, self.interrupt_at = A, 0, interrupt_at

    def _matvec(self, x):
        self.count += 1
        if self.count == self.interrupt_at:
            _thread.interrupt_main()
        return self.A @ x


def random_graph(n, seed=0, degree=6):
    """Weighted, and connected through a ring."""
    rng = np.random.default_rng(seed)
    chords = sp.random_array((n, n), density=degree / 2 / n, rng=rng)
    half = sp.triu(chords, 1) + sp.eye_array(n, k=1) + sp.eye_array(n, k=n - 1)
    return sp.csr_array(half + half.T)


def laplacian(W):
    return sp.csr_array(sp.diags_array(W.sum(axis=1)) - W)


def rod(n):
    """Stiffness and mass of linear elements, and their eigenvalues in closed form, ascending."""
    K = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n), format="csr")
    angles = np.pi * np.arange(1, n + 1) / (n + 1)
    M = sp.csr_array(sp.eye_array(n) - K / 6)
    return K, M, 12 * np.sin(angles / 2) ** 2 / (2 + np.cos(angles))


def with_singular_values(values, rows, seed=0, dtype=np.float64):
    rng = np.random.default_rng(seed)
    unit = 1j if np.dtype(dtype).kind == "c" else 0

    def frame(n):
        draws = rng.standard_normal((2, n, len(values)))
        return np.linalg.qr(draws[0] + unit * draws[1])[0]

    return ((frame(rows) * values) @ frame(len(values)).conj().T).astype(dtype)
