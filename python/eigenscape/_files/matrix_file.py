from dataclasses import dataclass, field

from .._types import Array, Sparse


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def by(shape: tuple[int, ...]) -> str:
    return " x ".join(f"{side:,}" for side in shape)
