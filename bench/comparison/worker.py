"""Times one solver in a process of its own, so that thread pools never meet.

Usage: worker CASE_FILE SOLVER SETTING_AS_JSON PATIENCE LIMIT. Prints one line of JSON.
"""

import json
import signal
import statistics
import sys
import time
from pathlib import Path
from typing import Any, TypedDict

from ..harness.timing import peak_growth
from ..problems.case import Case
from ..solvers.catalogue import SOLVERS
from ..solvers.interface import Answer, Setting


class Measurement(TypedDict):
    setting: Setting
    seconds: float
    median: float
    products: int
    megabytes: float
    fault: str | None


def from_all_processes(value: float) -> list[float]:
    mpi: Any = sys.modules.get("mpi4py.MPI")
    return list(mpi.COMM_WORLD.allgather(value)) if mpi else [value]


def measure(
    case: Case, solver: str, setting: Setting, patience: float, limit: float
) -> Measurement:
    """The least and the median time of as many runs as fit in `patience` seconds. A run that
    reaches a `limit` other than zero ends the process, since native code cannot be interrupted."""
    run = SOLVERS[solver](case, setting)
    times: list[float] = []
    answers: list[Answer] = []

    def timed() -> None:
        signal.setitimer(signal.ITIMER_REAL, limit)
        began = time.perf_counter()
        answers[:] = [run()]
        times.append(max(from_all_processes(time.perf_counter() - began)))
        signal.setitimer(signal.ITIMER_REAL, 0)

    megabytes = sum(from_all_processes(peak_growth(timed)))
    while sum(times) < patience:
        timed()
    values, vectors, products = answers[0]
    fault = case.fault(values, vectors)
    return Measurement(
        setting=setting,
        seconds=min(times),
        median=statistics.median(times),
        products=products,
        megabytes=megabytes,
        fault=fault,
    )


def main() -> None:
    path, solver, *numbers = sys.argv[1:]
    result = measure(Case.load(Path(path)), solver, *map(json.loads, numbers))
    mpi: Any = sys.modules.get("mpi4py.MPI")
    if mpi is None or mpi.COMM_WORLD.rank == 0:
        print(json.dumps(result))


if __name__ == "__main__":
    main()
