"""Each solver as a list of ladders."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy as cp
import cupyx.scipy.sparse as sp
import torch
from cupyx.scipy.sparse.linalg import LinearOperator, eigsh, svds

import eigenscape as es

from .race import Ladder
from .workloads import Workload


def ours(work: Workload, certify: bool) -> list[Ladder]:
    def run() -> tuple[Any, ...]:
        if work.is_svd:
            found = es.svd(work.matrix, work.k, certify=certify)
            assert found.ok
            return found.values, found.right, found.left
        A = work.matrix if work.weights is None else es.weighted_gram(work.matrix, work.weights)
        top = es.eigenpairs(A, work.k, certify=certify)
        assert top.ok
        return top.values, top.vectors

    return [{"defaults": run}]


def _lanczos_ladders(work: Workload, run: Callable[[int, float], tuple[Any, ...]]) -> list[Ladder]:
    """CuPy tests the norm of all residuals together, and only when it restarts."""
    norm, last = float(work.expected[-1]), float(work.expected[0])
    allowed = work.tolerance * norm * (last if work.is_svd else 1)
    sizes = range(6, 24, 2) if work.k == 1 else [int(f * work.k) for f in (2, 2.5, 3, 3.5, 4, 5, 6)]
    return [
        {f"ncv={ncv} tol×{f}": partial(run, ncv, f * allowed) for f in (2, 1, 0.1)} for ncv in sizes
    ]


def cupy_eigsh(
    work: Workload, operator: Callable[[Workload], Any] = Workload.symmetric
) -> list[Ladder]:
    start = cp.random.default_rng(0).standard_normal(work.size).astype(work.matrix.dtype)

    def run(ncv: int, tol: float) -> tuple[Any, ...]:
        values, V = eigsh(
            operator(work), work.k, which="LA", v0=start.copy(), ncv=ncv, tol=tol, maxiter=1500
        )
        if work.is_svd:
            return cp.sqrt(values), V, work.matrix @ V / cp.sqrt(values)
        return values, V

    return _lanczos_ladders(work, run)


def cupy_svds(work: Workload) -> list[Ladder]:
    def run(ncv: int, tol: float) -> tuple[Any, ...]:
        U, values, Vt = svds(work.matrix, work.k, ncv=ncv, tol=tol, maxiter=1500)
        return values, Vt.T, U

    return _lanczos_ladders(work, run)[::2] if work.is_svd else []


def _is_dense_square(work: Workload) -> bool:
    return not sp.issparse(work.matrix) and work.weights is None


def _by_symv(work: Workload) -> Any:
    """cuBLAS reads one triangle if it may use atomics. CuPy has no call for that."""
    A, n = work.matrix, work.size
    cublas = ctypes.CDLL(f"libcublas.so.{cp.cuda.runtime.runtimeGetVersion() // 1000}")
    is_double = A.dtype == cp.float64
    symv = cublas.cublasDsymv_v2 if is_double else cublas.cublasSsymv_v2
    one, zero = (
        ctypes.byref((ctypes.c_double if is_double else ctypes.c_float)(v)) for v in (1, 0)
    )
    handle = ctypes.c_void_p(cp.cuda.device.get_cublas_handle())

    def times(x: Any) -> Any:
        x, y = cp.ascontiguousarray(x), cp.empty(n, A.dtype)
        a_at, x_at, y_at = (ctypes.c_void_p(array.data.ptr) for array in (A, x, y))
        cublas.cublasSetAtomicsMode(handle, 1)
        assert symv(handle, 0, n, one, a_at, n, x_at, 1, zero, y_at, 1) == 0
        cublas.cublasSetAtomicsMode(handle, 0)
        return y

    return LinearOperator(A.shape, times, dtype=A.dtype)


def cupy_eigsh_by_symv(work: Workload) -> list[Ladder]:
    return cupy_eigsh(work, _by_symv) if _is_dense_square(work) else []


def torch_lobpcg(work: Workload) -> list[Ladder]:
    A = work.matrix
    if A.shape[0] != work.size:
        return []
    if sp.issparse(A):
        parts = (torch.from_dlpack(part) for part in (A.indptr, A.indices, A.data))
        tensor = torch.sparse_csr_tensor(*parts, A.shape, check_invariants=False)
    else:
        tensor = torch.from_dlpack(A)

    def run(width: int, tol: float) -> tuple[Any, ...]:
        torch.manual_seed(0)
        return tuple(torch.lobpcg(tensor, work.k, n=width, tol=tol, niter=200))

    widths = (16,) if sp.issparse(A) else (16, 24, 32)
    return [
        {f"n={n} tol×{f}": partial(run, n, f * work.tolerance) for f in (1, 0.3, 0.1, 0.03, 0.01)}
        for n in widths
    ]


def torch_svd_lowrank(work: Workload) -> list[Ladder]:
    """It has no tolerance, so the number of iterations is found by trial."""

    def run(width: int, iterations: int) -> tuple[Any, ...]:
        torch.manual_seed(0)
        _, values, V = torch.svd_lowrank(torch.from_dlpack(work.matrix), width, iterations)
        return values[: work.k], V[:, : work.k]

    counts = (4, 6, 8, 10, 12, 14, 17, 20, 24, 30, 36, 44)
    ladders: list[Ladder] = [
        {f"q={q} niter={n}": partial(run, q, n) for n in counts} for q in (16, 32, 64)
    ]
    return ladders if _is_dense_square(work) else []


SOLVERS: dict[str, Callable[[Workload], list[Ladder]]] = {
    "eigenscape": partial(ours, certify=False),
    "certified": partial(ours, certify=True),
    "cupy eigsh": cupy_eigsh,
    "cupy eigsh on symv": cupy_eigsh_by_symv,
    "cupy svds": cupy_svds,
    "torch lobpcg": torch_lobpcg,
    "torch svd_lowrank": torch_svd_lowrank,
}
