"""Users' arrays in the forms that the core reads."""

import array as typed_lists
from collections.abc import Callable
from numbers import Number
from typing import Any

import numpy as np
import scipy.sparse as sp

from . import _core
from ._gpu_arrays import dtype_of, library_of
from ._objects import plain
from ._types import Array


def working_dtype(dtype: Any) -> np.dtype[Any]:
    """The one of the core's four scalar types in which to solve."""
    given = np.dtype(np.float64 if dtype is None else dtype)
    if given.kind == "c":
        return np.dtype(np.complex64 if given.itemsize == 8 else np.complex128)
    if given.kind not in "biuf":
        if given.name.startswith(("bfloat", "float8")):  # Those of ml_dtypes, in CuPy and JAX.
            return np.dtype(np.float32)
        raise ValueError(f"the entries have type {given}. Convert them to numbers.")
    return np.dtype(np.float32 if given.kind == "f" and given.itemsize == 4 else np.float64)


def is_complex(data: Any) -> bool:
    return working_dtype(dtype_of(data)).kind == "c"


def refuse_gpu(data: Any, role: str) -> None:
    if library_of(data) is not None:
        raise ValueError(
            f"{role} is on a GPU, but is needed on the host. Copy it over with .get() or .cpu()."
        )


def require_real(array: Any, dtype: np.dtype[Any], role: str) -> Any:
    """The real part of a complex array that has no other."""
    if array.imag.any():
        raise ValueError(
            f"{role} is complex, but must be real to go with type {dtype}. "
            "Pass real values, or give the matrix a complex type."
        )
    return array.real


def _is_array(values: Any) -> bool:
    is_listed = isinstance(values, Number | str | bytes | range | memoryview | typed_lists.array)
    return is_listed or hasattr(values, "__array__") or hasattr(values, "__array_interface__")


def vetted(values: Any, role: str) -> Any:
    """NumPy walks whatever can be indexed, entry by entry. Only Python's own lists get that far."""
    if not isinstance(values, list | tuple):
        if _is_array(values):
            return values
        raise ValueError(
            f"{role} has the type {type(values).__name__}, which eigenscape does not take. Convert "
            "it to a NumPy array or a SciPy sparse matrix."
        )
    kinds = (kind for kind in set(map(type, values)) if hasattr(kind, "__getitem__"))
    if all(issubclass(kind, np.ndarray | np.generic | str | bytes) for kind in kinds):
        return values
    return [vetted(plain(part, role), f"a part of {role}") for part in values]


def as_array(values: Any, role: str) -> Array:
    if type(values) is np.ndarray:
        return values
    refuse_gpu(values, role)
    values = plain(values, role)
    rows = values if isinstance(values, list | tuple) else ()
    if np.ma.is_masked(values) or any(map(np.ma.is_masked, rows)):
        raise ValueError(f"{role} has masked entries. Fill them in first.")
    if not sp.issparse(values):
        return np.asarray(vetted(values, role))
    size = np.prod(values.shape, dtype=float) * values.dtype.itemsize
    _core.require_memory(size, f"a dense copy of {role}", "Check its shape.")
    return np.asarray(values.toarray())


def is_ready(values: Any, dtype: np.dtype[Any]) -> bool:
    """Whether the core can read `values` as they are. It is the usual case, and quick to tell."""
    if type(values) is not np.ndarray or values.dtype != dtype:
        return False
    flags = values.flags
    return bool(flags.aligned and flags.forc and values.size > 1)


def cast(values: Any, dtype: np.dtype[Any], role: str) -> Array:
    """`values` as `dtype`, copied only if need be, and never stripped of an imaginary part."""
    if is_ready(values, dtype):
        return np.asarray(values)
    array = as_array(values, role)
    if is_complex(array) and dtype.kind != "c":
        array = require_real(array, dtype, role)
    if array.dtype != dtype or not array.flags.aligned:
        remedy = "Store it so that it needs no copy, as the command convert does."
        _core.require_memory(array.size * dtype.itemsize, f"copying {role} as {dtype}", remedy)
    with np.errstate(over="ignore"):  # The core names the place of what overflows.
        aligned = np.require(array, dtype, "A")
    return aligned.copy() if any(s % dtype.itemsize for s in aligned.strides) else aligned


def as_columns(vectors: Any, dtype: np.dtype[Any], role: str) -> Array:
    return require_columns(vectors, role, lambda: cast(vectors, dtype, role))


def require_columns(
    vectors: Any, role: str, convert: Callable[[], Array], may_lack_rows: bool = False
) -> Array:
    if hasattr(vectors, "vectors"):
        raise ValueError(f"{role} is a whole result. Pass its .vectors.")
    array = convert()
    if array.ndim not in (1, 2) or 0 in array.shape[may_lack_rows:]:
        shape = tuple(array.shape)
        raise ValueError(f"{role} has shape {shape}. Pass one vector, or several as columns.")
    return array[:, np.newaxis] if array.ndim == 1 else array
