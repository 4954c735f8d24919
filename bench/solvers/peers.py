"""ARPACK, PROPACK, LAPACK, Spectra and PRIMME, each on its fastest products."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import eigh, get_blas_funcs
from scipy.sparse.linalg import LinearOperator, eigsh, svds

from ..harness.folders import BUILD
from ..problems.case import Array, Case, compact
from .interface import Answer, Run, Setting

WIDEST = 4
"""Of the blocks that native.cpp takes."""


class NativeProblem(ctypes.Structure):
    """The threaded products of native.cpp."""

    _fields_ = (
        *((name, ctypes.c_int) for name in ("scalar", "rows", "size")),
        *((name, ctypes.c_void_p) for name in ("values", "offsets", "indices", "weights", "first")),
        ("products", ctypes.c_long),
    )

    def __init__(self, case: Case, first: "NativeProblem | None" = None) -> None:
        A = case.matrix
        self.factors = case.weights
        if case.is_svd and not case.is_sparse:
            self.factors = np.ones(len(A), A.real.dtype)
        arrays = (
            (A.data, A.indptr, A.indices, None) if case.is_sparse else (A, None, None, self.factors)
        )
        pointers = (None if a is None else a.ctypes.data for a in arrays)
        super().__init__(
            ord(A.dtype.char), *A.shape, *pointers, first and ctypes.addressof(first), 0
        )
        self.case, self.inner = case, first
        self.library = ctypes.CDLL(str(BUILD / "native.so"))

    def times(self, x: Array) -> Array:
        """With a vector, or with a block in one pass for every four columns."""
        if x.ndim == 2 and x.shape[1] > WIDEST:
            return np.hstack([self.times(x[:, :WIDEST]), self.times(x[:, WIDEST:])])
        x = np.ascontiguousarray(x, self.case.matrix.dtype)
        y = np.empty((self.rows if self.case.is_sparse else self.size, *x.shape[1:]), x.dtype)
        self.library.multiply(ctypes.byref(self), x.size // len(x), x.ctypes, y.ctypes)
        return y


def _add_left_vectors(case: Case, native: NativeProblem | None, right: Array) -> None:
    """They are part of an SVD's work, though only the right ones are checked."""
    if native is not None and native.inner is not None:
        np.stack([native.inner.times(v) for v in right.T])
    elif case.is_svd:
        np.matmul(case.matrix, right)


def _native(case: Case, setting: Setting) -> Callable[[], NativeProblem]:
    """For a sparse SVD the peers get a stored transpose, and are not charged for making it."""
    if case.is_svd and case.is_sparse:
        transposed = Case(compact(case.matrix.conj().T), case.k)
        return lambda: NativeProblem(transposed, NativeProblem(case))
    return lambda: NativeProblem(_as_set(case, setting))


def _as_set(case: Case, setting: Setting) -> Case:
    return case.formed() if setting.get("formed") else case


def arpack(case: Case, setting: Setting) -> Run:
    start = np.random.default_rng(0).standard_normal(case.size).astype(case.matrix.dtype)
    tuning = {"ncv": setting["basis"], "tol": setting["tol"]} if setting else {}
    native = _native(case, setting)

    def run_each() -> Answer:
        values, vectors = zip(
            *(eigsh(A, case.k, which="LA", v0=start, **tuning) for A in case.matrix), strict=True
        )
        return Answer(np.array(values), np.array(vectors), 0)

    def run_svds() -> Answer:
        _, values, right = svds(case.matrix, case.k, v0=start)
        return Answer(values**2, right.conj().T, 0)

    def run() -> Answer:
        given, products = _as_set(case, setting), 0
        threaded = native() if setting.get("threaded") else None
        times = threaded.times if threaded else given.times
        if setting and not given.is_sparse and not given.is_gram:
            half = get_blas_funcs("hemv" if case.is_complex else "symv", dtype=start.dtype)
            times = lambda x: half(1.0, given.matrix.T, x.conj()).conj()  # noqa: E731

        def matvec(x: Array) -> Any:
            nonlocal products
            products += 1
            return times(x)

        A = LinearOperator((case.size, case.size), matvec, dtype=start.dtype)
        values, vectors = eigsh(A, case.k, which="LA", v0=start, **tuning)
        _add_left_vectors(case, threaded, vectors)
        return Answer(values, vectors, products)

    return run_each if case.is_batch else run_svds if case.is_svd and not setting else run


def propack(case: Case, setting: Setting) -> Run:
    native = _native(case, setting)

    def run() -> Answer:
        A, back = case.matrix, native()
        if back.inner is not None:
            back.first = None
            A = LinearOperator(A.shape, back.inner.times, back.times, dtype=A.dtype)
        tol = np.sqrt(setting["tol"])  # SciPy squares it.
        _, values, right = svds(A, case.k, tol=tol, solver="propack", rng=0)
        return Answer(values**2, right.conj().T, back.products)

    return run


def lapack(case: Case, setting: Setting) -> Run:
    if case.is_batch:
        return _each_on_a_thread("lapack_each", case, setting)

    def run() -> Answer:
        wanted = (case.size - case.k, case.size - 1)
        A = _as_set(case, setting).matrix
        values, vectors = eigh(A, subset_by_index=wanted, check_finite=False)
        _add_left_vectors(case, None, vectors)
        return Answer(values, vectors, 0)

    return run


def _each_on_a_thread(routine: str, case: Case, setting: Setting) -> Run:
    library = ctypes.CDLL(str(BUILD / "batch.so"))
    count, n, dtype = len(case.matrix), case.size, case.matrix.dtype

    def run() -> Answer:
        values = np.empty((count, case.k), case.matrix.real.dtype)
        vectors = np.empty((count, case.k, n), dtype)
        tuning = (setting["basis"], ctypes.c_double(setting["tol"]), setting["half"])
        arrays = (array.ctypes for array in (case.matrix, values, vectors))
        getattr(library, routine)(ord(dtype.char), count, n, case.k, *arrays, *tuning)
        # They read each matrix by columns, which conjugates it.
        return Answer(values, vectors.swapaxes(1, 2).conj(), 0)

    return run


def spectra(case: Case, setting: Setting) -> Run:
    if case.is_batch:
        return _each_on_a_thread("spectra_each", case, setting)
    native = _native(case, setting)

    def run() -> Answer:
        A = native()
        values = np.empty(case.k, case.matrix.dtype)
        vectors = np.empty((case.size, case.k), values.dtype, order="F")
        tol = ctypes.c_double(setting["tol"])
        found = A.library.spectra(
            ctypes.byref(A), case.k, setting["basis"], tol, values.ctypes, vectors.ctypes
        )
        _add_left_vectors(case, A, vectors)
        return Answer(values[:found], vectors, A.products)

    return run


def primme(case: Case, setting: Setting) -> Run:
    from primme import eigsh as primme_eigsh

    assert case.expected is not None
    # PRIMME's tolerance is relative to the norm, and ours to the least wanted value.
    tol = setting["tol"] * abs(case.expected[-1] / case.expected[0])

    native = _native(case, setting)

    def run() -> Answer:
        threaded = native()
        times = threaded.times
        A = LinearOperator((case.size,) * 2, times, matmat=times, dtype=case.matrix.dtype)
        values, vectors, stats = primme_eigsh(
            A,
            case.k,
            which="LA",
            tol=tol,
            method=setting["method"],
            maxBlockSize=setting["block"],
            return_stats=True,
            raise_for_unconverged=False,
        )
        _add_left_vectors(case, threaded, vectors)
        return Answer(values, vectors, stats["numMatvecs"])

    return run
