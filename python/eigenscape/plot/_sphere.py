"""The landscape of a 3 x 3 matrix, drawn on one half of the sphere."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import cast
from .._core.simulation import sphere_costs
from .._operators import wrap
from .._types import Array, MatrixLike
from ..landscape import critical_point

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARKS: dict[str, dict[str, Any]] = {
    "minimum": {"marker": "*", "markersize": 17, "markerfacecolor": "white"},
    "saddle": {"marker": "X", "markersize": 11, "markerfacecolor": "#e8384f"},
    "maximum": {"marker": "^", "markersize": 10, "markerfacecolor": "#ff9f1c"},
}


def entries(M: MatrixLike) -> Array:
    core, dtype, shape = wrap(M)
    if shape != (3, 3) or dtype.kind == "c":
        raise ValueError(
            f"the matrix is {shape[0]} x {shape[1]} of type {dtype}. "
            "Only a real 3 x 3 matrix has its landscape on a sphere."
        )
    return core.multiply(np.eye(3, dtype=dtype))


def viewpoint(M: Array) -> Array:
    """Rows: right, up and toward the viewer, who sees all three eigenvectors equally well."""
    V = critical_point(M, (0, 1, 2)).vectors.astype(float)
    sides = np.array([[0, 1, -1], [2, -1, -1], [1, 1, 1]]) / np.sqrt([[2], [6], [3]])
    return np.asarray(sides @ V.T)


def _seen(view: Array, points: Array) -> Array:
    """x and −x are one point of the landscape, so each is shown on the near side. The map keeps
    areas; a plain view would squeeze whatever lies near the rim."""
    local = view @ points
    return np.asarray(local[:2] * np.where(local[2] < 0, -1, 1) / np.sqrt(1 + abs(local[2])))


def _curve(view: Array, points: Array) -> Array:
    """Broken where it leaves by the rim and comes back opposite."""
    turns = np.where((points[:, 1:] * points[:, :-1]).sum(axis=0) < 0, -1, 1)
    points = points * np.r_[1, turns.cumprod()]
    crossings = np.flatnonzero(np.diff(view[2] @ points < 0)) + 1
    return np.insert(_seen(view, points), crossings, np.nan, axis=1)


def draw_cost(axes: Axes, M: Array, view: Array) -> None:
    tilt, turn = np.meshgrid(np.linspace(0, np.pi / 2, 120), np.linspace(0, 2 * np.pi, 361))
    local = np.stack([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)])
    points = view.T @ local.reshape(3, -1)
    x, y = local[:2] / np.sqrt(1 + local[2])
    costs = sphere_costs(M.astype(float), points).reshape(tilt.shape)
    filled = axes.contourf(x, y, costs, levels=18, cmap="viridis")
    bar = axes.figure.colorbar(filled, ax=axes, shrink=0.62, pad=0.02)
    bar.ax.tick_params(labelsize=8)
    # The level line through a saddle crosses itself there.
    for level in (cost for kind, cost, _ in critical_points(M) if kind == "saddle"):
        axes.contour(x, y, costs, [level], colors="0.15", linewidths=0.8, linestyles="solid")
    axes.plot(x[:, -1], y[:, -1], color="0.25", linewidth=0.8)
    axes.set(aspect="equal", xlim=(-1.05, 1.05), ylim=(-1.05, 1.05))
    axes.set_axis_off()


def critical_points(M: Array) -> list[tuple[str, float, Array]]:
    """Each kind with its cost and its eigenvectors, of which a repeated value has several."""
    points = [critical_point(M, (i,)) for i in range(3)]
    found = []
    for index in sorted({point.morse_index or 0 for point in points}):
        alike = [point for point in points if point.morse_index == index]
        kind = "minimum" if index == 0 else "maximum" if points[2] in alike else "saddle"
        found.append((kind, alike[0].cost, np.hstack([point.vectors for point in alike])))
    return found


def draw_critical_points(axes: Axes, M: Array, view: Array) -> None:
    angles = np.linspace(0, np.pi, 361)
    for kind, _, vectors in critical_points(M):
        if vectors.shape[1] == 1:
            axes.plot(*_seen(view, vectors), "k", linestyle="", label=kind, **MARKS[kind])
        elif vectors.shape[1] == 2:
            circle = _curve(view, vectors @ [np.cos(angles), np.sin(angles)])
            label = f"circle of {kind[:-2]}a"
            axes.plot(*circle, color="#ff7b1c", linewidth=3, label=label)


def draw_reference(axes: Axes, M: Array, view: Array) -> None:
    for kind, _, vectors in critical_points(M):
        if vectors.shape[1] == 1:
            smaller = {"markersize": 0.7 * MARKS[kind]["markersize"], "markerfacecolor": "#7fdbff"}
            style: dict[str, Any] = (
                MARKS[kind] | smaller | {"linestyle": "", "markeredgewidth": 0.6}
            )
            axes.plot(*_seen(view, vectors), "k", label=f"population's {kind}", **style)


def draw_points(axes: Axes, points: Any, view: Array) -> None:
    given = cast(points, np.dtype(float), "points")
    rows = np.atleast_2d(given[..., 0] if given.ndim == 3 or given.shape == (3, 1) else given)
    is_shaped = rows.ndim == 2 and rows.shape[1] == 3 and len(rows) > 0
    if not (is_shaped and np.allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-3)):
        raise ValueError(
            f"points, of shape {given.shape}, is not on the sphere. "
            "Pass a unit vector of length 3, or several as rows."
        )
    label = "path" if len(rows) > 1 else "point"
    axes.plot(*_curve(view, rows.T), "o-", color="#ff5ce1", markeredgecolor="k", label=label)
