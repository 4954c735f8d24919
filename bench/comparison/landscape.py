"""The Riemannian methods beside Pymanopt's, and the growth of `classify`."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import eigenscape as es
from eigenscape._solve import Method

from ..harness.outcome import Outcome, finite
from ..harness.tables import markdown, milliseconds
from ..harness.timing import peak_growth
from ..problems.case import Array, Case
from ..problems.workloads import communities, slow_decay, spiked, spiked_sparse
from ..solvers import manopt

METHODS: tuple[Method, ...] = ("trust_region", "riemannian_cg", "gradient", "lanczos")
RANK = 5
GRADIENT = 1e-6
"""Of the largest eigenvalue."""
LONGEST_RUN = 120.0


def _cases() -> Iterator[tuple[str, Case]]:
    yield "dense, large gaps", spiked(2000, RANK)
    yield "dense, small gaps", slow_decay(2000, RANK)
    yield "sparse, large gaps", spiked_sparse(100_000, RANK)
    yield "sparse, small gaps", Case(communities(100_000, 1_550_000).matrix, RANK)


def _seconds(case: Case, target: float, run: Callable[[], Array]) -> float:
    """Infinite unless the point is the global minimum, with a gradient within the target."""
    assert case.expected is not None
    time.sleep(0.3)  # Lets the other side's threads fall asleep.
    began = time.perf_counter()
    X = run()
    seconds = time.perf_counter() - began
    MXD = case.times(X) * np.arange(RANK, 0, -1)
    S = X.T @ MXD
    is_minimum = np.allclose(S.diagonal() / np.arange(RANK, 0, -1), case.expected, rtol=1e-7)
    is_flat = np.linalg.norm(MXD - X @ (S + S.T) / 2) <= target
    return seconds if is_minimum and is_flat else math.inf


def _race(case: Case, method: Method, rounds: int) -> Outcome:
    assert case.expected is not None
    start = np.linalg.qr(np.random.default_rng(0).standard_normal((case.size, RANK)))[0]
    target = GRADIENT * case.expected[0]
    tol = GRADIENT / math.hypot(*range(1, RANK + 1))
    theirs = partial(manopt.minimise, case, method, start=start, target=target)

    def ours(certify: bool) -> Array:
        return es.eigenpairs(
            case.matrix, RANK, tol=tol, start=start, certify=certify, method=method
        ).vectors

    default, uncertified = (
        finite(min(_seconds(case, target, partial(ours, certify)) for _ in range(rounds)))
        for certify in (True, False)
    )
    if method in ("lanczos", "gradient"):
        return Outcome(default, uncertified, "", None)

    best, setting = math.inf, manopt.first_setting(method)
    for change in ({}, *manopt.alternatives(method)):
        trial = setting | change
        seconds = _seconds(case, target, partial(theirs, trial, limit=min(best, LONGEST_RUN)))
        if seconds < best:
            best, setting = seconds, trial
    print(f"  Pymanopt's {method} does best with {setting}", file=sys.stderr)
    for _ in range(rounds - 1):
        best = min(
            best, _seconds(case, target, partial(theirs, setting, limit=min(best, LONGEST_RUN)))
        )
    return Outcome(default, uncertified, "Pymanopt", finite(best), "both checked")


def trust_regions(rounds: int) -> Outcome:
    return _race(slow_decay(2000, RANK), "trust_region", rounds)


def _cells(found: Outcome) -> list[str]:
    times = (found.uncertified, found.default, found.peer_seconds)
    ratio = f"{found.ratio(certify=False):.1f}" if found.peer else "-"
    return [*(milliseconds(seconds) if seconds else "-" for seconds in times), ratio]


def _classify(n: int, r: int, spikes: int) -> list[str]:
    """With r spikes the point is the minimum. With one more, it leaves out the last but one."""
    A = spiked_sparse(n, spikes).matrix
    X = es.eigenpairs(A, spikes).vectors[:, [*range(r - 1), spikes - 1]]
    found: list[es.landscape.Classification] = []
    megabytes = peak_growth(lambda: found.append(es.landscape.classify(A, X)))
    seconds, blocks = found[0].report.seconds, 1e6 * megabytes / X.nbytes
    return [
        f"{n:,}",
        str(r),
        found[0].region,
        f"{seconds:.1f}",
        f"{megabytes:.0f}",
        f"{blocks:.0f}",
    ]


def print_landscape(threads: int, rounds: int) -> None:
    rows: list[list[str]] = []
    with threadpool_limits(threads):
        for name, case in _cases():
            print(f"Timing {name}", file=sys.stderr)
            checked = case.with_reference()
            rows += ([name, m, *_cells(_race(checked, m, rounds))] for m in METHODS)
        print("Milliseconds\n")
        print(markdown(["", "method", "eigenscape", "certified", "Pymanopt", "ratio"], rows))
        sizes = (
            (200_000, 1, 2),
            (200_000, 5, 6),
            (200_000, 10, 11),
            (800_000, 5, 6),
            (200_000, 5, 5),
        )
        header = ["n", "r", "region", "seconds", "extra MB", "in n x r blocks"]
        print("\nclassify\n\n" + markdown(header, [_classify(*size) for size in sizes]))
