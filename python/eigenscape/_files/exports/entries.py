"""What the readers of finite-element programs' text files share."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from ..._types import Array, Sparse

_OPENING_BYTES = 4096
"""Headers take a few lines of 80 columns, perhaps after comments."""


def opening(contents: bytes) -> str:
    """The ASCII characters of the first lines, to tell the format by before it is decoded."""
    start = contents[:_OPENING_BYTES].decode("ascii", "ignore").replace("\0", "")
    return start.replace("\r\n", "\n").replace("\r", "\n")


def lists_both_triangles(A: Sparse) -> bool:
    """Whether some entry of a COO array is listed with its mirror image."""
    is_off = A.row != A.col
    listed = sp.csr_array((is_off[is_off], (A.row[is_off], A.col[is_off])), shape=A.shape)
    return bool(listed.multiply(listed.T).count_nonzero())


def completed(A: Sparse, images: Array, remedy: str) -> Any:
    """A COO array as CSR, given what each entry's mirror image is. Stored zeros stay."""
    if lists_both_triangles(A):
        whole = sp.csr_array(A)
        rows, cols = (whole != sp.csr_array((images, (A.col, A.row)), shape=A.shape)).nonzero()
        if len(rows):
            raise ValueError(
                f"it declares a symmetry, but lists both triangles, and they disagree in row "
                f"{rows[0] + 1:,}, column {cols[0] + 1:,}. {remedy}"
            )
        return whole
    is_off = A.row != A.col
    places = np.append(A.row, A.col[is_off]), np.append(A.col, A.row[is_off])
    return sp.csr_array((np.append(A.data, images[is_off]), places), shape=A.shape)
