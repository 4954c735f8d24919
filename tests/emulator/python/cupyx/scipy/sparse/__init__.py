"""A stand-in for CuPy's sparse matrices: SciPy's, with their arrays on the emulator."""

import cupy
import scipy.sparse


class spmatrix:
    def __init__(self, A):
        self._on_host, self.format, self.shape, self.dtype = A, A.format, A.shape, A.dtype
        self.ndim, self.data = 2, cupy.asarray(A.data)
        if A.format != "coo":
            self.indptr, self.indices = cupy.asarray(A.indptr), cupy.asarray(A.indices)

    def asformat(self, form):
        return spmatrix(self._on_host.asformat(form))

    def tocsr(self):
        return self.asformat("csr")

    def get(self):
        return self._on_host.copy()


def csr_matrix(A):
    return spmatrix(scipy.sparse.csr_matrix(A))
