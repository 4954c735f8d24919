"""The comparison as tables and a chart."""

import json
import math
import statistics
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from .solvers import PEERS, SOLVERS
from .worker import Measurement

Row = dict[str, Measurement]


def _seconds(row: Row, *solvers: str) -> float:
    """The least time of a correct answer."""
    correct = [row[s]["seconds"] for s in solvers if s in row and not row[s]["fault"]]
    return min(correct, default=math.nan)


RATIOS: dict[str, Callable[[Row], float]] = {
    "fastest peer / eigenscape": lambda row: _seconds(row, *PEERS) / _seconds(row, "eigenscape"),
    "fastest peer / certified": lambda row: _seconds(row, *PEERS) / _seconds(row, "certified"),
    "fastest peer / AVX2": lambda row: _seconds(row, *PEERS) / _seconds(row, "AVX2"),
    "SciPy default / eigenscape": lambda row: (
        _seconds(row, "SciPy default") / _seconds(row, "eigenscape")
    ),
    "certified / eigenscape": lambda row: _seconds(row, "certified") / _seconds(row, "eigenscape"),
}


def markdown(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    names = list(header)
    return "\n".join(f"| {' | '.join(row)} |" for row in (names, ["---"] * len(names), *rows))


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


def _chart(results: dict[str, Row]) -> Figure:
    figure = Figure(figsize=(8, 1.5 + 0.36 * len(results)), layout="constrained")
    axes = figure.add_subplot()
    places = np.arange(len(results))
    for offset, solver, label in (
        (-0.2, "eigenscape", "uncertified"),
        (0.2, "certified", "certified"),
    ):
        speedups = np.array(
            [_seconds(row, *PEERS) / _seconds(row, solver) for row in results.values()]
        )
        bars = axes.barh(places + offset, speedups, height=0.4, label=label)
        axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_yticks(places, list(results), parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel("speed of eigenscape over the fastest correct tuned peer")
    axes.legend()
    return figure


def publish(results: dict[str, Row], folder: Path) -> None:
    sections = {
        "Milliseconds": _by_solver(
            results, lambda m: f"{1e3 * m['seconds']:.{1 if m['seconds'] < 0.1 else 0}f}"
        ),
        "Products with a vector": _by_solver(results, lambda m: str(m["products"] or "-")),
        "Peak extra memory, MB": _by_solver(results, lambda m: f"{m['megabytes']:.0f}"),
        "Ratios of time": _ratios(results),
    }
    text = "\n\n".join(f"{title}\n\n{table}" for title, table in sections.items())
    print(text)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.md").write_text(text + "\n")
    (folder / "results.json").write_text(json.dumps(results, indent=1))
    _chart(results).savefig(folder / "speed.png", dpi=110)
    print(f"\nThe tables, the peers' settings and a chart are in {folder}")
