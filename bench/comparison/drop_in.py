"""`eigsh` and `svds` beside SciPy's, with the same arguments."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg

import eigenscape as es

from ..harness.machine import environment
from ..harness.outcome import Outcome
from ..harness.tables import markdown, milliseconds
from ..problems import workloads
from ..problems.case import Case

LIBRARIES = {"SciPy": scipy.sparse.linalg, "eigenscape": es}


class Call(NamedTuple):
    A: Any
    k: int
    keywords: dict[str, Any]
    function: str = "eigsh"


def _plain(case: Case, function: str = "eigsh") -> Call:
    return Call(case.matrix, case.k, {}, function)


def _membrane(nx: int = 300, ny: int = 280) -> tuple[Any, Any]:
    """The stiffness and mass matrices of bilinear elements on a rectangle."""

    def line(n: int, off: float, on: float) -> Any:
        return sp.diags_array([off, on, off], offsets=[-1, 0, 1], shape=(n, n))

    (Kx, Mx), (Ky, My) = ((line(n, -1.0, 2.0), line(n, 1 / 6, 2 / 3)) for n in (nx, ny))
    return sp.csc_array(sp.kron(Kx, My) + sp.kron(Mx, Ky)), sp.csc_array(sp.kron(Mx, My))


def _vibration() -> Call:
    K, M = _membrane()
    return Call(K, 10, {"M": M, "sigma": 0})


def _callback(case: Case) -> Call:
    A = case.matrix
    operator = scipy.sparse.linalg.LinearOperator(A.shape, lambda x: A @ x, dtype=A.dtype)
    return Call(operator, case.k, {})


def _complex() -> Call:
    A = workloads.communities(50_000, 775_000).matrix
    upper = sp.triu(A).astype(complex)
    upper.data *= np.exp(0.3j * np.random.default_rng(7).standard_normal(upper.nnz))
    return Call(sp.csr_array(upper + upper.conj().T), 16, {})


HEADLINE: dict[str, Callable[[], Call]] = {
    "spikes": lambda: _plain(workloads.spiked()),
    "decay": lambda: _plain(workloads.slow_decay()),
    "graph": lambda: _plain(workloads.communities()),
    "mesh": lambda: _plain(workloads.grid()),
    "ratings": lambda: _plain(workloads.ratings(), "svds"),
}
ROWS: dict[str, Callable[[], Call]] = HEADLINE | {
    "shift-invert": lambda: Call(_membrane()[0], 10, {"sigma": 0}),
    "interior shift": lambda: Call(_membrane()[0], 10, {"sigma": 1.1}),
    "generalised": _vibration,
    "graph callback": lambda: _callback(workloads.communities(50_000, 775_000)),
    "spikes callback": lambda: _callback(workloads.spiked()),
    "complex": _complex,
    "float32": lambda: Call(workloads.communities().matrix.astype(np.float32), 16, {}),
}


def _measure(row: str, library: str) -> dict[str, Any]:
    A, k, keywords, function = ROWS[row]()
    times: list[float] = []
    while sum(times) < 2:
        began = time.perf_counter()
        answer = getattr(LIBRARIES[library], function)(A, k, **keywords)
        times.append(time.perf_counter() - began)
    if function == "svds":
        U, values, Vh = answer
        residuals = A.T @ U - Vh.T * values
    else:
        values, V = answer
        images = np.column_stack([A @ v for v in V.T])
        residuals = images - (keywords["M"] @ V if "M" in keywords else V) * values
    worst = np.linalg.norm(residuals, axis=0).max() / np.abs(values).max()
    return {"seconds": min(times), "values": sorted(values.tolist()), "residual": float(worst)}


def _in_worker(row: str, library: str, threads: int) -> dict[str, Any]:
    command = [sys.executable, "-m", "bench.comparison.drop_in", row, library]
    done = subprocess.run(command, env=environment(threads), stdout=subprocess.PIPE, check=True)
    measured: dict[str, Any] = json.loads(done.stdout)
    return measured


def _compare(row: str, threads: int, rounds: int) -> tuple[float, float, list[float]]:
    """SciPy's time and ours; then its residual, ours, and the distance between the values."""
    runs = [[_in_worker(row, name, threads) for name in LIBRARIES] for _ in range(rounds)]
    theirs, ours = (min(side, key=lambda m: m["seconds"]) for side in zip(*runs, strict=True))
    apart = np.abs(np.subtract(ours["values"], theirs["values"])).max()
    errors = [theirs["residual"], ours["residual"], apart / np.abs(ours["values"]).max()]
    return theirs["seconds"], ours["seconds"], errors


def outcome(row: str, threads: int, rounds: int) -> Outcome:
    theirs, ours, errors = _compare(row, threads, rounds)
    return Outcome(ours, None, "SciPy", theirs, f"{max(errors):.0e}")


def print_drop_in(threads: int, rounds: int) -> None:
    table, ratios = [], {}
    for row in ROWS:
        print(f"Timing {row}", file=sys.stderr)
        theirs, ours, errors = _compare(row, threads, rounds)
        ratios[row] = theirs / ours
        times = map(milliseconds, (theirs, ours))
        table.append([row, *times, f"{ratios[row]:.1f}", *(f"{error:.0e}" for error in errors)])
    header = ["", *LIBRARIES, "ratio", "SciPy's residual", "ours", "values apart"]
    print(f"Milliseconds, and errors relative to the largest value\n\n{markdown(header, table)}")
    mean = statistics.geometric_mean(ratios[row] for row in HEADLINE)
    print(f"\nGeometric mean over {', '.join(HEADLINE)}: {mean:.1f}")


if __name__ == "__main__":
    print(json.dumps(_measure(*sys.argv[1:])))
