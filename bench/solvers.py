"""Each solver behind one interface, and the settings to try for it.

A solver prepares whatever is not timed, and returns the function that is.
"""

import ctypes
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.blas import dsymv
from scipy.sparse.linalg import LinearOperator, eigsh, svds

from .case import Array, Case, compact

BUILD = Path(__file__).parent.parent / "build" / "bench"

Setting = dict[str, Any]


class Answer(NamedTuple):
    values: Array
    vectors: Array
    products: int


Run = Callable[[], Answer]


class NativeProblem(ctypes.Structure):
    """The threaded products of native.cpp."""

    _fields_ = (
        *((name, ctypes.c_int) for name in ("rows", "size")),
        *((name, ctypes.c_void_p) for name in ("values", "offsets", "indices", "weights", "first")),
        ("products", ctypes.c_long),
    )

    def __init__(self, case: Case, first: "NativeProblem | None" = None) -> None:
        A = case.matrix
        arrays = (
            (A.data, A.indptr, A.indices, None) if case.is_sparse else (A, None, None, case.weights)
        )
        pointers = (None if a is None else a.ctypes.data for a in arrays)
        super().__init__(*A.shape, *pointers, first and ctypes.addressof(first), 0)
        self.case, self.inner = case, first
        self.library = ctypes.CDLL(str(BUILD / "native.so"))

    def times(self, x: Array) -> Array:
        x, y = np.ascontiguousarray(x), np.empty(self.rows if self.case.is_sparse else self.size)
        self.library.multiply(ctypes.byref(self), x.ctypes, y.ctypes)
        return y

    def add_left_vectors(self, right: Array) -> None:
        """They are part of an SVD's work, though only the right ones are checked."""
        if self.inner is not None:
            np.stack([self.inner.times(v) for v in right.T])


def _native(case: Case, setting: Setting) -> Callable[[], NativeProblem]:
    """For an SVD the peers get a stored transpose, and are not charged for making it."""
    if case.is_svd:
        transposed = Case(compact(case.matrix.T), case.k)
        return lambda: NativeProblem(transposed, NativeProblem(case))
    return lambda: NativeProblem(_as_set(case, setting))


def _as_set(case: Case, setting: Setting) -> Case:
    return case.formed() if setting.get("formed") else case


