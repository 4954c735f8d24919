"""Matrix Market files."""

import scipy.sparse as sp

from .. import _core
from .matrix_file import MatrixFile

_NO_LINE_END = "the last line has no line end; if the file was cut short, its last number is wrong"


def read_matrix_market(contents: bytes) -> MatrixFile:
    values, indices, offsets, shape, is_dense = _core.parse_matrix_market(contents)
    matrix = sp.csr_array((values, indices, offsets), shape=shape)
    size = f"Matrix Market, {shape[0]:,} x {shape[1]:,}"
    notices = () if contents[-1:].isspace() else (_NO_LINE_END,)
    if is_dense:
        return MatrixFile(matrix.toarray(), f"{size}, dense", notices, _format="matrix market")
    matrix.sum_duplicates()
    return MatrixFile(matrix, f"{size}, {matrix.nnz:,} entries", notices, _format="matrix market")
