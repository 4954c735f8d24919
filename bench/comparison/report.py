"""The comparison as tables and a chart."""

import json
import math
import statistics
from collections.abc import Callable
from pathlib import Path

from ..harness.chart import chart
from ..harness.tables import markdown, milliseconds
from ..solvers.catalogue import PEERS, SOLVERS
from .compare import Row, least_seconds, outcome
from .worker import Measurement


def _seconds(row: Row, *solvers: str) -> float:
    return least_seconds(row, *solvers) or math.nan


RATIOS: dict[str, Callable[[Row], float]] = {
    "fastest peer / eigenscape": lambda row: _seconds(row, *PEERS) / _seconds(row, "eigenscape"),
    "fastest peer / certified": lambda row: _seconds(row, *PEERS) / _seconds(row, "certified"),
    "fastest peer / AVX2": lambda row: _seconds(row, *PEERS) / _seconds(row, "AVX2"),
    "SciPy default / eigenscape": lambda row: (
        _seconds(row, "SciPy default") / _seconds(row, "eigenscape")
    ),
    "certified / eigenscape": lambda row: _seconds(row, "certified") / _seconds(row, "eigenscape"),
}


def _by_solver(results: dict[str, Row], show: Callable[[Measurement], str]) -> str:
    solvers = [solver for solver in SOLVERS if any(solver in row for row in results.values())]

    def cell(row: Row, solver: str) -> str:
        return "-" if solver not in row else row[solver]["fault"] or show(row[solver])

    rows = ([name, *(cell(row, solver) for solver in solvers)] for name, row in results.items())
    return markdown(["", *solvers], rows)


def _ratios(results: dict[str, Row]) -> str:
    table = {name: [ratio(row) for ratio in RATIOS.values()] for name, row in results.items()}
    table["geometric mean"] = [
        statistics.geometric_mean([x for x in column if math.isfinite(x)] or [math.nan])
        for column in zip(*table.values(), strict=True)
    ]
    rows = (
        [name, *(f"{x:.2f}" if math.isfinite(x) else "-" for x in row)]
        for name, row in table.items()
    )
    return markdown(["", *RATIOS], rows)


def print_comparison(results: dict[str, Row], folder: Path) -> None:
    sections = {
        "Least milliseconds": _by_solver(results, lambda m: milliseconds(m["seconds"])),
        "Their medians": _by_solver(results, lambda m: milliseconds(m["median"])),
        "Products with a vector": _by_solver(results, lambda m: str(m["products"] or "-")),
        "Peak extra memory, MB": _by_solver(results, lambda m: f"{m['megabytes']:.0f}"),
        "Ratios of time": _ratios(results),
    }
    text = "\n\n".join(f"{title}\n\n{table}" for title, table in sections.items())
    print(text)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.md").write_text(text + "\n")
    (folder / "results.json").write_text(json.dumps(results, indent=1))
    outcomes = {name: outcome(row) for name, row in results.items()}
    chart({"": outcomes}).savefig(folder / "speed.png", dpi=110)
    print(f"\nThe tables, the peers' settings and a chart are in {folder}")
