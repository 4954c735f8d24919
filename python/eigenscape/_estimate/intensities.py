"""What phase retrieval and quadratic sensing share."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from .. import _core
from .._arrays import as_array, as_columns, vetted
from .._objects import plain
from .._operators import Wrapped
from .._options import choice
from .._types import Array
from .fit import measurements, read_fit

Noise = Literal["unknown", "gaussian", "poisson"]


def intensity_input(
    A: Wrapped, y: Any, rank: int | None, noise: Noise, start: Any
) -> tuple[Array, _core.IntensityOptions]:
    """The intensities and their model, in the precision of A."""
    _, dtype, (_, n) = A
    y = vetted(plain(y, "y"), "y")
    model = _core.IntensityOptions()
    if np.iscomplexobj(y) and np.imag(y).any():
        raise ValueError("y is complex. Pass the intensities abs(A @ x) ** 2.")
    if start is not None:
        start = start if hasattr(start, "vectors") else as_array(start, "start")
        is_signal = rank == 1 and np.size(start) == n
        model.start = as_columns(np.ravel(start) if is_signal else start, dtype, "start")
    model.noise = choice(noise, _core.Noise, "noise")
    return measurements(y, np.finfo(dtype).dtype), model


def read_start(path: Path) -> Array | None:
    """The signal or the factor of a saved fit, or None for any other file."""
    saved = read_fit(path, "phase_retrieval", "quadratic_sensing") or {}
    return saved.get("solution", saved.get("left"))
