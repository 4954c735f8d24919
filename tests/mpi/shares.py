"""Matrices that every rank makes alike, and ways to split them."""

import numpy as np
import scipy.sparse as sp


def share(comm, count, split="even"):
    """A lopsided split leaves the first of several ranks no rows, and the third only one."""
    borders = np.linspace(0, count, comm.size + 1).astype(int)
    if split == "lopsided":
        borders = [*[0, 0, count - 9, count - 8][: comm.size], count]
    return slice(*borders[comm.rank : comm.rank + 2])


def mesh(side):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sp.csr_array(sp.kronsum(line, line))


def table(rows, cols, dtype=float, density=0.1):
    """It has a few strong directions."""
    rng = np.random.default_rng(1)
    X = rng.standard_normal((rows, cols, 2)) @ [1, 1j if np.dtype(dtype).kind == "c" else 0]
    X *= rng.random((rows, cols)) < density
    X[:, :4] *= [9, 7, 5, 4]
    return X.astype(dtype)


def hermitian(n, dtype=float):
    X = table(n, n, dtype)
    return X + X.conj().T
