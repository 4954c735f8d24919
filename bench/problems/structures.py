"""Vibration problems: the lowest modes of a solid, and bands inside the spectrum of a mesh."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import scipy.sparse as sp

from .case import Array, compact

TOLERANCE = 1e-8
"""Of each residual, relative to its value. A rigid-body mode counts as the first elastic one."""


@dataclass(frozen=True)
class Structure:
    """The k lowest values of Kx = λMx, or the k that lie in a band."""

    K: Any
    M: Any
    k: int
    band: tuple[float, float] | None = None
    rigid_modes: int = 0
    expected: Array | None = None

    def fault(self, values: Array, vectors: Array) -> str | None:
        if len(values) != self.k:
            return "not converged"
        weighted = vectors if self.M is None else self.M @ vectors
        sizes = np.maximum(np.abs(values), np.sort(values)[self.rigid_modes])
        residuals = np.linalg.norm(self.K @ vectors - weighted * values, axis=0)
        if not (residuals <= TOLERANCE * sizes * np.linalg.norm(weighted, axis=0)).all():
            return "residual too large"
        if np.abs(vectors.T @ weighted - np.eye(self.k)).max() > 100 * TOLERANCE:
            return "not orthonormal"
        return None if self.expected is None else self.differs(values, self.expected)

    def differs(self, values: Array, others: Array) -> str | None:
        sizes = np.maximum(np.abs(np.sort(others)), np.sort(others)[self.rigid_modes])
        apart = np.abs(np.sort(values) - np.sort(others))
        return "wrong set" if (apart > 2 * TOLERANCE * sizes).any() else None


def _line(cells: int) -> tuple[Any, Any, Any]:
    """The integrals of ∂u ∂v, uv and ∂u v, for linear elements of unit length."""
    slope = sp.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(cells, cells + 1))
    mean = abs(slope) / 2
    return slope.T @ slope, mean.T @ mean + slope.T @ slope / 12, slope.T @ mean


def solid(
    k: int, clamped: bool = True, lumped: bool = True, cells: tuple[int, ...] = (50, 22, 18)
) -> Structure:
    """An elastic block of trilinear unit cubes, with Poisson's ratio 0.3."""
    poisson = 0.3
    lame, shear = poisson / (1 + poisson) / (1 - 2 * poisson), 0.5 / (1 + poisson)
    lines = [_line(count) for count in cells]

    def integral(i: int | None, j: int | None) -> Any:
        """Of ∂ᵢu ∂ⱼv."""
        factors = (
            S if i == j == axis else C if i == axis else C.T if j == axis else M
            for axis, (S, M, C) in enumerate(lines)
        )
        return reduce(sp.kron, factors)

    def coupling(i: int, j: int) -> Any:
        along = sum(integral(axis, axis) for axis in range(3)) if i == j else 0
        block = lame * integral(i, j) + shear * (integral(j, i) + along)
        return sp.kron(block, sp.coo_array(([1.0], ([i], [j])), shape=(3, 3)), format="csr")

    K: Any = sum(coupling(i, j) for i in range(3) for j in range(3))
    M = sp.csr_array(sp.kron(integral(None, None), sp.eye_array(3), format="csr"))
    M = sp.diags_array(M.sum(axis=1), format="csr") if lumped else M
    free = slice(3 * (cells[1] + 1) * (cells[2] + 1) if clamped else 0, None)
    K = sp.csr_array(K + K.T) / 2
    return Structure(compact(K[free, free]), compact(M[free, free]), k, None, 0 if clamped else 6)


def laplacian_of_grid(sides: tuple[int, ...]) -> Any:
    lines = (sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n)) for n in sides)
    return compact(reduce(sp.kronsum, lines))


def mesh_band(sides: tuple[int, ...], low: float, k: int = 300) -> Structure:
    """The Laplacian of a grid, and a band of k values from about `low` on."""
    spectra = (4 * np.sin(np.arange(1, n + 1) * np.pi / (2 * n + 2)) ** 2 for n in sides)
    values = np.sort(reduce(np.add.outer, spectra), axis=None)
    first = int(np.searchsorted(values, low))
    lower, upper = (float(values[at - 1 : at + 1].mean()) for at in (first, first + k))
    expected = values[first : first + k]
    return Structure(laplacian_of_grid(sides), None, k, (lower, upper), expected=expected)


STRUCTURES: dict[str, Callable[[], Structure]] = {
    "clamped": lambda: solid(20),
    "free": lambda: solid(20, clamped=False),
    "consistent": lambda: solid(20, lumped=False),
    "free-consistent": lambda: solid(20, clamped=False, lumped=False),
    "200-modes": lambda: solid(200),
    "band-2d": lambda: mesh_band((300, 280), 1.1),
    "band-3d": lambda: mesh_band((47, 44, 41), 2.1),
}
