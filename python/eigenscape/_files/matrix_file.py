from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from .._types import Array, Sparse
from .reading import Format


@dataclass(frozen=True, eq=False)
class MatrixFile:
    """A matrix as read from a file. The solvers take it as it is."""

    matrix: Array | Sparse
    """A NumPy array or a SciPy sparse array."""
    description: str
    """How the file was read."""
    notices: tuple[str, ...] = ()
    """What was skipped, merged or dropped."""
    row_labels: tuple[str, ...] | None = field(default=None, repr=False)
    column_labels: tuple[str, ...] | None = field(default=None, repr=False)
    annotations: dict[str, tuple[str, ...]] = field(default_factory=dict, repr=False)
    """Columns of text that describe the rows, by their names."""
    _format: Format | Literal["matrix market"] | None = field(default=None, repr=False)
    """What a text file was read as."""
    _base: int | None = field(default=None, repr=False)
    """The index of the first row, in triplets."""


def listed(names: Sequence[object], most: int = 6) -> str:
    shown = ", ".join(repr(str(name)[:30]) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def by(shape: tuple[int, ...]) -> str:
    return " x ".join(f"{side:,}" for side in shape)