def _eigenscape_on_ranks(case: Case, certify: bool) -> Run:
    """Unlike SLEPc's, this time includes working out which entries the ranks exchange."""
    from mpi4py import MPI

    import eigenscape as es

    world, n = MPI.COMM_WORLD, case.size
    rows = case.matrix[n * world.rank // world.size : n * (world.rank + 1) // world.size]
    counts = world.allgather(rows.shape[0])

    def run() -> Answer:
        top = es.eigenpairs(rows, case.k, certify=certify, comm=world)
        vectors = np.empty((case.k, n))
        for own, whole in zip(top.vectors.T, vectors, strict=True):
            world.Allgatherv(own, (whole, counts))
        return Answer(top.values if top.ok else np.empty(0), vectors.T, top.report.products)

    return run


def _eigenscape(certify: bool) -> Callable[[Case, Setting], Run]:
    def prepare(case: Case, setting: Setting) -> Run:
        import eigenscape as es

        if setting.get("ranks"):
            return _eigenscape_on_ranks(case, certify)

        def run() -> Answer:
            if case.is_svd:
                found = es.svd(case.matrix, case.k, certify=certify)
                squares = found.values**2 if found.ok else np.empty(0)
                return Answer(squares, found.right, found.report.products)
            A = case.matrix if case.weights is None else es.weighted_gram(case.matrix, case.weights)
            top = es.eigenpairs(A, case.k, certify=certify)
            return Answer(top.values if top.ok else np.empty(0), top.vectors, top.report.products)

        return run

    return prepare


def _arpack(case: Case, setting: Setting) -> Run:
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
        return Answer(values**2, right.T, 0)

    def run() -> Answer:
        given, products = _as_set(case, setting), 0
        is_real_dense = not given.is_sparse and given.weights is None and start.dtype == float
        threaded = native() if setting.get("threaded") else None
        times = threaded.times if threaded else given.times

        def matvec(x: Array) -> Any:
            nonlocal products
            products += 1
            return dsymv(1.0, given.matrix.T, x) if setting and is_real_dense else times(x)

        A = LinearOperator((case.size, case.size), matvec, dtype=start.dtype)
        values, vectors = eigsh(A, case.k, which="LA", v0=start, **tuning)
        if threaded:
            threaded.add_left_vectors(vectors)
        return Answer(values, vectors, products)

    return run_each if case.is_batch else run_svds if case.is_svd and not setting else run


def _propack(case: Case, setting: Setting) -> Run:
    native = _native(case, setting)

    def run() -> Answer:
        back = native()
        forth, back.first = back.inner, None
        assert forth is not None
        A = LinearOperator(case.matrix.shape, forth.times, back.times, dtype=float)
        tol = np.sqrt(setting["tol"])  # SciPy squares it.
        _, values, right = svds(A, case.k, tol=tol, solver="propack", rng=0)
        return Answer(values**2, right.T, back.products)

    return run


def _each_on_a_thread(routine: str, case: Case, setting: Setting) -> Run:
    library = ctypes.CDLL(str(BUILD / "batch.so"))
    count, n = len(case.matrix), case.size

    def run() -> Answer:
        values, vectors = np.empty((count, case.k)), np.empty((count, case.k, n))
        tuning = (setting["basis"], ctypes.c_double(setting["tol"]), setting["half"])
        arrays = (array.ctypes for array in (case.matrix, values, vectors))
        getattr(library, routine)(count, n, case.k, *arrays, *tuning)
        return Answer(values, vectors.swapaxes(1, 2), 0)

    return run


def _spectra(case: Case, setting: Setting) -> Run:
    if case.is_batch:
        return _each_on_a_thread("spectra_each", case, setting)
    native = _native(case, setting)

    def run() -> Answer:
        A = native()
        values, vectors = np.empty(case.k), np.empty((case.size, case.k), order="F")
        tol = ctypes.c_double(setting["tol"])
        found = A.library.spectra(
            ctypes.byref(A), case.k, setting["basis"], tol, values.ctypes, vectors.ctypes
        )
        A.add_left_vectors(vectors)
        return Answer(values[:found], vectors, A.products)

    return run


def _primme(case: Case, setting: Setting) -> Run:
    import primme

    assert case.expected is not None
    # PRIMME's tolerance is relative to the norm, and ours to the least wanted value.
    tol = setting["tol"] * abs(case.expected[-1] / case.expected[0])

    native = _native(case, setting)

    def run() -> Answer:
        A, threaded = case.matrix, native() if case.matrix.dtype == float else None
        if threaded:
            A = LinearOperator((case.size,) * 2, threaded.times, dtype=float)
        values, vectors, stats = primme.eigsh(
            A,
            case.k,
            which="LA",
            tol=tol,
            method=setting["method"],
            maxBlockSize=setting["block"],
            return_stats=True,
            raise_for_unconverged=False,
        )
        if threaded:
            threaded.add_left_vectors(vectors)
        return Answer(values, vectors, stats["numMatvecs"])

    return run


def _slepc(case: Case, setting: Setting) -> Run:
    from .slepc import prepare

    return prepare(case, setting)


SOLVERS: dict[str, Callable[[Case, Setting], Run]] = {
    "eigenscape": _eigenscape(certify=False),
    "certified": _eigenscape(certify=True),
    "SciPy default": _arpack,
    "ARPACK": _arpack,
    "Spectra": _spectra,
    "PRIMME": _primme,
    "SLEPc": _slepc,
    "PROPACK": _propack,
    "LAPACK": partial(_each_on_a_thread, "lapack_each"),
}
PEERS = ("ARPACK", "Spectra", "PRIMME", "SLEPc", "PROPACK", "LAPACK")


def candidates(peer: str, case: Case) -> list[Setting]:
    """What to try besides the tolerance. Empty if the peer cannot take the case."""
    if case.is_batch:
        bases = {"ARPACK": (8, 20), "Spectra": (6, 8, 12, 16, 24), "LAPACK": (0,)}.get(peer, ())
        halves = (0, 1) if peer == "Spectra" else (0,)
        return [{"basis": basis, "half": half} for basis in bases for half in halves]
    if peer == "PROPACK":
        return [{}] if case.is_svd else []
    is_real = case.matrix.dtype == float
    is_plain_sparse = is_real and case.is_sparse and not case.is_svd
    if not {"Spectra": is_real, "SLEPc": is_plain_sparse, "LAPACK": False}.get(peer, True):
        return []
    sizes = {max(2 * case.k + 1, 20), max(3 * case.k, 30), max(5 * case.k, 45), 8 * case.k}
    settings: list[Setting] = [
        {"basis": min(size, case.size)} for size in sorted(sizes) if size >= 20
    ]
    if peer == "PRIMME":
        methods = ("PRIMME_DEFAULT_MIN_TIME", "PRIMME_DEFAULT_MIN_MATVECS")
        settings = [{"method": method, "block": block} for block in (1, 4) for method in methods]
    elif peer == "ARPACK" and case.is_svd:
        settings = [{**setting, "threaded": True} for setting in settings]
    elif peer == "ARPACK" and case.is_sparse and is_real:
        settings += [{**setting, "threaded": True} for setting in settings[1:3]]
    if case.weights is not None:
        settings += [{**setting, "formed": True} for setting in settings]
    return settings
