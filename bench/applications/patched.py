"""Other libraries' jobs, with and without `eigenscape.patch`.

As a program it times one job, in the environment that has those libraries.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse.linalg
from threadpoolctl import threadpool_limits

import eigenscape as es

from ..harness.folders import ECOSYSTEM, ROOT
from ..harness.outcome import Outcome
from ..harness.tables import milliseconds
from ..problems.case import Array
from ..problems.jobs import JOBS, Job

REST = 0.3
"""Seconds before each run, in which the last one's threads stop spinning."""
ENOUGH = 20.0
"""Seconds after which a job is not repeated."""


def worst_sine(found: Array, expected: Array) -> float:
    """Of the angles between matching columns."""
    A, B = (X / np.linalg.norm(X, axis=0) for X in (found.astype(float), expected.astype(float)))
    return float(np.linalg.norm(A - B * (A * B).sum(axis=0), axis=0).max())


def _clock_solvers() -> list[float]:
    """Every later call of SciPy's three solvers by a loaded library adds its time to the list."""
    spent: list[float] = []

    def clocked(solver: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            began = time.perf_counter()
            result = solver(*arguments, **keywords)
            spent.append(time.perf_counter() - began)
            return result

        return call

    for name in ("eigsh", "svds", "lobpcg"):
        solver = getattr(scipy.sparse.linalg, name)
        timed = clocked(solver)
        for title, module in list(sys.modules.items()):
            if "._eigen" not in title and vars(module).get(name) is solver:
                setattr(module, name, timed)
    return spent


def _compared(job: Job, rounds: int) -> Outcome:
    with es.patch():
        job()  # It loads and compiles what it needs.
    spent = _clock_solvers()
    solver: dict[bool, list[float]] = {True: [], False: []}
    whole: dict[bool, list[float]] = {True: [], False: []}
    answers = {}
    for is_patched in (True, False) * rounds:
        if sum(whole[is_patched]) > ENOUGH:
            continue
        spent.clear()
        time.sleep(REST)
        with es.patch() if is_patched else nullcontext() as calls:
            began = time.perf_counter()
            answers[is_patched] = job()
            whole[is_patched].append(time.perf_counter() - began)
        assert calls is None or (calls.served, calls.passed) == (len(spent), 0)
        solver[is_patched].append(sum(spent))
    ours, theirs = min(whole[True]), min(whole[False])
    return Outcome(
        min(solver[True]),
        None,
        "SciPy",
        min(solver[False]),
        f"{milliseconds(ours)}, {milliseconds(theirs)}: {theirs / ours:.2f} | "
        f"{worst_sine(answers[True], answers[False]):.0e}",
    )


def outcome(name: str, data: Path, threads: int, rounds: int) -> Outcome:
    command = [ECOSYSTEM / "bin/python", "-m", __name__, name, data, threads, rounds]
    done = subprocess.run(list(map(str, command)), cwd=ROOT, check=True, stdout=subprocess.PIPE)
    return Outcome(**json.loads(done.stdout.splitlines()[-1]))


if __name__ == "__main__":
    chosen = JOBS[sys.argv[1]](Path(sys.argv[2]))
    with threadpool_limits(int(sys.argv[3])):
        print(json.dumps(asdict(_compared(chosen, int(sys.argv[4])))))
