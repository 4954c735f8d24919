"""Points in a plane, coloured by group."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = 20


def draw(axes: Axes, points: Array, titles: Sequence[str], groups: Any) -> None:
    """One column of points is drawn against the row numbers."""
    from matplotlib import colormaps

    if points.shape[1] == 1:
        points, titles = np.column_stack([points, np.arange(len(points))]), [titles[0], "row"]
    names = np.array([""] * len(points) if groups is None else list(map(str, groups)), object)
    if len(names) != len(points):
        raise ValueError(f"there are {len(names)} groups for {len(points)} points. Give one each.")
    common = [name for name, _ in Counter(names).most_common(_COLOURS)]
    size = float(np.clip(6000 / len(points), 1, 20))

    def dots(chosen: Array, colour: Any) -> Any:
        x, y = points[chosen].T
        return axes.scatter(x, y, size, color=colour, linewidths=0, rasterized=len(points) > 5000)

    dots(~np.isin(names, common), "silver")
    # The palette alternates dark and light shades.
    palette = colormaps["tab20"]
    marks = [dots(names == name, palette(2 * i % 20 + i // 10)) for i, name in enumerate(common)]
    if groups is not None:
        blank = [" "] * len(marks)
        legend = axes.legend(
            marks,
            blank,
            loc="upper left",
            bbox_to_anchor=(1, 1),
            fontsize="small",
            markerscale=(20 / size) ** 0.5,
            frameon=False,
        )
        for text, name in zip(legend.get_texts(), common, strict=True):
            text.set(text=name[:30], parse_math=False)
    axes.set(xlabel=titles[0], ylabel=titles[1])
