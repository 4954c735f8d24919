from collections.abc import Hashable
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Names: TypeAlias = tuple[Hashable, ...]
Sparse: TypeAlias = Any  # SciPy ships no types.
MatrixLike: TypeAlias = Any  # An array, a sparse matrix, a LinearOperator, or what `plain` takes.
