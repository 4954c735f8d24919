"""Each solver behind one interface, and the settings to try for it.

A solver prepares whatever is not timed, and returns the function that is.
"""

import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.blas import dsymv
from scipy.sparse.linalg import LinearOperator, eigsh

from .case import Array, Case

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
        *((name, ctypes.c_void_p) for name in ("values", "offsets", "indices", "weights")),
        ("products", ctypes.c_long),
    )

    def __init__(self, case: Case) -> None:
        A = case.matrix
        arrays = (
            (A.data, A.indptr, A.indices, None) if case.is_sparse else (A, None, None, case.weights)
        )
        super().__init__(*A.shape, *(None if a is None else a.ctypes.data for a in arrays), 0)
        self.case = case
        self.library = ctypes.CDLL(str(BUILD / "native.so"))

    def times(self, x: Array) -> Array:
        x, y = np.ascontiguousarray(x), np.empty(self.size)
        self.library.multiply(ctypes.byref(self), x.ctypes, y.ctypes)
        return y


def _as_set(case: Case, setting: Setting) -> Case:
    return case.formed() if setting.get("formed") else case


def _eigenscape(certify: bool) -> Callable[[Case, Setting], Run]:
    def prepare(case: Case, setting: Setting) -> Run:
        import eigenscape as es

        def run() -> Answer:
            A = case.matrix if case.weights is None else es.weighted_gram(case.matrix, case.weights)
            top = es.eigenpairs(A, case.k, certify=certify)
            return Answer(top.values if top.ok else np.empty(0), top.vectors, top.report.products)

        return run

    return prepare


def _arpack(case: Case, setting: Setting) -> Run:
    start = np.random.default_rng(0).standard_normal(case.size).astype(case.matrix.dtype)

    def run() -> Answer:
        given, products = _as_set(case, setting), 0
        is_real_dense = not given.is_sparse and given.weights is None and start.dtype == float
        times = NativeProblem(given).times if setting.get("threaded") else given.times

        def matvec(x: Array) -> Any:
            nonlocal products
            products += 1
            return dsymv(1.0, given.matrix.T, x) if setting and is_real_dense else times(x)

        A = LinearOperator((case.size, case.size), matvec, dtype=start.dtype)
        tuning = {"ncv": setting["basis"], "tol": setting["tol"]} if setting else {}
        values, vectors = eigsh(A, case.k, which="LA", v0=start, **tuning)
        return Answer(values, vectors, products)

    return run


def _spectra(case: Case, setting: Setting) -> Run:
    def run() -> Answer:
        A = NativeProblem(_as_set(case, setting))
        values, vectors = np.empty(case.k), np.empty((case.size, case.k), order="F")
        tol = ctypes.c_double(setting["tol"])
        found = A.library.spectra(
            ctypes.byref(A), case.k, setting["basis"], tol, values.ctypes, vectors.ctypes
        )
        return Answer(values[:found], vectors, A.products)

    return run


def _primme(case: Case, setting: Setting) -> Run:
    import primme

    assert case.expected is not None
    # PRIMME's tolerance is relative to the norm, and ours to the least wanted value.
    tol = setting["tol"] * abs(case.expected[-1] / case.expected[0])

    def run() -> Answer:
        A = case.matrix
        if A.dtype == float:
            A = LinearOperator(
                (case.size,) * 2, NativeProblem(_as_set(case, setting)).times, dtype=float
            )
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
}
PEERS = ("ARPACK", "Spectra", "PRIMME", "SLEPc")


def candidates(peer: str, case: Case) -> list[Setting]:
    """What to try besides the tolerance. Empty if the peer cannot take the case."""
    is_real = case.matrix.dtype == float
    if not {"Spectra": is_real, "SLEPc": is_real and case.is_sparse}.get(peer, True):
        return []
    sizes = {max(2 * case.k + 1, 20), max(3 * case.k, 30), max(5 * case.k, 45), 8 * case.k}
    settings: list[Setting] = [
        {"basis": min(size, case.size)} for size in sorted(sizes) if size >= 20
    ]
    if peer == "PRIMME":
        methods = ("PRIMME_DEFAULT_MIN_TIME", "PRIMME_DEFAULT_MIN_MATVECS")
        settings = [{"method": method, "block": block} for block in (1, 4) for method in methods]
    elif peer == "ARPACK" and case.is_sparse and is_real:
        settings += [{**setting, "threaded": True} for setting in settings[1:3]]
    if case.weights is not None:
        settings += [{**setting, "formed": True} for setting in settings]
    return settings
