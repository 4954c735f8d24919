"""A matrix that is held as two factors."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from .. import _core
from .._files.saved import save_array
from .._tensors import on_arrays
from .._types import Array
from .fit import Fit, save_fit


@dataclass(frozen=True, eq=False)
class LowRank:
    """The matrix left @ right.conj().T, which `numpy.asarray` forms."""

    _answer: ClassVar[tuple[str, ...]] = ("left", "right")

    left: Array = field(repr=False)
    right: Array = field(repr=False)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), len(self.right)

    @property
    def rank(self) -> int:
        return int(self.left.shape[1])

    @on_arrays
    def toarray(self) -> Array:
        size = float(self.left.itemsize) * self.shape[0] * self.shape[1]
        _core.require_memory(size, "the whole matrix", "Use its factors.")
        return self.left @ self.right.conj().T

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.toarray(), dtype)


def save_low_rank(path: Path, model: str, fit: Fit[LowRank]) -> None:
    """The whole fit as .npz, or else the matrix."""
    if path.suffix.lower() == ".npz":
        save_fit(path, model, fit, **vars(fit.solution))
    else:
        save_array(path, fit.solution.toarray())
