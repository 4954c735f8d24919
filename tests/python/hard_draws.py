"""Seeded problems on which rounding is at its worst, with their spectra in extended precision.

One-sided Jacobi (LAPACK's gejsv) finds the vectors of a graded matrix to their own size, and a
Rayleigh quotient in long double then has the square of their error.
"""

from dataclasses import dataclass, field

import numpy as np
import scipy.linalg as la
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator

TYPES = (np.float64, np.float32, np.complex128, np.complex64)
LONG = np.longdouble


@dataclass
class Draw:
    kind: str
    A: object
    k: int
    truth: np.ndarray
    """The k wanted values, most wanted first, and the next."""
    is_svd: bool = False
    options: dict = field(default_factory=dict)


def as_real(A):
    """In long double. A complex matrix becomes one of twice the size, with each value twice."""
    A = A.toarray() if sp.issparse(A) else A
    if np.iscomplexobj(A):
        A = np.block([[A.real, -A.imag], [A.imag, A.real]])
    return A.astype(LONG)


def jacobi_vectors(A):
    _, U, V, _, _, info = la.lapack.dgejsv(A.astype(float), joba=2, jobr=0, jobp=0)
    assert info == 0
    return U.astype(LONG), V.astype(LONG)


def dots(X, Y):
    return np.ascontiguousarray((X * Y).T).sum(axis=1)


def chosen(n, count, which, step):
    places = np.arange(n)[::step]
    return (places if which == "largest" else places[::-1])[:count]


def singular_values(A, count, which, step):
    A = A if A.shape[0] >= A.shape[1] else A.T
    U, V = (X[:, chosen(A.shape[1], count, which, step)] for X in jacobi_vectors(A))
    return abs(dots(U, A @ V)) / np.sqrt(dots(U, U) * dots(V, V))


def definite_values(A, count, which, step):
    V = jacobi_vectors(la.cholesky(A.astype(float)))[1][:, chosen(len(A), count, which, step)]
    return dots(V, A @ V) / dots(V, V)


def reflected(A, side):
    """After the reflection that takes the vector of ones to the first axis."""
    A = A if side == 0 else A.T
    w = np.ones(len(A), LONG)
    w[0] += np.sqrt(LONG(len(A)))
    A = A - np.outer(2 * w / (w @ w), w @ A)
    return A if side == 0 else A.T


def with_baseline_on_an_axis(A, baseline):
    """An equivalent graded matrix. Taking the baseline from the stored entries is exact."""
    rest = reflected(reflected(A.astype(np.result_type(A, LONG)) - LONG(baseline), 0), 1)
    rest[0, 0] += LONG(baseline) * np.sqrt(LONG(A.size))
    return rest


