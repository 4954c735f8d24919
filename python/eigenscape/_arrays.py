"""Users' arrays in the forms that the core reads."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from ._types import Array


def working_dtype(dtype: Any) -> np.dtype[Any]:
    """The one of the core's four scalar types in which to solve."""
    given = np.dtype(np.float64 if dtype is None else dtype)
    if given.kind == "c":
        return np.dtype(np.complex64 if given.itemsize == 8 else np.complex128)
    if given.kind not in "biuf":
        raise ValueError(f"the entries have type {given}. Convert them to numbers.")
    return np.dtype(np.float32 if given.kind == "f" and given.itemsize == 4 else np.float64)


def as_array(values: Any, role: str) -> Array:
    if np.ma.is_masked(values):
        raise ValueError(f"{role} has masked entries. Fill them in first.")
    return np.asarray(values.toarray() if sp.issparse(values) else values)


def cast(values: Any, dtype: np.dtype[Any], role: str) -> Array:
    """`values` as `dtype`, copied only if need be, and never stripped of an imaginary part."""
    array = as_array(values, role)
    if working_dtype(array.dtype).kind == "c" and dtype.kind != "c":
        if array.imag.any():
            raise ValueError(
                f"{role} is complex, but must be real to go with type {dtype}. "
                "Pass real values, or give the matrix a complex type."
            )
        array = array.real
    with np.errstate(over="ignore"):  # The core names the place of what overflows.
        aligned = np.require(array, dtype, "A")
    return aligned.copy() if any(s % dtype.itemsize for s in aligned.strides) else aligned


def as_columns(vectors: Any, dtype: np.dtype[Any], role: str) -> Array:
    if hasattr(vectors, "vectors"):
        raise ValueError(f"{role} is a whole result. Pass its .vectors.")
    array = cast(vectors, dtype, role)
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"{role} has shape {array.shape}. Pass one vector, or several as columns.")
    return array[:, np.newaxis] if array.ndim == 1 else array
