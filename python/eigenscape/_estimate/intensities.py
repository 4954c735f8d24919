"""What phase retrieval and quadratic sensing share."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from .. import _core
from .._arrays import as_columns
from .._operators import Wrapped
from .._options import choice
from .._types import Array
from .fit import measurements, read_fit

# In the order of the C++ enumeration.
Noise = Literal["unknown", "gaussian", "poisson"]


def fit_intensities(
    A: Wrapped, y: Any, noise: Noise, start: Any, options: dict[str, Any]
) -> dict[str, Any]:
    core, dtype, (_, n) = A
    if np.iscomplexobj(y) and np.imag(y).any():
        raise ValueError("y is complex. Pass the intensities abs(A @ x) ** 2.")
    if start is not None:
        is_signal = options.get("rank", 1) == 1 and np.size(start) == n
        start = as_columns(np.ravel(start) if is_signal else start, dtype, "start")
    options |= {"noise": choice(noise, Noise, "noise"), "start": start}
    return _core.fit_intensities(core, measurements(y, np.finfo(dtype).dtype), options)


def read_start(path: Path) -> Array | None:
    """The signal or the factor of a saved fit, or None for any other file."""
    saved = read_fit(path, "phase_retrieval", "quadratic_sensing") or {}
    return saved.get("solution", saved.get("left"))
