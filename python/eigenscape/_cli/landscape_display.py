"""A classification or a comparison as a table, and as a chart."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ..landscape import Classification, Comparison, Inequality

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _number(value: float | None) -> str:
    return "unknown" if value is None or not math.isfinite(value) else f"{value:.6g}"


def _row(name: str, *cells: float | str | None) -> str:
    shown = (cell if isinstance(cell, str) else _number(cell) for cell in cells)
    return f"{name:<45}" + "".join(f" {cell:>12}" for cell in shown)


def _omega(indices: tuple[int | None, ...]) -> str:
    return f"({', '.join('?' if index is None else str(index) for index in indices)})"


def _claims(title: str, claims: dict[str, Inequality]) -> list[str]:
    verdicts = {True: "holds", False: "fails", None: "not checked"}
    rows = [_row(f"  {c.statement}", c.left, c.right, verdicts[c.holds]) for c in claims.values()]
    return ["", _row(title, "left", "right"), *rows] if rows else []


def _classification(found: Classification) -> list[str]:
    def threshold(name: str, value: float) -> str:
        return f"   {name} = {_number(value)}" if found.gap > 0 else ""

    lines = [
        _row("cost", found.cost),
        _row("gap d_min", found.gap),
        _row("gradient norm", found.gradient_norm) + threshold("epsilon", found.epsilon),
        _row("curvature (the Hessian's least eigenvalue)", found.curvature)
        + threshold("eta", found.eta),
        _row("nearest critical point (indices from 0)", _omega(found.indices)),
        _row("distance to it", found.distance),
        *_claims("What the theory promises here", found.bounds),
        "",
        f"Region: {found}.",
    ]
    if found.escape is not None:
        lines.append("A direction of negative curvature leads away; -o saves it as 'escape'.")
    return lines


def _comparison(found: Comparison) -> list[str]:
    deviations = {"gradient": found.gradient_deviation, "Hessian": found.hessian_deviation}
    return [
        _row("noise |E|, with E = Y - M - shift I", found.noise),
        _row("shift", found.shift),
        _row("gap d_min of M", found.gap),
        "",
        _row("Deviation", "at minimum", "sharp bound", "paper's"),
        *(_row(f"  {name}", d.at_minimum, d.sharp, d.paper) for name, d in deviations.items()),
        *_claims("Conditions of Corollary III.1", found.conditions),
        "",
        _row("Matched critical points (indices from 0)", "distance", "curvature M", "curvature Y"),
        *(
            _row(
                f"  {'saddle' if place else 'minimum'} {_omega(match.indices)}",
                match.distance,
                match.population_curvature,
                match.empirical_curvature,
            )
            for place, match in enumerate(found.matches)
        ),
        "",
        _row("distance between the minima", found.distance),
        _row("  Davis-Kahan bound", found.davis_kahan_bound),
        _row("  the paper's bound", found.paper_bound),
        _row("distance between their spans, |sin Theta|", found.subspace_distance),
        "",
        f"Comparison: {found}.",
    ]


def as_table(result: Classification | Comparison) -> str:
    if result.report.status != "converged":
        return f"Result: {result}."
    lines = _classification(result) if isinstance(result, Classification) else _comparison(result)
    return "\n".join(lines)


def draw_sizes(axes: Axes, result: Classification | Comparison) -> None:
    """What was measured, in blue, beside what the theory says of it."""
    sizes: list[tuple[str, float | None, str]]
    if isinstance(result, Classification):
        axes.set_title(f"Region: {result.region}")
        sizes = [
            ("gradient norm", result.gradient_norm, "C0"),
            ("ε", result.epsilon, "C1"),
            ("−curvature" if result.curvature < 0 else "curvature", abs(result.curvature), "C0"),
            ("η", result.eta, "C1"),
        ]
    else:
        axes.set_title("Distance between the minima")
        sizes = [
            ("measured", result.distance, "C0"),
            ("Davis–Kahan bound", result.davis_kahan_bound, "C1"),
            ("the paper's bound", result.paper_bound, "C1"),
        ]
    for place, (_, size, colour) in enumerate(sizes):
        if size and math.isfinite(size):
            axes.plot(size, place, "o", color=colour, markersize=9)
            axes.annotate(f"{size:.3g}", (size, place), (9, -3), textcoords="offset points")
            axes.set_xscale("log")
        else:
            axes.text(0.01, place, _number(size), transform=axes.get_yaxis_transform())
    axes.set_yticks(range(len(sizes)), [name for name, *_ in sizes])
    axes.set_ylim(len(sizes) - 0.5, -0.5)
    axes.margins(x=0.15)
