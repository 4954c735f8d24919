"""The Brockett cost in plain NumPy, to check the core against."""

import numpy as np
import scipy.linalg


def gaussian(rng, shape, dtype=float):
    real = rng.standard_normal(shape)
    return real + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else real


def orthonormal(rng, n, r, dtype=float):
    return np.linalg.qr(gaussian(rng, (n, r), dtype))[0]


def with_values(rng, values, dtype=float):
    """A dense matrix with these eigenvalues, and its eigenvectors."""
    V = orthonormal(rng, len(values), len(values), dtype)
    return sym((V * values) @ V.conj().T), V


def sym(B):
    return (B + B.conj().T) / 2


def dot(U, V):
    return np.vdot(U, V).real


def polar(Y):
    return scipy.linalg.polar(Y)[0]


def cost(M, X, weights):
    return -dot(X, M @ X * weights) / 2


def tangent_basis(X):
    """Orthonormal, and without the directions that only turn a complex column's phase."""
    r = X.shape[1]
    units = np.eye(r)
    outside = scipy.linalg.null_space(X.conj().T)
    basis = []
    for phase in (1, 1j) if np.iscomplexobj(X) else (1,):
        for s in range(r):
            basis += [phase * np.outer(z, units[s]) for z in outside.T]
            for t in range(s):
                S = phase * np.outer(units[s], units[t])
                basis.append(X @ (S - S.conj().T) / np.sqrt(2))
    return basis


def spectrum_of(apply, X):
    basis = np.array(tangent_basis(X))
    images = np.array([apply(U) for U in basis])
    matrix = np.einsum("aij,bij->ab", basis.conj(), images).real
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-10 * max(1, abs(matrix).max()))
    return np.linalg.eigvalsh(matrix)


def hessian_spectrum(M, X):
    """From the bilinear form, for the weights (r, …, 1)."""
    weights = np.arange(X.shape[1], 0, -1)
    multipliers = sym(X.conj().T @ M @ X * weights)
    return spectrum_of(lambda U: U @ multipliers - M @ U * weights, X)
