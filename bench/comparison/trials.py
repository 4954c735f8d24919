"""Runs solvers in worker processes, and searches for each peer's best setting."""

import json
import signal
import subprocess
import sys
import zlib
from pathlib import Path

from ..harness.folders import SLEPC
from ..harness.machine import environment, processor
from ..problems.case import Case
from ..solvers.catalogue import candidates
from ..solvers.interface import Setting
from .worker import Measurement

LONGEST_TRIAL = 30.0
"""Seconds. Some settings never converge."""

TOO_SLOW = "too slow"


def in_worker(
    path: Path, solver: str, setting: Setting, threads: int, patience: float, limit: float = 0
) -> Measurement:
    """Repeats the solver for `patience` seconds. A run that takes `limit` seconds is cut off."""
    command, variables = [sys.executable], environment(threads)
    if solver == "SLEPc":
        tools = SLEPC / "bin"
        command = [str(tools / "mpiexec"), "-n", str(threads), str(tools / "python")]
        variables = environment(1)
    elif setting.get("ranks"):
        command, variables = ["mpirun", "-n", str(threads), *command], environment(1)
    elif solver == "AVX2":
        variables["EIGENSCAPE_INSTRUCTION_SET"] = "x86-64-v3"
    elif solver in ("ARPACK", "PROPACK"):
        variables["OPENBLAS_THREAD_TIMEOUT"] = "20"  # Or SciPy's pool spins against OpenMP's.
    command += [
        "-m",
        "bench.comparison.worker",
        str(path),
        solver,
        *map(json.dumps, (setting, patience, limit)),
    ]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    if abs(done.returncode) % 128 == signal.SIGALRM:
        return Measurement(
            setting=setting, seconds=limit, median=limit, products=0, megabytes=0, fault=TOO_SLOW
        )
    if done.returncode != 0:
        raise SystemExit(f"{solver} failed on {path.name} with {setting}:\n{done.stderr}")
    result: Measurement = json.loads(done.stdout.splitlines()[-1])
    return result


def tuned(
    path: Path,
    peer: str,
    threads: int,
    afresh: bool,
    only: Setting | None = None,
    longest: float = LONGEST_TRIAL,
) -> Measurement:
    """The result of `tune`, which is kept beside the case for each processor."""
    kept = path.with_suffix(f".{peer}-{threads}-{zlib.crc32(processor().encode()):08x}.json")
    if kept.exists() and not afresh:
        result: Measurement = json.loads(kept.read_text())
        if result["fault"] != TOO_SLOW or longest <= 2 * result["seconds"]:
            return result
    result = tune(path, peer, threads, only, longest)
    kept.write_text(json.dumps(result))
    return result


def tune(path: Path, peer: str, threads: int, only: Setting | None, longest: float) -> Measurement:
    """Each candidate, or `only` that one, at the loosest tolerance that passes. Returns the
    fastest, or a failure."""
    case = Case.load(path)
    tolerances = (1e-8, 1e-10, 1e-12, 1e-14) if case.tolerance < 1e-4 else (1e-4, 1e-5, 1e-6, 1e-7)
    best: Measurement | None = None
    failures: list[Measurement] = []

    def attempt(setting: Setting, tol: float) -> Measurement:
        limit = min(longest, best["seconds"] + 0.5) if best else longest
        return in_worker(path, peer, {**setting, "tol": tol}, threads, 0.15, limit)

    for candidate in [only] if only is not None else candidates(peer, case):
        for tol in tolerances:
            trial = attempt(candidate, tol)
            if best and trial["seconds"] > best["seconds"]:
                break
            if trial["fault"] is None:
                best = trial
                break
            failures.append(trial)
            if trial["fault"] == TOO_SLOW:
                break
    while best and best["setting"]["tol"] < 999 * case.tolerance and peer != "LAPACK":
        trial = attempt(best["setting"], float(f"{10 * best['setting']['tol']:.0e}"))
        if trial["fault"]:
            break
        best = trial
    return best or min(
        failures, key=lambda trial: (trial["fault"] != TOO_SLOW, trial["setting"]["tol"])
    )
