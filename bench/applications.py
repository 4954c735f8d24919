"""The speed of the measurement models."""

import os
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import eigenscape as es

from . import completion, optics
from . import measurements as draw
from .measurements import Problem, fastest
from .report import markdown


def _bar_problems() -> dict[str, Problem]:
    rng = np.random.default_rng(0)
    case = optics.Diffraction(256, 12)
    A = es.coded_diffraction(case.masks)
    table, left, _ = completion.planted_entries(10_000, 2000, 3, 10**6)
    return {
        "phase retrieval, 16,000 × 1,000": draw.phase(rng, 1000, 16_000),
        "phase retrieval, 4,000 × 1,000": draw.phase(rng, 1000, 4000),
        "coded diffraction, 256², 12 masks": Problem(
            lambda **options: es.phase_retrieval(A, case.y, **options), case.image
        ),
        "quadratic sensing, 32,000 × 500, rank 2": draw.quadratic(rng, 500, 32_000, (1, 0.6)),
        "matrix sensing, 4,000 of 100², rank 2": draw.sensing(rng, 100, 4000, (1, 0.6)),
        "completion, 5,000², 10⁶ pairs, rank 3": draw.completion(rng, 5000, 10**6, (3, 2, 1)),
        "completion, 10,000 × 2,000, 10⁶ entries, rank 3": Problem(
            lambda **options: es.matrix_completion(table, 3, **options), left
        ),
    }


def _bar_row(name: str, problem: Problem, rounds: int) -> list[str]:
    solve, plain = fastest(rounds, problem.fit, refine=False)
    total, fit = fastest(rounds, problem.fit, refine=False, error_bar=True)
    assert fit.error_bar is not None
    return [
        name,
        f"{fit.error_bar.bound:.2f}",
        f"{1e3 * solve:.0f}",
        f"{1e3 * (total - solve):.0f}",
        f"{total / solve - 1:.1f}",
        f"{fit.error_bar.products / plain.report.products:.1f}",
    ]


def print_bar_cost(rounds: int) -> None:
    rows = (_bar_row(name, problem, rounds) for name, problem in _bar_problems().items())
    print(markdown(["", "bar", "warm start, ms", "bar, ms", "ratio", "in products"], rows))


def print_applications(threads: int, rounds: int) -> None:
    with threadpool_limits(threads):
        optics.print_diffraction(threads, rounds)
        print()
        completion.print_growth()
        print()
        print_bar_cost(rounds)
        print()
        if data := os.environ.get("EIGENSCAPE_DATA"):
            optics.print_microscope(Path(data), rounds)
            print()
            completion.print_movielens(Path(data), rounds)
        else:
            print("Left out the microscope and MovieLens: EIGENSCAPE_DATA names no folder.")
