"""Figures of tensors, coil maps and deconvolutions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from .._estimate.fit import Fit
from .._files.tables.spelling import is_plain
from .._files.tensors import short_label
from .._models.blind_deconvolution import Deconvolution
from .._models.coil_maps import CoilMaps
from .._models.tensor import Cp, Tucker
from .._tensors import with_arrays
from ._figures import new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 25
_MOST_COMPONENTS = 10
"""As many as there are colours."""
_MOST_BASES = 4
_MOST_STEMS = 200
_BRIGHTEST = 99.5
"""The percentile that is white, so that a few bright pixels do not darken the rest."""


def components(
    result: Cp | Tucker,
    axis: int,
    axes: Axes | None = None,
    *,
    labels: Sequence[object] | None = None,
) -> Axes:
    """The leading columns of one axis's factor. `labels` name its slices."""
    result = with_arrays(result)
    axes, A = new_axes(axes), result.factors[axis]
    words = [] if labels is None else list(map(str, labels))
    is_scale = bool(words) and all(map(is_plain, words))
    x = np.array(words, float) if is_scale else np.arange(len(A))
    if is_scale and np.ptp(x) > _MOST_NAMED * np.median(np.diff(x)) * len(x) ** 0.5:
        is_scale, x = False, np.arange(len(A))  # Such as doses, which would crowd at one end.
    shown = min(A.shape[1], _MOST_COMPONENTS if isinstance(result, Cp) else _MOST_BASES)
    for r in range(shown):
        weight = f": weight {result.weights[r]:.3g}" if isinstance(result, Cp) else ""
        style = "-" if len(A) > _MOST_NAMED else "o-" if all(map(is_plain, words)) else "o:"
        axes.plot(x, A[:, r], style, markersize=3, linewidth=1.2, label=f"{r + 1}{weight}")
    if words and not is_scale:
        step = -(-len(A) // _MOST_NAMED)
        names = list(map(short_label, words[::step]))
        axes.set_xticks(x[::step], names, rotation=90, fontsize=8, parse_math=False)
    elif not words:
        axes.locator_params(axis="x", integer=True)
    axes.axhline(0, color="0.7", linewidth=0.6, zorder=0)
    axes.set(xlabel=f"axis {axis}", ylabel="loading")
    title = "component" if shown == A.shape[1] else f"first {shown} of {A.shape[1]}"
    axes.legend(title=title, fontsize=8, title_fontsize=8)
    return axes


def coils(result: CoilMaps, axes: Axes | None = None, *, coil: int | None = None) -> Axes:
    """The picture, or without one the eigenvalues; or the sizes in one coil's first map."""
    axes, result = new_axes(axes), with_arrays(result)
    if coil is not None:
        axes.imshow(abs(result.maps[0, coil]), vmin=0, vmax=1)
        axes.set_title(f"coil {coil}", fontsize=9)
    elif result.image is None:
        axes.imshow(result.values[0], "gray", vmin=0, vmax=1)
        axes.set_title("The eigenvalues; white is 1")
    else:
        sizes, error = result.picture(), result.validation_error
        axes.imshow(sizes, "gray", vmin=0, vmax=float(np.percentile(sizes, _BRIGHTEST)) or None)
        axes.set_title("The picture" + ("" if error is None else f"; held-out error {error:.3g}"))
    axes.set_axis_off()
    return axes


def deconvolution(
    fit: Fit[Deconvolution], part: Literal["kernel", "message"], axes: Axes | None = None
) -> Axes:
    """One of the two, entry by entry. A complex message is drawn in the plane."""
    if part not in ("kernel", "message"):
        raise ValueError(f'part is {part!r}. Pass "kernel" or "message".')
    axes, values = new_axes(axes), getattr(with_arrays(fit.solution), part)
    is_complex = np.iscomplexobj(values)
    if is_complex and part == "message":
        axes.plot(values.real, values.imag, ".")
        axes.set(xlabel="real part", ylabel="imaginary part", aspect="equal", adjustable="datalim")
    else:
        heights = abs(values) if is_complex else values
        if len(values) > _MOST_STEMS:
            axes.plot(heights, linewidth=0.8)
        else:
            axes.stem(heights, markerfmt=".", basefmt="0.7")
        axes.set(xlabel="tap" if part == "kernel" else "symbol", ylabel="size" * is_complex)
        axes.locator_params(axis="x", integer=True)
    axes.set_title(f"The {part}")
    return axes
