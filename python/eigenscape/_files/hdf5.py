"""Arrays and text from h5py's nodes. Call these within `decoding`."""

import math
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._types import Array, Sparse
from .binary import check_sparse
from .room import require_room

_BYTES_FOR_A_NAME = 64
"""A short string of Python's, and the pointer to it."""


def is_group(node: Any) -> bool:
    return hasattr(node, "keys")


def _stored(node: Any, index: tuple[int, ...] = ()) -> Array:
    # HDF5 fills in zeros for another file that it cannot find.
    if node.is_virtual or node.external:
        raise ValueError(f"{node.name} is kept in another file")
    return np.asarray(node[index])


def numbers(node: Any, index: tuple[int, ...] = ()) -> Array:
    if node.dtype.kind not in "biufc":
        raise ValueError(f"{node.name} holds no numbers")
    require_room(node.nbytes / math.prod(node.shape[: len(index)] if index else ()), "the matrix")
    array = _stored(node, index)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def compressed(group: Any, form: str, shape: Any) -> Sparse:
    """`form` is "csr" or "csc"."""
    nodes = [group[name] for name in ("data", "indices", "indptr")]
    require_room(sum(node.nbytes for node in nodes), "the matrix")
    data, indices, offsets = map(numbers, nodes)
    # SciPy would drop the entries past the last offset.
    if offsets[-1] != len(data):
        raise ValueError(f"{group.name} has {len(data):,} entries, but offsets for {offsets[-1]:,}")
    build = {"csr": sp.csr_array, "csc": sp.csc_array}[form]
    matrix = build((data, _whole(indices), _whole(offsets)), shape=tuple(_whole(shape).tolist()))
    check_sparse(matrix)
    return matrix


def _whole(array: Array) -> Array:
    """R writes its numbers as doubles unless it is told otherwise."""
    if array.dtype.kind in "iu":
        return array
    with np.errstate(invalid="ignore"):
        whole = array.astype(np.int64, casting="unsafe" if array.dtype.kind == "f" else "safe")
    if (whole != array).any():
        raise ValueError("an index is no whole number")
    return whole


def column(node: Any) -> Array:
    """HDF5 stores nothing for a list that was never filled in, however long it is."""
    if node.shape is None:
        return np.array([])
    fields = len(node.dtype.names or "1")
    require_room(node.nbytes + _BYTES_FOR_A_NAME * fields * node.size, "its list of names")
    return _stored(node).ravel()


def words(values: Any) -> tuple[str, ...]:
    """Writers differ on bytes or text, and on a scalar or a list of one."""
    return tuple(
        word.decode("utf-8", "replace") if isinstance(word, bytes) else str(word)
        for word in np.ravel(values).tolist()
    )


def require_lengths(length: int, *lists: tuple[str, ...] | None) -> None:
    if any(names is not None and len(names) != length for names in lists):
        raise ValueError("its matrix and its names disagree in size")
