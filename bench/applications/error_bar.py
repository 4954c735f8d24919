"""What the error bar costs beside the warm start."""

import numpy as np

import eigenscape as es

from ..harness.tables import markdown
from ..harness.timing import fastest
from ..problems import measurements as draw
from ..problems.measurements import Problem
from . import completion, optics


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
