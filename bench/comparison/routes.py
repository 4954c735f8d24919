"""The choice between iterating and factorising, beside each of the two."""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.spatial import KDTree

import eigenscape as es

from ..harness.tables import markdown, milliseconds
from ..harness.timing import fastest
from ..problems.case import compact
from ..problems.structures import laplacian_of_grid, solid

PATIENCE = 2
"""An iteration is cut off at this many times the factors' time."""


def _solid(*cells: int, **options: bool) -> tuple[Any, Any]:
    case = solid(1, cells=cells, **options)
    return case.K, case.M


def _neighbours(points: int, dimensions: int) -> tuple[Any, None]:
    places = np.random.default_rng(1).standard_normal((points, dimensions))
    nearest = KDTree(places).query(places, 7)[1][:, 1:]
    W = sp.csr_array((np.ones(nearest.size), nearest.ravel(), 6 * np.arange(points + 1)))
    W.resize(points, points)
    return compact(sp.diags_array((W + W.T).sum(axis=1) + 1e-3) - W - W.T), None


def _well(*sides: int) -> tuple[Any, None]:
    A = laplacian_of_grid(sides)
    squares = (np.linspace(-1, 1.2, n) ** 2 for n in sides[::-1])
    return compact(
        A + sp.diags_array(np.sum(np.meshgrid(*squares, indexing="ij"), 0).ravel())
    ), None


PROBLEMS: dict[str, Callable[[], tuple[Any, Any]]] = {
    "block": partial(_solid, 26, 21, 20),
    "plate": partial(_solid, 70, 40, 3),
    "beam, consistent mass": partial(_solid, 60, 13, 10, lumped=False),
    "square": lambda: (laplacian_of_grid((330, 250)), None),
    "box": lambda: (laplacian_of_grid((55, 40, 31)), None),
    "sheet": lambda: (laplacian_of_grid((130, 110, 4)), None),
    "well in 2-D": partial(_well, 260, 240),
    "well in 3-D": partial(_well, 38, 35, 33),
    "neighbours in 3-D": partial(_neighbours, 40_000, 3),
    "neighbours in 5-D": partial(_neighbours, 15_000, 5),
}


def _row(A: Any, M: Any, k: int, rounds: int) -> list[str]:
    def factorising() -> es.Eigenpairs:
        return es.eigenpairs(A, k, near=0, mass=M, inverse=es.factorise(A, 0, mass=M))

    factors, reference = fastest(rounds, factorising)
    smallest = partial(es.eigenpairs, A, k, "smallest", mass=M)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", es.ConvergenceWarning)
        iterating, run = fastest(rounds, smallest, method="lanczos", time_limit=PATIENCE * factors)
    best = min(factors, iterating) if run.ok else factors
    cells = [milliseconds(iterating) if run.ok else "slow", milliseconds(factors)]
    for call in (smallest, partial(es.eigenpairs, A, k, near=0, mass=M)):
        seconds, found = fastest(rounds, call)
        np.testing.assert_allclose(found.values, reference.values, rtol=1e-8)
        cells.append(f"{seconds / best:.2f}")
    return [*cells, found.report.method]


def print_routes(rounds: int) -> None:
    table = []
    for name, make in PROBLEMS.items():
        print(f"Timing {name}", file=sys.stderr)
        A, M = make()
        table += [[name, str(k), *_row(A, M, k, rounds)] for k in (5, 25)]
    header = ["problem", "k", "iterating", "factorising", "smallest", "near 0", "choice"]
    print(f"Milliseconds, and the default's time over the better\n\n{markdown(header, table)}")
