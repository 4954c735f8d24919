"""How time and memory grow with the size of a sparse problem."""

from collections.abc import Iterator

import eigenscape as es

from ..harness.tables import markdown
from ..harness.timing import peak_growth
from ..problems.case import Case
from ..problems.workloads import communities, grid


def _cases() -> Iterator[tuple[str, Case]]:
    for factor in (1, 2, 5, 10):
        yield f"graph x {factor}", communities(200_000 * factor, 3_100_000 * factor)
    for k in (1, 5, 10, 17, 50):
        yield "mesh", grid(k=k)


def _row(name: str, case: Case) -> list[str]:
    reports: list[es.Report] = []
    megabytes = peak_growth(lambda: reports.append(es.eigenpairs(case.matrix, case.k).report))
    return [
        name,
        f"{case.matrix.nnz / 1e6:.1f}",
        str(case.k),
        f"{reports[0].seconds:.2f}",
        f"{1e9 * reports[0].seconds / reports[0].products / case.matrix.nnz:.2f}",
        f"{1e6 * megabytes / (8 * case.size):.0f}",
        str(6 * case.k + 48),
    ]


def print_growth() -> None:
    header = (
        "",
        "million entries",
        "k",
        "seconds",
        "ns per product and entry",
        "extra vectors",
        "6k + 48",
    )
    print(markdown(header, (_row(name, case) for name, case in _cases())))
