"""Where products are dear: their number behind a `matvec`, and warm starts along a sweep."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

import eigenscape as es

from ..harness.tables import markdown, milliseconds
from ..problems.case import Case
from ..problems.store import case_file
from ..problems.variants import spin_ring

COUNTED = ("spins-k1", "spins-k8", "spikes", "decay", "gram1", "gram4")
ANISOTROPIES = np.linspace(0.9, 1.1, 6)


def _behind_matvec(case: Case) -> tuple[LinearOperator, list[None]]:
    """The list gains an entry with each product."""
    calls: list[None] = []

    def matvec(x: Any) -> Any:
        calls.append(None)
        return case.times(x)

    return LinearOperator((case.size,) * 2, matvec, dtype=case.matrix.dtype), calls


def _fewest_of_scipy(case: Case) -> int | None:
    """Over the basis sizes that give the right answer."""
    counts = []
    for basis in sorted({max(2 * case.k + 1, 12), 30, 45, 64, 90}):
        A, calls = _behind_matvec(case)
        start = np.random.default_rng(0).standard_normal(case.size)
        found = eigsh(A, case.k, which="LA", v0=start, ncv=basis, tol=case.tolerance)
        counts += [] if case.fault(*found) else [len(calls)]
    return min(counts, default=None)


def _count(name: str) -> list[str]:
    case = Case.load(case_file(name))
    ours = []
    for certify in (True, False):
        A, calls = _behind_matvec(case)
        top = es.eigenpairs(A, case.k, certify=certify)
        ours.append(len(calls) if top.ok and not case.fault(top.values, top.vectors) else None)
    theirs = _fewest_of_scipy(case)
    ratio = f"{ours[0] / theirs:.2f}" if ours[0] and theirs else "–"
    return [name, *(str(count or "wrong") for count in (*ours, theirs)), ratio]


def _sweep(matrices: list[Any], k: int, certify: bool, is_warm: bool) -> tuple[float, int, Any]:
    """The time, products and values of all but the first matrix, which both sweeps start cold."""
    top = es.eigenpairs(matrices[0], k, "smallest", certify=certify)
    began, products, values = time.perf_counter(), 0, []
    for A in matrices[1:]:
        start = top.vectors if is_warm else None
        top = es.eigenpairs(A, k, "smallest", start=start, certify=certify)
        products += top.report.products
        values.append(top.values if top.ok else np.full(k, np.nan))
    return time.perf_counter() - began, products, values


def _compare_sweeps(matrices: list[Any], k: int, certify: bool, rounds: int) -> list[str]:
    pairs = [[_sweep(matrices, k, certify, warm) for warm in (False, True)] for _ in range(rounds)]
    (_, cold_products, cold_values), (_, warm_products, warm_values) = pairs[0]
    if not np.allclose(cold_values, warm_values, rtol=1e-7, atol=0):
        raise SystemExit("a warm sweep has found other values than the cold one")

    def seconds(pick: Callable[[list[float]], float]) -> list[float]:
        return [pick([pair[side][0] for pair in pairs]) for side in (0, 1)]

    (cold, warm), (usual_cold, usual_warm) = seconds(min), seconds(statistics.median)
    ratios = f"{warm / cold:.2f}, {usual_warm / usual_cold:.2f}"
    return [milliseconds(cold), milliseconds(warm), ratios, f"{cold_products}, {warm_products}"]


def print_operators(rounds: int) -> None:
    header = ["products", "default", "uncertified", "SciPy at its best", "ratio"]
    print(markdown(header, map(_count, COUNTED)), end="\n\n", flush=True)
    stored = [spin_ring(anisotropy=anisotropy) for anisotropy in ANISOTROPIES]
    forms = {"stored": stored, "matvec": [_behind_matvec(Case(H, 1))[0] for H in stored]}
    rows = (
        [
            f"{form}, k = {k}{'' if certify else ', uncertified'}",
            *_compare_sweeps(forms[form], k, certify, rounds),
        ]
        for form, k in (("matvec", 1), ("stored", 1), ("stored", 8))
        for certify in (True, False)
    )
    print(markdown(["sweep", "cold", "warm", "least, median", "products"], rows))
