"""Times or tunes one solver in a process of its own, so that thread pools never meet.

Usage: worker CASE_FILE SOLVER SETTING_AS_JSON|tune. Prints one line of JSON.
"""

import ctypes
import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict

from .case import Case
from .solvers import SOLVERS, Answer, Setting, candidates


class Measurement(TypedDict):
    setting: Setting
    seconds: float
    products: int
    megabytes: float
    fault: str | None


def _megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def peak_growth(work: Callable[[], object]) -> float:
    """By how many megabytes the work raises the resident memory."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _megabytes("VmRSS")
    work()
    return _megabytes("VmHWM") - before


def _from_all_processes(value: float) -> list[float]:
    mpi: Any = sys.modules.get("mpi4py.MPI")
    return list(mpi.COMM_WORLD.allgather(value)) if mpi else [value]


def measure(case: Case, solver: str, setting: Setting, patience: float) -> Measurement:
    """The least time of as many runs as fit in `patience` seconds."""
    run = SOLVERS[solver](case, setting)
    times: list[float] = []
    answers: list[Answer] = []

    def timed() -> None:
        began = time.perf_counter()
        answers[:] = [run()]
        times.append(max(_from_all_processes(time.perf_counter() - began)))

    megabytes = sum(_from_all_processes(peak_growth(timed)))
    while sum(times) < patience:
        timed()
    values, vectors, products = answers[0]
    fault = case.fault(values, vectors)
    time.sleep(0.2 * (patience > 0.1))  # The check's BLAS threads spin for a moment.
    return Measurement(
        setting=setting, seconds=min(times), products=products, megabytes=megabytes, fault=fault
    )


def tune(case: Case, solver: str) -> Measurement | None:
    """Each candidate at the loosest tolerance that passes. Returns the fastest, or a failure."""
    best: Measurement | None = None
    failure: Measurement | None = None
    for candidate in candidates(solver, case):
        for tol in (1e-8, 1e-10, 1e-12, 1e-14):
            trial = measure(case, solver, {**candidate, "tol": tol}, 0.15)
            if best and trial["seconds"] > best["seconds"]:
                break
            if trial["fault"] is None:
                best = trial
                break
            failure = trial
    while best and best["setting"]["tol"] < 1e-5:
        looser = {**best["setting"], "tol": float(f"{10 * best['setting']['tol']:.0e}")}
        trial = measure(case, solver, looser, 0)
        if trial["fault"]:
            break
        best = trial
    return best or failure


def main() -> None:
    path, solver, setting = sys.argv[1:]
    case = Case.load(Path(path))
    result = (
        tune(case, solver) if setting == "tune" else measure(case, solver, json.loads(setting), 0.7)
    )
    mpi: Any = sys.modules.get("mpi4py.MPI")
    if mpi is None or mpi.COMM_WORLD.rank == 0:
        print(json.dumps(result))


if __name__ == "__main__":
    main()
