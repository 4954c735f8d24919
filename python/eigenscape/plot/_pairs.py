"""Figures of the models on pairs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._models.ranking import Ranking
from .._models.synchronisation import Synchronisation
from .._tensors import with_arrays
from ._figures import new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MANY = 5000
"""So many marks are drawn as pixels, even in a vector format."""


def ranking(result: Ranking, axes: Axes | None = None, *, top: int = 20) -> Axes:
    """The best scores, with their intervals and ranges of rank."""
    axes, shown = new_axes(axes), slice(top)
    rows = np.arange(len(result.items[shown]))
    colours = [f"C{group % 10}" for group in result.groups[shown]]
    axes.hlines(rows, result.lower[shown], result.upper[shown], colours)
    axes.scatter(result.scores[shown], rows, 18, colours)
    axes.set_yticks(rows, [str(item)[:30] for item in result.items[shown]], parse_math=False)
    ranges = zip(result.best_rank[shown], result.worst_rank[shown], strict=True)
    ranks = axes.secondary_yaxis("right")
    ranks.set_yticks(rows, [f"{a}–{b}" if a < b else f"{a}" for a, b in ranges])
    ranks.set_ylabel("range of rank" + ", within the colour's group" * bool(result.groups.any()))
    title = f"The best {len(rows)} of {len(result.items):,}, with their intervals"
    axes.set(title=title, xlabel="score", ylim=(len(rows) - 0.4, -0.6))
    axes.grid(axis="x", alpha=0.3)
    return axes


def trajectory(result: Synchronisation, axes: Axes | None = None) -> Axes:
    """The edges between the solved positions, seen along the axis of least extent."""
    from matplotlib.collections import LineCollection

    if result.group != "pose":
        raise ValueError(f"the group {result.group} has no positions. Draw its residuals.")
    axes, points = new_axes(axes), with_arrays(result).solution[:, :-1, -1]
    across = np.sort(np.argsort(-np.ptp(points, axis=0), kind="stable")[:2])
    segments = points[:, across][result.ends]
    is_step = np.ptp(result.ends, axis=1) == 1
    for chosen, label, colour, width in (
        (result.outliers, "dropped", "C3", 0.3),
        (~result.outliers & ~is_step, "other edges", "C1", 0.6),
        (~result.outliers & is_step, "consecutive", "C0", 0.9),
    ):
        if chosen.any():
            lines = LineCollection(list(segments[chosen]), colors=colour, linewidths=width)
            lines.set(label=f"{label}: {chosen.sum():,}", rasterized=chosen.sum() > _MANY)
            axes.add_collection(lines)
    axes.autoscale()
    axes.set_aspect("equal", "datalim")
    verdict = "the global minimum" if result.optimal else "not proved optimal"
    axes.set(title=f"Positions: {verdict}", xlabel="xyz"[across[0]], ylabel="xyz"[across[1]])
    axes.legend(fontsize="small", loc="upper right")
    return axes


def residuals(result: Synchronisation, axes: Axes | None = None) -> Axes:
    """Each edge's cost or, in a discrete group, each node's margin."""
    axes = new_axes(axes)
    if result.margins is not None:
        margins = np.sort(result.margins)
        axes.plot(margins, ".", rasterized=len(margins) > _MANY)
        axes.axhline(0, color="C3", linestyle="--", label="a tied vote")
        title = f"Votes: {result.outliers.sum():,} of {len(result.outliers):,} edges violated"
        axes.set(title=title, xlabel="nodes, the least certain first", ylabel="margin")
    else:
        costs, is_many = result.residuals, len(result.residuals) > _MANY
        # Edges that no cycle checks cost only rounding, which would stretch the scale.
        floor = 1e-6 * np.median(costs[~result.outliers]) or np.finfo(float).eps ** 2
        for chosen, label, colour in (
            (~result.outliers, "kept", "C0"),
            (result.outliers, "dropped", "C3"),
        ):
            if chosen.any():
                points = np.flatnonzero(chosen), np.maximum(costs[chosen], floor)
                axes.semilogy(*points, ".", ms=3, color=colour, label=label, rasterized=is_many)
        axes.set(title=f"Edges: a cost of {result.cost:.6g}", xlabel="edge", ylabel="its cost")
    axes.legend(fontsize="small")
    return axes
