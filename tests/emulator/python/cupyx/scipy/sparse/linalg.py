"""A stand-in for CuPy's LinearOperator. It has the private names that eigenscape looks at."""

import numpy as np


class LinearOperator:
    def __init__(self, shape, matvec, rmatvec=None, matmat=None, dtype=None, rmatmat=None):
        self.shape, self.ndim, self.dtype = shape, 2, np.dtype(dtype)
        self.matvec, self.rmatvec = matvec, rmatvec or _lacking
        self.matmat = self._CustomLinearOperator__matmat_impl = matmat
        self.rmatmat = self._CustomLinearOperator__rmatmat_impl = rmatmat


def _lacking(_):
    raise NotImplementedError
