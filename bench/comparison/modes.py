"""Modes and bands beside SLEPc with MUMPS, and SciPy with PARDISO. Each run has its own process.

As a program: modes PROBLEM SOLVER SETTING_AS_JSON. Prints one line of JSON.
"""

import json
import subprocess
import sys
import time
import zlib
from typing import Any, NamedTuple

import numpy as np

from ..harness.folders import BUILD, SLEPC
from ..harness.timing import peak_growth
from ..problems.structures import STRUCTURES
from ..solvers.factorising import SOLVERS, candidates
from ..solvers.interface import Answer, Setting
from .worker import from_all_processes

PEERS = ("SLEPc", "PARDISO")
TOLERANCES = (1e-8, 1e-9, 1e-11)


class Timed(NamedTuple):
    solver: str
    setting: Setting
    seconds: float
    megabytes: float
    fault: str | None
    values: list[float]
    """Ascending."""


def _measure(problem: str, solver: str, setting: Setting) -> Timed:
    case = STRUCTURES[problem]()
    run = SOLVERS[solver](case, setting)
    answers: list[tuple[Answer, float]] = []

    def timed() -> None:
        began = time.perf_counter()
        answers.append((run(), time.perf_counter() - began))

    megabytes = sum(from_all_processes(peak_growth(timed)))
    (values, vectors, _), seconds = answers[0]
    slowest, fault = max(from_all_processes(seconds)), case.fault(values, vectors)
    return Timed(solver, setting, slowest, megabytes, fault, np.sort(values).tolist())


def in_process(problem: str, solver: str, setting: Setting, threads: int) -> Timed:
    from ..harness.machine import environment

    command, variables = [sys.executable], environment(threads)
    if solver == "SLEPc":
        command = [
            str(SLEPC / "bin" / "mpiexec"),
            "-n",
            str(threads),
            str(SLEPC / "bin" / "python"),
        ]
        variables = environment(1)
    elif solver == "PARDISO":
        variables["OPENBLAS_NUM_THREADS"] = "1"  # Or SciPy's pool spins against MKL's.
    command += ["-m", "bench.comparison.modes", problem, solver, json.dumps(setting)]
    done = subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True)
    return Timed(*json.loads(done.stdout.splitlines()[-1]))


def _tuned(problem: str, peer: str, threads: int, afresh: bool) -> Setting:
    """The fastest candidate at the loosest tolerance that passes, kept for each processor."""
    from ..harness.machine import processor

    kept = (
        BUILD / "modes" / f"{problem}.{peer}-{threads}-{zlib.crc32(processor().encode()):08x}.json"
    )
    if afresh or not kept.exists():
        trials = []
        for candidate in candidates(peer, STRUCTURES[problem]()):
            for tol in TOLERANCES:
                trials.append(in_process(problem, peer, candidate | {"tol": tol}, threads))
                if trials[-1].fault is None:
                    break
        best = min(trials, key=lambda trial: (trial.fault is not None, trial.seconds))
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(best.setting))
    setting: Setting = json.loads(kept.read_text())
    return setting


def compare(problem: str, threads: int, rounds: int, retune: bool) -> tuple[Timed, Timed]:
    """Our fastest run, and the fastest of a peer that is right. All must find the same values."""
    settings = {peer: _tuned(problem, peer, threads, retune) for peer in PEERS}
    settings["eigenscape"] = {}
    runs = [
        in_process(problem, solver, setting, threads)
        for _ in range(rounds)
        for solver, setting in settings.items()
    ]
    ours, theirs = (
        min(
            (run for run in runs if (run.solver in PEERS) == is_peer),
            key=lambda run: (run.fault is not None, run.seconds),
        )
        for is_peer in (False, True)
    )
    fault = ours.fault or theirs.fault
    if fault or STRUCTURES[problem]().differs(np.array(ours.values), np.array(theirs.values)):
        raise SystemExit(
            f"On {problem}, eigenscape and {theirs.solver} differ: {fault or 'values'}."
        )
    return ours, theirs


if __name__ == "__main__":
    result = _measure(sys.argv[1], sys.argv[2], json.loads(sys.argv[3]))
    mpi: Any = sys.modules.get("mpi4py.MPI")
    if mpi is None or mpi.COMM_WORLD.rank == 0:
        print(json.dumps(result))