class Drawer:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.dtype = np.dtype(TYPES[seed % 4])
        self.step = 2 if self.dtype.kind == "c" else 1
        self.digits = np.finfo(self.dtype).precision

    def size(self):
        return int(self.rng.choice([self.rng.integers(12, 100), self.rng.integers(101, 170)]))

    def k(self):
        return int(self.rng.integers(1, 9))

    def normal(self, *shape):
        X = self.rng.standard_normal(shape)
        return X + 1j * self.rng.standard_normal(shape) if self.step == 2 else X

    def phases(self, count):
        return self.rng.choice([1, -1, 1j, -1j][: 2 * self.step], count)

    def units(self, n, decades):
        """A few that dominate, or a steady fall."""
        top = self.rng.uniform(1, decades)
        if self.rng.random() < 0.3:
            return self.rng.permutation(np.geomspace(10**top, 1, n))
        units = np.geomspace(3, 1, n)
        few = self.rng.integers(1, 4)
        units[:few] = 10 ** (top * self.rng.uniform([0.999, 0.3, 0.3][:few], 1))
        return self.rng.permutation(units)

    def covariance(self, n):
        X = self.normal(3 * n, n)
        return X.conj().T @ X / (3 * n)

    def hermitian(self, A):
        A = A.astype(self.dtype)
        return (A + A.conj().T) / 2

    def presented(self, A):
        form = self.rng.choice(["stored", "sparse", "operator"], p=[0.5, 0.2, 0.3])
        if form == "operator":
            AH = A.conj().T
            return LinearOperator(A.shape, lambda x: A @ x, lambda y: AH @ y, dtype=A.dtype)
        return sp.csr_array(A) if form == "sparse" else A

    def eigenproblem(self, kind, A, graded, which):
        """The definite matrix, or its negative."""
        k, sign = self.k(), self.rng.choice([1, 1, -1])
        truth = sign * definite_values(as_real(graded), k + 1, which, self.step)
        if sign < 0:
            A, which = -A, "largest" if which == "smallest" else "smallest"
        return Draw(kind, self.presented(A), k, truth, options={"which": which})

    def svd_problem(self, kind, A, graded):
        k = min(self.k(), min(A.shape) - 2)
        which = "smallest" if self.rng.random() < 0.15 else "largest"
        truth = singular_values(as_real(graded), k + 1, which, self.step)
        return Draw(kind, self.presented(A), k, truth, True, {"which": which})

    def hubs(self):
        """Stars, of which some are equal. Each has the eigenvalues ±‖its weights‖."""
        leaves = int(10 ** self.rng.uniform(3, 5.3))
        stars, values = [], []
        for weight in self.rng.choice([1, 0.7, 0.7, 0.3], self.rng.integers(1, 4)):
            row = (weight * self.phases(leaves) ** self.rng.integers(2)).astype(self.dtype)
            half = sp.coo_array(
                (row, (0 * np.arange(leaves), 1 + np.arange(leaves))), [leaves + 1] * 2
            )
            stars.append(half + half.conj().T)
            values.append(LONG(abs(row[0])) * np.sqrt(LONG(leaves)))
        A = sp.block_diag(stars, self.rng.choice(["csr", "csc"]))
        is_svd = bool(self.rng.integers(2))
        truth = np.r_[np.sort(np.repeat(values, 1 + is_svd))[::-1], 0]
        k = int(self.rng.integers(1, len(truth)))
        return Draw("hubs", A, k, truth[: k + 1], is_svd, {"which": "largest"})

    def long_rows(self):
        m, n = int(10 ** self.rng.uniform(3.5, 4.7)), int(self.rng.integers(4, 9))
        A = (0.7 + 10 ** self.rng.uniform(-2, 0) * self.normal(m, n)).astype(self.dtype)
        A = A if self.rng.integers(2) else np.ascontiguousarray(A.T)
        k = int(self.rng.integers(1, 3))
        truth = singular_values(as_real(A), k + 1, "largest", self.step)
        stored = sp.csr_array(A) if self.rng.integers(2) else A
        return Draw("long_rows", stored, k, truth, True, {"which": "largest"})

    def graded_rectangle(self):
        m, n = self.size() + self.size(), self.size()
        A = self.normal(m, n)
        units = self.units(*self.rng.choice([[m], [n]]), 1.4 * self.digits)
        A = (A * (units[:, None] if len(units) == m else units)).astype(self.dtype)
        return self.svd_problem("graded_rectangle", A, A)

    def rectangle_on_a_baseline(self):
        baseline = self.dtype.type(10 ** self.rng.uniform(0, self.digits - 1)).real
        A = (baseline + self.normal(self.size() + self.size(), self.size())).astype(self.dtype)
        return self.svd_problem("rectangle_on_a_baseline", A, with_baseline_on_an_axis(A, baseline))

    def graded_covariance(self):
        units = self.units(self.size(), 1.2 * self.digits)
        A = self.hermitian(units[:, None] * self.covariance(len(units)) * units)
        return self.eigenproblem(
            "graded_covariance", A, A, self.rng.choice(["largest"] * 3 + ["smallest"])
        )

    def covariance_on_a_baseline(self):
        baseline = self.dtype.type(10 ** self.rng.uniform(0, self.digits - 2)).real
        A = self.hermitian(baseline + self.covariance(self.size()))
        graded = with_baseline_on_an_axis(A, baseline)
        return self.eigenproblem("covariance_on_a_baseline", A, graded, "largest")

    def chain(self, n):
        springs = self.rng.uniform(0.5, 2, n + 1)
        links = -springs[1:-1] * self.phases(n - 1)
        return sp.diags_array([links, springs[:-1] + springs[1:], links.conj()], offsets=[-1, 0, 1])

    def penalties(self):
        n = self.size()
        penalty = np.zeros(n)
        penalty[self.rng.choice(n, self.rng.integers(1, min(n // 4, 12)))] = 10 ** self.rng.uniform(
            4, 16
        )
        A = self.hermitian((self.chain(n) + sp.diags_array(penalty)).tocsr())
        return self.eigenproblem("penalties", A, A, "smallest")

    def singular_mass(self):
        """Lumped with unknowns left out, or of two-node elements with one point each."""
        n = self.size() + 12
        K = self.chain(n).tocsr()
        if self.rng.integers(2):
            has_mass = self.rng.permutation(n) < n * self.rng.uniform(0.45, 0.95)
            M = sp.diags_array(has_mass * self.rng.uniform(0.5, 2, n))
            scales = sp.diags_array(np.where(has_mass, 1, 10 ** self.rng.uniform(-10, 0)))
            K = scales @ K @ scales
        else:
            F = sp.diags_array([1.0, 1.0], offsets=[0, -1], shape=(n, n - 1)).tocsc()
            F = F[:, self.rng.permutation(n - 1)[: int(n * self.rng.uniform(0.5, 0.95))]]
            M = F @ sp.diags_array(self.rng.integers(1, 9, F.shape[1]) / 4) @ F.T
        K, M, k = self.hermitian(K.tocsr()), self.hermitian(M.tocsr()), self.k()
        long_K, long_M = as_real(K), as_real(M)
        X = la.eigh(long_M.astype(float), long_K.astype(float))[1]
        X = X[:, :: -self.step][:, : k + 1].astype(LONG)
        truth = dots(X, long_K @ X) / dots(X, long_M @ X)
        end = (
            {"which": "smallest"}
            if self.rng.integers(2)
            else {"near": -float(truth[0]) * self.rng.random()}
        )
        return Draw("singular_mass", K, k, truth, options={"mass": M} | end)


KINDS = (
    Drawer.hubs,
    Drawer.long_rows,
    Drawer.graded_rectangle,
    Drawer.rectangle_on_a_baseline,
    Drawer.graded_covariance,
    Drawer.covariance_on_a_baseline,
    Drawer.penalties,
    Drawer.singular_mass,
)


def draw(seed):
    """Each run of 32 seeds has every kind in every number type."""
    return KINDS[seed // 4 % len(KINDS)](Drawer(seed))
