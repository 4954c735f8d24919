"""Matrices, points and weights in one number type."""

from typing import Any

import numpy as np

from .. import _core
from .._arrays import as_array, as_columns, cast, working_dtype
from .._operators import widened, wrap
from .._tensors import like
from .._types import Array, MatrixLike


def own_columns(values: Any, role: str) -> Array:
    """As columns of their own number type."""
    is_result = hasattr(values, "vectors")  # as_columns explains that mistake.
    dtype = working_dtype(None if is_result else as_array(values, role).dtype)
    return as_columns(values, dtype, role)


def alike(**blocks: Any) -> list[Array]:
    """The blocks in the widest of their types."""
    arrays = {role: own_columns(block, role) for role, block in blocks.items()}
    dtype = np.result_type(*arrays.values())
    return [cast(array, dtype, role) for role, array in arrays.items()]


def with_matrix(M: MatrixLike, **blocks: Any) -> tuple[_core.Operator, list[Array]]:
    """All in the precision of M, and complex if any one is."""
    arrays = alike(**blocks)
    wrapped = wrap(M)
    if np.iscomplexobj(arrays[0]) and wrapped.dtype.kind != "c":
        wrapped = widened(M, wrapped, np.result_type(wrapped.dtype, np.complex64))
    return wrapped.core, [cast(array, wrapped.dtype, "") for array in arrays]


def weight_list(weights: Any) -> list[float]:
    if weights is None:
        return []
    array = cast(weights, np.dtype(float), "weights")
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"weights has shape {array.shape}. Pass one number for each column.")
    return list(array.tolist())


def shaped_like(given: Any, block: Array) -> Array:
    """A vector or a tensor, if the user gave one."""
    return like(given, block[:, 0] if as_array(given, "X").ndim == 1 else block)
